import logging

import pytest

from outlinevec.corpus.shards import read_corpus, read_summary
from outlinevec.errors import OutlinevecError


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def link_governors(corpus):
    edges = (edge for item in read_corpus(corpus) for edge in item.annotation.dependencies)
    return [edge.text for edge in edges if edge.kind == "link"]


def test_an_incremental_run_reads_only_what_is_new_and_equals_a_rebuild(
    annotate_folder, tmp_path, caplog
):
    posts, home = tmp_path / "posts", tmp_path / "home"
    posts.mkdir()
    (posts / "a.md").write_text("# Loader\n\nIt drops [a wiper](second-stage.md) at night.\n")
    (posts / "noise.html").write_bytes(bytes(range(256)) * 20)
    assert link_governors(annotate_folder(posts, home)) != ["Ashfall wiper"]

    (posts / "second-stage.md").write_text("# Ashfall wiper\n\nIt erases the boot record.\n")
    with caplog.at_level(logging.INFO, "outlinevec"):
        corpus = annotate_folder(posts, home)
    assert "documents: 1 to read, 2 already read" in caplog.text
    assert link_governors(corpus) == ["Ashfall wiper"]
    assert [(q.path, q.reason) for q in read_summary(corpus).quarantine] == [
        ("posts/noise.html", "binary")
    ]
    assert files(corpus) == files(annotate_folder(posts))


def test_a_corpus_with_nothing_readable_is_an_error(annotate_folder, tmp_path):
    (tmp_path / "empty.md").touch()
    with pytest.raises(OutlinevecError, match="the corpus is empty"):
        annotate_folder(tmp_path)


def test_the_sample_has_real_structure(sample_corpus):
    summary = read_summary(sample_corpus)
    assert (summary.documents, summary.quarantine) == (40, [])
    kinds = {"title", "heading1", "heading2", "list", "link", "footnote", "table", "window-1"}
    assert kinds <= set(summary.dependencies)
