import json
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.corpus.overlap import HeldOutText
from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.corpus.recurrent.text_arrays import text_arrays
from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.corpus.splits import assign_splits, split_of
from outlinevec.corpus.vocabulary import Vocabulary
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import OutlinevecError
from outlinevec.sources.manifest import Entry

WORDS = [a + b for a in ("ka", "lo", "mi", "nu", "pe", "ra") for b in ("sh", "nt", "ld", "rk", "x")]
EVERYWHERE = "subscribe to our newsletter today"


def prose(seed, sentences=12):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=10)) for _ in range(sentences)]


def document(name, texts):
    sentences = tuple(Sentence(i, text, "body") for i, text in enumerate(texts))
    edges = tuple(Dependency(i, "window-1", texts[i - 1], i - 1) for i in range(1, len(texts)))
    return CorpusDocument(Entry(name, "0" * 64, "s", name), Annotation(name, sentences, edges))


@pytest.fixture
def run(tmp_path, prepare_into):
    def prepare_documents(documents, held_out=(), **changes):
        write_corpus(tmp_path / "corpus", documents, [])
        summary = prepare_into(tmp_path / "corpus", tmp_path, held_out, min_count=1, **changes)
        fates = json.loads((tmp_path / "prepared" / "documents.json").read_text())
        return summary, fates, PreparedCorpus.open(tmp_path / "prepared")

    return prepare_documents


def corpus_of(count):
    return [document(f"d{n:02}", [*prose(n), EVERYWHERE]) for n in range(count)]


def spelled(corpus, numbers):
    rows = corpus.texts.padded(np.asarray(numbers))
    words = dict(enumerate(corpus.vocabulary.words))
    return [" ".join(words.get(token, "?") for token in row if token >= 0) for row in rows]


@given(st.sets(st.text(min_size=1), min_size=1, max_size=30))
def test_a_split_does_not_depend_on_the_other_documents(names):
    others = {f"other {n}" for n in range(100)}
    splits = assign_splits(names | others, 0.1, 0.1)
    assert all(splits[name] == split_of(name, 0.1, 0.1) for name in names)


def test_splits_have_their_shares_and_never_change():
    counts = Counter(split_of(str(n), 0.1, 0.2) for n in range(5000))
    assert counts["dev"] == pytest.approx(500, rel=0.15)
    assert counts["test"] == pytest.approx(1000, rel=0.15)
    # SHA-256 of "abc" begins ba78, which is 0.728 of the way.
    assert [split_of("abc", 0.1, share) for share in (0.27, 0.28)] == ["train", "test"]


def test_a_tiny_corpus_still_has_a_development_document():
    assert sorted(assign_splits(["a", "b"], 1e-9, 0).values()) == ["dev", "train"]


def test_a_near_copy_is_dropped_and_counted(run):
    text = prose("long", 40)
    copies = [document("x1", text), document("x2", [*text, "one more closing line"])]
    summary, fates, _ = run([*corpus_of(20), *copies])
    assert fates["x2"] == "near-copy of x1"
    assert summary.dropped_documents["near-copy"] == 1


def test_benchmark_reports_and_queries_stay_out(run):
    report = prose("report")
    quoted = "Zebra: " + prose(3)[4].upper()
    held_out = [HeldOutText([quoted], [" ".join(report)])]
    leaked = document("leak", ["a banner of the site", *report])
    summary, fates, corpus = run([*corpus_of(20), leaked], held_out)
    assert fates["leak"] == "benchmark report"
    assert summary.dropped_sentences["overlaps a benchmark query"] == 1
    stored = set(spelled(corpus, range(len(corpus.texts.oov_map))))
    assert prose(3)[5] in stored
    assert stored.isdisjoint([prose(3)[4], *report])


def test_a_held_out_sentence_that_was_trained_on_is_not_scored(run):
    summary, _, corpus = run(corpus_of(30))
    assert EVERYWHERE in spelled(corpus, corpus.examples["train"].targets)
    assert EVERYWHERE not in spelled(corpus, corpus.examples["dev"].targets)
    held_out = summary.documents["dev"] + summary.documents["test"]
    assert summary.dropped_sentences["held out, but also in training"] == held_out > 0


def test_boilerplate_is_a_target_only_a_few_times(run):
    _, _, corpus = run(corpus_of(30), max_repeats=2)
    assert spelled(corpus, corpus.examples["train"].targets).count(EVERYWHERE) == 2


def test_the_vocabulary_comes_from_training_documents_only(run):
    documents = [document(f"d{n:02}", [*prose(n), f"only d{n:02} says so"]) for n in range(30)]
    _, fates, corpus = run(documents)
    assert {name for name in fates if name in corpus.vocabulary.words} == {
        name for name, fate in fates.items() if fate == "train"
    }


def test_previous_sentences_are_nearest_first(run):
    _, _, corpus = run(corpus_of(10))
    train = corpus.examples["train"]
    assert list(train.previous[0][1:]) == [-1, -1]
    assert list(train.previous[3]) == list(train.targets[:3][::-1])


def test_one_document_is_too_few(run):
    with pytest.raises(OutlinevecError, match=r"too small.*add documents"):
        run(corpus_of(1))


def test_the_oov_map_holds_the_first_and_last_unknown_words():
    rows = [text.split() for text in ("The Petya worm and APT hit iOS and petya", "the worm")]
    vocabulary = Vocabulary(["the", "worm", "and", "hit"])
    texts = text_arrays(rows, vocabulary, oov_positions=2)
    petya, apt, ios = range(len(vocabulary), len(vocabulary) + 3)
    assert texts.oov_map.tolist() == [[petya, apt, petya, ios], [-1] * 4]
    assert texts.oov_cases.tolist() == [[2, 1, 3], [0, 0, 0]]


def test_at_most_k_governors_are_drawn_at_random(prepared):
    train = prepared.examples["train"]
    row = np.array([np.diff(train.governor_offsets).argmax()])
    everything = set(train.governor_texts[slice(*train.governor_offsets[row[0] : row[0] + 2])])
    rng = np.random.default_rng(0)
    draws = [prepared.draw("train", row).governors(prepared.kinds, 2, rng)[0] for _ in range(80)]
    assert {draw.shape for draw in draws} == {(1, 2)}
    assert set(np.concatenate(draws).ravel()) == everything
