import json

import numpy as np
import pytest

from outlinevec.corpus.sections import Section, read_sections, write_sections
from outlinevec.evaluation.comparison import DevelopmentScores, DevelopmentSets
from outlinevec.evaluation.retrieval import Query, Retrieval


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
    assert compare(np.resize([0.2, -0.15], 20), ["only"] * 20).low < 0


def test_a_handful_of_queries_gives_no_interval():
    assert compare(np.full(9, 0.2), map(str, range(9))).low is None


def test_without_benchmarks_the_masked_task_counts_most():
    queries = [Query(str(n), frozenset({0}), str(n)) for n in range(40)]
    tasks = dict.fromkeys(("masked", "sections"), Retrieval(["a"], {"dev": queries}))
    new, old = ({"masked": np.full(40, 0.2), "sections": np.full(40, n)} for n in (0.9, 0.5))
    found = DevelopmentSets({}, tasks, None, {}).compare(
        DevelopmentScores(new, {}), DevelopmentScores(old, {}), 0.95
    )
    gains = {comparison.name: comparison.gain for comparison in found}
    assert gains == pytest.approx({"label-free tasks": 0.08, "masked": 0, "sections": 0.4})
    assert (found[0].low, found[0].high) == pytest.approx((0.08, 0.08))


def test_recent_posts_are_the_newest_dated_development_documents(tmp_path):
    sections = [Section("dev", f"d{n}", f"query {n}", "text") for n in range(50)]
    sections.append(Section("test", "t", "query", "text"))
    dates = {"t": "2099-01-01", **{f"d{n}": f"{2000 + n}-01-01" for n in range(40)}}
    (tmp_path / "prepared.json").write_text(json.dumps({"format": 2}))
    write_sections(tmp_path, lambda: sections, [], dates)
    assert {s.document for s in read_sections(tmp_path, "recent")} == {
        f"d{n}" for n in range(10, 40)
    }
    assert len(read_sections(tmp_path)) == 51
