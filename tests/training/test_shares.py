import numpy as np
import pytest

from outlinevec.corpus.sections import Section, Trial
from outlinevec.models.embedder import unit
from outlinevec.models.hybrid.shares import choose_share

SECTIONS = [Section("dev", f"d{n}", f"query q{n}", f"passage p{n}") for n in range(900)]
PASSAGES = [section.text for section in SECTIONS]


class Half:
    """A query is its passage's vector, plus noise."""

    def __init__(self, seed, noise):
        self.passages, errors = np.random.default_rng(seed).normal(size=(2, len(SECTIONS), 32))
        self.queries = self.passages + noise * errors

    def encode(self, texts, truncate):
        return self.passages

    def encode_query(self, texts, truncate):
        return self.queries[[int(text.rpartition("q")[2]) for text in texts]]

    def half(self, texts):
        return unit(self.passages if texts == PASSAGES else self.encode_query(texts, True))


@pytest.mark.parametrize(
    ("base", "words", "share"), [(3, 1.5, 0.45), (1.1, 0, 0.25), (3, 100, 0.15)]
)
def test_the_share_follows_what_the_words_add(base, words, share):
    assert choose_share(Half(0, base), Half(1, words), 1, Trial(PASSAGES, SECTIONS)) == share


def test_a_few_queries_leave_the_usual_share():
    assert choose_share(Half(0, 3), Half(1, 0), 1, Trial(PASSAGES, SECTIONS[:20])) == 0.3
