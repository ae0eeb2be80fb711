import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import ndcg_score

from outlinevec.evaluation.judgments.records import Question
from outlinevec.evaluation.judgments.resolving import Answered
from outlinevec.evaluation.judgments.scoring import difference, score


def places(letters):
    return [(letter, 0) for letter in letters]


def marks(right, wrong, times=1, /, **rankings):
    answers = [frozenset(places(one)) for one in right]
    one = Answered(Question.of("why"), answers, set(places(wrong)))
    return score([(one, {n: places(own) for n, own in rankings.items()})] * times, list(rankings))


def test_named_answers_give_the_usual_ndcg_and_no_full_marks_for_a_late_one():
    found = marks("al", "", late="bcdefghijakl", early="abcdefghijkl")
    truth = [[letter in "al" for letter in "bcdefghijakl"]]
    assert found["late"].ndcg_10 == pytest.approx(ndcg_score(truth, [range(12, 0, -1)], k=10))
    assert found["early"].ndcg_10 > 2 * found["late"].ndcg_10
    assert (found["late"].recall_10, found["late"].unjudged) == (0.5, 9)


def test_one_answer_in_several_passages_gains_once():
    found = marks(["ab", "c"], "", both="abc", one="ab")
    assert (found["both"].ndcg_10, found["one"].recall_10) == (pytest.approx(1), 0.5)


def test_a_hit_that_nobody_was_shown_counts_between_wrong_and_right():
    found = marks("ab", "cd", 20, right="abc", wrong="adc", new="axc", lost="xyz")
    scores = {name: own.ndcg_10[0] for name, own in found.items()}
    assert scores["lost"] == 0 < scores["wrong"] < scores["new"] < scores["right"] <= 1
    assert found["new"].unjudged[0] == 1


def test_the_interval_is_students_and_the_advice_settles_it():
    rng = np.random.default_rng(0)
    old = rng.uniform(0.2, 0.6, 20)
    noise = rng.normal(0, 0.2, 20)
    new = old + noise - noise.mean() + 0.05
    found = difference(new, old)
    assert (found.low, found.high) == pytest.approx(ttest_rel(new, old).confidence_interval())
    assert found.low < 0 < found.more_questions
    size = 20 + found.more_questions
    later = (rng.normal(0.05, noise.std(ddof=1), size) for _ in range(400))
    settled = [difference(gains, 0 * gains).more_questions == 0 for gains in later]
    assert 0.72 < np.mean(settled) < 0.88


def test_a_few_questions_settle_nothing_and_equal_systems_never_part():
    assert difference(np.ones(3), np.zeros(3)).more_questions == 3
    assert difference(np.ones(30), np.ones(30)).more_questions is None
    assert difference(np.ones(1), np.zeros(1)).low is None
