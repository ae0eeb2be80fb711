"""The tags in the index: who gets them, what search does with them, and when they go."""

import shutil
from dataclasses import replace

import pytest
from tests.tiny_base import write_tiny_base

import outlinevec
from outlinevec.corpus.shards import read_corpus
from outlinevec.errors import BadQuery
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.index.building import tag_index
from outlinevec.index.documents import list_documents
from outlinevec.index.scope import Scope
from outlinevec.index.tag_table import TAGS
from outlinevec.index.withdrawals import record
from outlinevec.loading import unadapted
from outlinevec.models.bases import find_base
from outlinevec.searching import current_index, refresh_index, withdraw
from outlinevec.sources.manifest import write_manifest
from outlinevec.storage import write_text
from outlinevec.tagging.storing import FOLDER
from outlinevec.tagging.tagger import encoder
from outlinevec.tagging.updating import Inputs, update_tagger
from outlinevec.workspace import Workspace
from outlinevec_flows.report.new_reports import add_new_reports

RANSOM, SHELL = "It scrambles documents to demand payment.", "It runs commands through pip modules."
COOKIES, WEATHER = "It copies browser sessions from profiles.", "Rain fell <b>all</b> of that day."
DOCUMENTS = {
    "blog/locker": ["Locker", WEATHER, RANSOM, SHELL],
    "blog/thief": ["Thief", COOKIES, WEATHER],
    "feed/wiper": ["Wiper", "It scrambles documents to demand payment at night."],
    "feed/words": ["Backups", "Our data is safe, with no impact on a server."],
}


@pytest.fixture
def workspace(put_corpus, small_model, tagger, tmp_path):
    made = Workspace(tmp_path.resolve())
    made.params.write_text("search: {model: models/mine}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS, markings={"blog/locker": "TLP:AMBER"})
    write_manifest(made.manifest, [one.entry for one in read_corpus(made.corpus)])
    refresh_index(made)
    tag_index(made.index, made.corpus, "first", lambda: tagger)
    return made


def found(workspace, query, **options):
    return [hit.document for hit in outlinevec.search(query, workspace=workspace.root, **options)]


def correct(workspace, *said):
    store.add(workspace, corrections=[Correction(*one) for one in said])


def test_a_documents_stored_tags_are_the_taggers(workspace, tagger):
    tags = current_index(workspace).tags
    for one in read_corpus(workspace.corpus):
        given = tagger.tag(name := one.entry.identity, one.annotation)
        sentences = [replace(s, model=tagger.version) for s in given.sentences]
        assert tags.report(name) == replace(given, sentences=sentences)
    assert set(tags.documents("t1486")) == {"blog/locker", "feed/wiper"}
    assert list(tags.documents("T1059")) == ["blog/locker"]
    assert tags.documents("T1086") == tags.documents("T1059.001") == {}
    with pytest.raises(BadQuery, match="no entry with the id 'T9'"):
        tags.documents("T9")


def test_documents_and_new_reports_are_listed_with_their_tags(workspace):
    correct(workspace, ("blog/thief", "T1486", WEATHER, "add"))
    index = current_index(workspace)
    listed = list_documents(index, Scope(sources=["blog"]), "t1486")
    assert [one.document for one in listed] == ["blog/thief", "blog/locker"]
    for one in listed:
        findings = index.tags.report(one.document).findings
        assert [(t.id, t.score) for t in one.tags] == [(f.tag.id, f.tag.score) for f in findings]
    write_text(page := workspace.reports / "report-with-quotes.html", "<!-- new reports -->")
    add_new_reports(workspace, index, ["feed/wiper"])
    assert "T1486 Data Encrypted for Impact." in page.read_text()


@pytest.mark.parametrize("query", ["T1486", "t1486", "data encrypted for impact"])
@pytest.mark.parametrize("unit", ["passage", "sentence", "document"])
def test_a_search_for_a_technique_finds_what_describes_it(workspace, query, unit):
    hits = outlinevec.search(query, workspace=workspace.root, unit=unit, limit=2)
    assert {hit.document for hit in hits} == {"blog/locker", "feed/wiper"}
    assert all("scrambles" in hit.text and not hit.weak for hit in hits)
    assert set(found(workspace, query, unit=unit, sources=["blog"])) <= {*list(DOCUMENTS)[:2]}


def test_an_everyday_word_names_no_technique_and_other_words_still_count(workspace):
    assert current_index(workspace).tags.sought("rented server") is None
    for word, document in (("wiper", "feed/wiper"), ("locker", "blog/locker")):
        assert found(workspace, f"T1486 {word}")[0] == document


def test_corrections_outrank_the_tagger_at_once(workspace):
    tags = current_index(workspace).tags
    correct(
        workspace, ("blog/thief", "T1486", WEATHER, "add"), ("feed/wiper", "T1486", "", "reject")
    )
    order = found(workspace, "T1486")
    assert (order[:2], order[-1]) == (["blog/thief", "blog/locker"], "feed/wiper")
    [hit] = outlinevec.search("T1486", workspace=workspace.root, unit="sentence", limit=1)
    assert hit.text == WEATHER
    assert list(tags.documents("T1486")) == ["blog/thief", "blog/locker"]
    assert [entry.id for entry in tags.rejected("feed/wiper")] == ["T1486"]

    correct(workspace, ("blog/locker", "T1059.006", SHELL, "reject"))
    assert (found(workspace, "T1059")[-1], tags.documents("T1059")) == ("blog/locker", {})


@pytest.mark.parametrize(
    "said",
    [
        [("T1486", "", "reject")],
        [("T1486", RANSOM, "reject"), ("T1486", WEATHER, "add")],
        [("T1486", "", "accept"), ("T1059.006", "No longer there.", "reject")],
        [("T1086", SHELL, "add"), ("CWE-79", "", "accept")],
    ],
)
def test_the_index_and_the_tagger_correct_alike(workspace, tagger, said):
    def summary(report):
        return {(s.index, t.id, t.score, t.confirmed) for s in report.sentences for t in s.tags}

    correct(workspace, *(("blog/locker", *one) for one in said))
    report = next(read_corpus(workspace.corpus)).annotation
    expected = tagger.tag("", report, store.read(workspace).corrections)
    assert summary(current_index(workspace).tags.report("blog/locker")) == summary(expected)


def test_only_new_and_changed_documents_are_tagged_until_the_tagger_changes(
    workspace, tagger, put_corpus
):
    read = []
    spy = replace(tagger, encode=lambda texts: read.extend(texts) or tagger.encode(texts))
    put_corpus(workspace.corpus, {**DOCUMENTS, "feed/wiper": ["Wiper", COOKIES]})
    refresh_index(workspace)
    assert list(current_index(workspace).tags.documents("T1486")) == ["blog/locker"]
    tag_index(workspace.index, workspace.corpus, "first", lambda: spy)
    assert read == [COOKIES]
    assert set(current_index(workspace).tags.documents("T1539")) == {"blog/thief", "feed/wiper"}
    tag_index(workspace.index, workspace.corpus, "first", lambda: pytest.fail("nothing is new"))
    tag_index(workspace.index, workspace.corpus, "second", lambda: spy)
    assert RANSOM in read


def test_a_withdrawn_documents_tags_go_with_it(workspace):
    correct(workspace, ("blog/locker", "T1486", "", "accept"))
    for step in (record, withdraw):
        step(workspace, ["blog/locker"])
        tags = (index := current_index(workspace)).tags
        assert (tags.report("blog/locker"), list(tags.documents("T1486"))) == (None, ["feed/wiper"])
        assert "blog/locker" not in [*found(workspace, "T1486"), *tags.tagged]
    assert b"locker" not in (workspace.index / index.header.name / TAGS).read_bytes()


def test_a_refresh_follows_the_pipelines_tagger(workspace):
    write_tiny_base(workspace.root / "base")
    encode = encoder(unadapted(find_base("base", workspace.root)).load_whole())
    (catalog := workspace.root / "c.csv").write_text("id,name\nT7,Rain fell\nT8,Snow lay")
    inputs, folder = Inputs(catalog, "base", "one", lambda _: encode), workspace.root / FOLDER
    update_tagger(folder, inputs, [], [])
    refresh_index(workspace)
    assert {"blog/locker", "blog/thief"} <= current_index(workspace).tags.documents("T7").keys()
    shutil.rmtree(folder)  # as `forget` does
    refresh_index(workspace)
    assert current_index(workspace).tags.documents("T7")
    folder.mkdir()  # as the stage does where there is no catalog
    refresh_index(workspace)
    assert current_index(workspace).tags is None
