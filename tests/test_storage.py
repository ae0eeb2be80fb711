import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, replacing, write_text


def test_a_folder_is_replaced_whole(tmp_path):
    write_text(tmp_path / "model" / "old", "1")
    with replacing(tmp_path / "model") as draft:
        write_text(draft / "new", "2")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    write_text(tmp_path / "file", "whole")
    with pytest.raises(RuntimeError), replacing(tmp_path / "file") as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(OutlinevecError, match=r"format 2.*upgrade"):
        check_format(tmp_path, 2, 1)
