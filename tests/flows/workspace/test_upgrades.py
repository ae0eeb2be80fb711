import json
from pathlib import Path

import pytest
import yaml

from outlinevec.errors import OutlinevecError
from outlinevec_flows.workspace import migrations, upgrades
from outlinevec_flows.workspace.creation import create_workspace
from outlinevec_flows.workspace.merging import merge_yaml
from outlinevec_flows.workspace.templates import generated_files
from outlinevec_flows.workspace.upgrades import GENERATED, upgrade

FIRST = json.loads(Path(upgrades.__file__).with_name("first_release.json").read_text())["files"]
OLD = "a: 1\nb: 2\ngone: 3\nlist: [x, y]\n"
NEW = "a: 10\nb: 20\nlist: [x, z]\nadded: 4\n"


@pytest.fixture
def old(tmp_path):
    """With the generated files of the first release."""
    workspace = create_workspace(tmp_path, "sample", [])
    (tmp_path / GENERATED).unlink()
    migrations.record(workspace, migrations.MIGRATIONS.keys() - {"generated"})
    for name, text in FIRST.items():
        (tmp_path / name).write_text(text)
    return workspace


def texts(workspace):
    return {name: (workspace.root / name).read_text() for name in generated_files()}


def edit_graph(workspace):
    own = "stages:\n  # Ours.\n  notify:\n    cmd: echo done\n"
    text = FIRST["dvc.yaml"].replace("stages:\n", own)
    text = text.replace("- data/pairs\n", "- data/pairs\n        - mine.txt\n", 1)
    (workspace.root / "dvc.yaml").write_text(text)
    return text


def test_the_repositorys_graph_is_the_one_that_the_stages_declare():
    committed = Path(__file__).parents[3] / "dvc.yaml"
    assert committed.read_text() == generated_files()["dvc.yaml"], "run `outlinevec upgrade`"


def test_a_new_workspace_needs_none(tmp_path):
    assert upgrade(create_workspace(tmp_path, "sample", [])) == []
    assert not (tmp_path / "state/upgrades").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unedited_files_are_replaced_once_however_they_were_saved(old, encoding):
    params = old.params.read_bytes()
    (old.root / "dvc.yaml").write_text(FIRST["dvc.yaml"], encoding, newline="\r\n")
    assert "dvc.yaml: updated" in upgrade(old)
    assert (texts(old), old.params.read_bytes()) == (generated_files(), params)
    assert upgrade(old) == []


def test_edits_are_kept_and_the_earlier_file_too(old):
    edited = edit_graph(old)
    assert "dvc.yaml: updated, with your edits kept" in upgrade(old)
    text = (old.root / "dvc.yaml").read_text()
    stages = yaml.safe_load(text)["stages"]
    assert ("# Ours." in text, stages.pop("notify")) == (True, {"cmd": "echo done"})
    stages["tune"]["do"]["deps"].remove("mine.txt")
    expected = yaml.safe_load(generated_files()["dvc.yaml"])["stages"]
    for side in (stages, expected):
        for stage in side.values():
            stage.get("do", stage).get("deps", []).sort()
    assert stages == expected
    [backup] = old.state.glob("upgrades/*/dvc.yaml.old")
    assert backup.read_text() == edited


def test_an_upgrade_that_was_killed_is_finished_by_the_next(old, monkeypatch):
    edit_graph(old)
    migrations.migrate(old)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(upgrades, "write_record", lambda *_: exit(9))
        upgrade(old)
    half = texts(old)
    assert upgrade(old) == []
    assert (texts(old), upgrades._recorded(old)) == (half, generated_files())


def test_a_file_that_cannot_be_merged_is_named_and_left(old):
    (old.root / "dvc.yaml").write_text("stages: [")
    with pytest.raises(OutlinevecError, match=r"dvc\.yaml cannot be upgraded"):
        upgrade(old)
    assert (old.root / "dvc.yaml").read_text() == "stages: ["


def test_where_both_changed_a_value_the_users_stays():
    text, conflicts = merge_yaml(OLD, NEW, "a: 1\nb: 7  # mine\ngone: 3\nlist: [x, y, w]\n")
    assert yaml.safe_load(text) == {"a": 10, "b": 7, "list": ["x", "w", "z"], "added": 4}
    assert (conflicts, "# mine" in text) == (["b"], True)
    assert merge_yaml(OLD, NEW, text) == (text, ["b"])
