"""Held-out sentences: every document trains, and no model sees what judges it."""

from dataclasses import replace

import pytest
from tests.workspaces import Place

from outlinevec.corpus.held_out import HeldOut
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.pairs import KINDS, Pairs
from outlinevec.corpus.passages import cut
from outlinevec.corpus.preparation.pairing import write_pairs
from outlinevec.corpus.preparation.prepare import prepare
from outlinevec.corpus.preparation.scan import scan_corpus
from outlinevec.corpus.preparation.selection import Traits, select_documents
from outlinevec.corpus.sections import Section, masked, read_sections, read_trial
from outlinevec.corpus.shards import read_corpus
from outlinevec_flows.runs.held_out import infer_shares

NO_BENCHMARKS = BenchmarkText([])


def selected(documents, most, earlier=None, dev_share=0.15, **fixed):
    traits = [Traits.of(document, NO_BENCHMARKS) for document in documents]
    return select_documents(traits, 0.85, dev_share, 0.05, fixed, most, earlier)


def held_out(documents, selection):
    return {text for document in documents for text in selection.held_out_of(document)}


@pytest.fixture(scope="module")
def documents(sample_corpus):
    return list(read_corpus(sample_corpus))


def test_every_document_trains_and_no_query_is_in_any_training_text(
    sample_corpus, documents, prepare_settings, tmp_path
):
    selection = selected(documents, 1000)
    scan = scan_corpus(sample_corpus, NO_BENCHMARKS)
    write_pairs(scan, selection, tmp_path / "pairs")
    summary = prepare(scan, selection, prepare_settings, 0, tmp_path / "p", arrays=False)
    pairs = Pairs.open(tmp_path / "pairs")
    asked = [section for section in read_sections(tmp_path / "p") if section.query]
    edges = pairs.select("train", dict.fromkeys(KINDS, 1))
    seen = {*edges.sentences, *(text for n in edges.governors for text in pairs.governors[n])}
    assert len(set(edges.documents)) == len(documents) == 40
    assert len(asked) > 60
    assert {section.query for section in asked}.isdisjoint(pairs.texts[n] for n in seen)
    assert not any(one.query in other.text for one in asked for other in asked)
    assert summary.dropped_sentences["held out to judge the models"] > 60


def test_as_a_corpus_grows_no_learned_sentence_becomes_held_out(documents):
    early, late = (held_out(documents[:20], selected(documents[:n], 30)) for n in (20, 40))
    assert set() < late < early
    assert len(held_out(documents, selected(documents, 30))) == pytest.approx(40, abs=15)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"most": 30}, {"most": 30}),
        ({"most": 30}, {"most": 1000}),
        ({"most": 30}, {"most": 0}),
        ({"most": 0}, {"most": 30}),
        ({"most": 0}, {"most": 0, "dev_share": 0.4}),
    ],
)
def test_nor_as_it_shrinks_or_its_settings_change(documents, before, after, tmp_path):
    first, left = selected(documents, **before), documents[:20]
    first.shares.save(tmp_path)
    assert not held_out(left, selected(left, **after)) <= held_out(left, first)
    later = selected(left, earlier=HeldOut.read(tmp_path), **after)
    assert set() < held_out(left, later) <= held_out(left, first)


def test_a_releases_shares_are_inferred_from_what_it_held_out(used_6cce996):
    workspace = used_6cce996
    with Place(workspace.root).params() as params:
        params["prepare"]["dev_share"] = 0.45  # it was 0.3
    infer_shares(workspace)
    assert 0.28 < HeldOut.read(workspace.state).sentences[0] <= 0.3


def test_the_first_release_held_out_only_documents(used):
    with Place(used.root).params() as params:
        params["prepare"]["dev_sentences"] = 100
    infer_shares(used)
    assert HeldOut.read(used.state).sentences is None


def test_a_source_with_a_split_is_still_held_out_whole(documents):
    first = replace(documents[0], entry=replace(documents[0].entry, source="kept"))
    selection = selected([first, *documents[1:]], 1000, kept="test")
    assert [name for name in selection.splits if selection.is_held_whole(name)] == [
        first.entry.identity
    ]


def test_masking_takes_out_half_of_the_stems_that_the_passage_has():
    passage = "The loaders are hiding in the mail."
    asked = [Section("dev", "d", f"The Loader steals {n} cookies", passage) for n in range(400)]
    found = [section.query.split() for section in masked(asked, [passage])]
    assert {(words[0], words[-3], words[-1]) for words in found} == {("The", "steals", "cookies")}
    assert sum("Loader" in words for words in found) == pytest.approx(200, abs=30)
    bare = [Section("dev", "d", "The loader" + "." * n, passage) for n in range(40)]
    assert 10 < len(masked(bare, [passage])) < 30


def test_tuning_and_the_gate_share_no_query_and_the_base_has_read_the_other_passages(
    sample_corpus, documents, prepare_settings, tmp_path
):
    scan = scan_corpus(sample_corpus, NO_BENCHMARKS)
    prepare(scan, selected(documents, 1000), prepare_settings, 0, tmp_path / "p", arrays=False)
    tune, gate, test = (read_trial(tmp_path / "p", part) for part in ("tune", "dev", "test"))
    asked = [section for trial in (tune, gate, test) for section in trial.asked]
    assert len({section.query for section in asked}) == len(asked)
    assert 5 < len(tune.asked) < len(gate.asked)
    indexed = {passage.text for one in documents for passage in cut(one.annotation)}
    assert set(gate.passages) - indexed == {section.text for section in asked}
