from dataclasses import replace
from pathlib import Path

import pytest

from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import OutlinevecError
from outlinevec.quality.settings import Expectation
from outlinevec.quality.validation import load_tables, validate
from outlinevec.sources.manifest import Entry
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_suites

SENTENCES = (Sentence(0, "Ashfall", "title"), Sentence(1, "It wipes disks.", "body"))
EDGE = Dependency(1, "window-1", "Ashfall", 0)


def fatal_failures(tmp_path, table, sentences=SENTENCES, edges=(EDGE,)):
    entry = Entry("s/ashfall.md", "0" * 64, "s", "ashfall.md")
    document = CorpusDocument(entry, Annotation("Ashfall", sentences, edges))
    write_corpus(tmp_path / "corpus", [document], [])
    suites = {
        name: suite
        for name, suite in read_suites(Workspace(Path(__file__).parents[2])).items()
        if table in (name, None)
    }
    failures = validate(load_tables(tmp_path / "corpus"), suites, tmp_path / "docs")
    return [str(failure) for failure in failures if not failure.warning]


def test_a_sound_corpus_passes_and_gets_data_docs(tmp_path):
    assert fatal_failures(tmp_path, None) == []
    assert "dependencies" in (tmp_path / "docs" / "index.html").read_text()
    pages = [page.read_text() for page in (tmp_path / "docs").rglob("*.html")]
    offline = '<head><meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
    assert len(pages) > 1
    assert all(offline in page for page in pages)


@pytest.mark.parametrize(
    ("edge", "named"),
    [
        (replace(EDGE, kind="list", target=7), "target_exists"),
        (replace(EDGE, kind="list", governor=7), "governor_exists"),
        (replace(EDGE, kind="link", governor=None, linked="s/gone.md"), "governor_exists"),
        (replace(EDGE, kind="list", governor=1), "self_edge"),
        (replace(EDGE, text=" "), "match_regex"),
        (replace(EDGE, kind="heading7"), "match_regex"),
        (EDGE, "to_be_unique"),
    ],
)
def test_a_bad_edge_is_named_with_its_row(tmp_path, edge, named):
    [failure] = fatal_failures(tmp_path, "dependencies", edges=(EDGE, edge))
    assert named in failure
    assert "s/ashfall.md" in failure


def test_an_empty_sentence_fails(tmp_path):
    [failure] = fatal_failures(tmp_path, "sentences", (*SENTENCES, Sentence(2, "", "body")))
    assert "index=2" in failure


def test_a_kind_that_is_missing_fails_its_coverage(tmp_path):
    [failure] = fatal_failures(tmp_path, "coverage", edges=(replace(EDGE, kind="title"),))
    assert "window-1" in failure
    assert "found 0.0" in failure


def test_a_mistyped_expectation_names_its_file(sample_corpus, tmp_path):
    suites = {"sentences": [Expectation("expect_miracles", {})]}
    with pytest.raises(OutlinevecError, match=r"sentences\.yaml: expect_miracles"):
        validate(load_tables(sample_corpus), suites, tmp_path / "docs")
