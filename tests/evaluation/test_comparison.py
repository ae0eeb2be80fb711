import json
from collections import Counter
from itertools import count, filterfalse

import numpy as np
import pytest

from outlinevec.corpus.prepared import FORMAT
from outlinevec.corpus.sections import Section, is_tuning, read_trial, write_sections
from outlinevec.corpus.shards import read_corpus
from outlinevec.evaluation.benchmarks import Benchmarks
from outlinevec.evaluation.comparison import DevelopmentScores, DevelopmentSets
from outlinevec.evaluation.judgments.ranking import Questions
from outlinevec.evaluation.judgments.records import Judged, Judgment, Question
from outlinevec.evaluation.label_free import section_retrieval
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.evaluation.suite import Suite
from outlinevec.models.vector_cache import VectorCache


def compare(gains, reports):
    queries = [Query(str(n), frozenset({0}), report) for n, report in enumerate(reports)]
    sets = DevelopmentSets({"set": Retrieval(["a"], {"dev": queries})}, {}, None, {})
    old = np.random.default_rng(0).uniform(0.2, 0.8, len(gains))
    mean, only = sets.compare(
        DevelopmentScores({"set": old + gains}, {}), DevelopmentScores({"set": old}, {}), 0.95
    )
    assert (mean.name, only.name) == ("benchmarks", "set")
    assert mean.gain == pytest.approx(np.mean(gains))
    return mean


def test_pairing_finds_a_small_gain_among_large_differences_between_queries():
    found = compare(np.full(40, 0.01), map(str, range(40)))
    assert (found.low, found.high) == pytest.approx((0.01, 0.01))


def test_a_gain_in_one_report_of_ten_is_not_sure():
    gains = np.r_[np.full(50, 0.2), np.zeros(450)]
    assert compare(gains, [str(n // 50) for n in range(500)]).low <= 0
    assert compare(gains, map(str, range(500))).low > 0


def test_one_report_does_not_make_noise_sure():
    assert compare(np.resize([0.2, -0.15], 30), ["only"] * 30).low < 0


def test_a_handful_of_queries_gives_no_interval():
    assert compare(np.full(29, 0.2), map(str, range(29))).low is None


def test_without_benchmarks_the_two_label_free_tasks_count_alike():
    queries = [Query(str(n), frozenset({0}), str(n)) for n in range(40)]
    tasks = dict.fromkeys(("masked", "sections"), Retrieval(["a"], {"dev": queries}))
    new, old = ({"masked": np.full(40, 0.2), "sections": np.full(40, n)} for n in (0.9, 0.5))
    found = DevelopmentSets({}, tasks, None, {}).compare(
        DevelopmentScores(new, {}), DevelopmentScores(old, {}), 0.95
    )
    gains = {comparison.name: comparison.gain for comparison in found}
    assert gains == pytest.approx({"label-free tasks": 0.2, "masked": 0, "sections": 0.4})
    assert (found[0].low, found[0].high) == pytest.approx((0.2, 0.2))


def benchmark(size):
    queries = [Query(str(n), frozenset({0})) for n in range(size)]
    return Retrieval(["a"], {"dev": queries})


def test_a_small_benchmark_leaves_the_verdict_to_the_label_free_tasks(prepared_folder, tmp_path):
    def sets_with(**tasks):
        given = Benchmarks(tasks, {}, [])
        pairs = prepared_folder.with_name("pairs")
        return DevelopmentSets.of(Suite(prepared_folder, pairs, given, 1, VectorCache(tmp_path)))

    sets = sets_with(few=benchmark(20))
    assert (sets.basis, set(sets.weights)) == ("label-free tasks", {"masked", "sections"})
    assert sets.aside == {"few": "it has 20 development examples, and needs 30"}
    assert sets_with(few=benchmark(20), enough=benchmark(30)).weights == {"enough": 1}


@pytest.mark.parametrize(
    ("size", "missed", "basis"),
    [
        (40, 0, "label-free tasks"),
        (40, 5, "label-free tasks"),
        (40, 6, "benchmarks"),
        (1000, 40, "label-free tasks"),
        (1000, 50, "benchmarks"),
    ],
)
def test_so_does_one_that_a_model_in_use_has_saturated(size, missed, basis):
    sets = DevelopmentSets({"set": benchmark(size)}, {"masked": benchmark(40)}, None, {})
    base = DevelopmentScores({"set": np.full(size, 0.5)}, {})
    champion = DevelopmentScores({"set": np.r_[np.full(missed, 0.5), np.ones(size - missed)]}, {})
    assert sets.without_saturated([base, champion]).basis == basis


def test_judged_questions_rank_the_whole_corpus(small_model, put_corpus, tmp_path):
    corpus = {
        "a/one": ["Theft", "It takes sessions."],
        "a/two": ["Ransom", "It locks the drive."],
        "a/three": ["Names", "Petya steals cookies."],
    }
    asked = [Question.of(text) for text in ("petya steals cookies", "encrypts disk", "stale")]
    quotes = [("a/one", "takes sessions"), ("a/two", ""), ("a/two", "no longer there")]
    judgments = [Judgment(q.id, *quote, True) for q, quote in zip(asked, quotes, strict=True)]
    documents = read_corpus(put_corpus(tmp_path / "corpus", corpus))
    questions = Questions.of(Judged(tuple(asked), tuple(judgments)), documents)
    hits = questions.hits(small_model().encode)
    assert questions.scores(hits, hits)[0] == pytest.approx([1 / np.log2(3), 1])
    assert Questions.of(Judged(tuple(asked)), documents) is None


def write_asked(folder, documents, dates):
    """One query for each entry, none of which is tuning's."""
    queries = filterfalse(is_tuning, map("query {}".format, count()))
    sections = [
        Section("dev", name, next(queries), f"text {n}") for n, name in enumerate(documents)
    ]
    (folder / "prepared.json").write_text(json.dumps({"format": FORMAT}))
    write_sections(folder, [*sections, Section("test", "t", "query", "text")], [], dates)


def test_recent_posts_are_the_newest_dated_development_documents(tmp_path):
    dates = {"t": "2099-01-01", **{f"d{n}": f"{2000 + n}-01-01" for n in range(40)}}
    write_asked(tmp_path, [f"d{n}" for n in range(50)], dates)
    recent = read_trial(tmp_path, "recent")
    assert {s.document for s in recent.asked} == {f"d{n}" for n in range(10, 40)}
    assert len(recent.passages) == 51


def test_a_long_document_is_resampled_by_passage_and_a_short_one_whole(tmp_path):
    write_asked(tmp_path, ["manual"] * 100 + ["note"] * 5, {})
    groups = Counter(query.report for query in section_retrieval(tmp_path, "dev").queries["dev"])
    assert (len(groups), groups["note"]) == (101, 5)
