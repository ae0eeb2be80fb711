"""A made-up corpus with a real one's proportions, for a host that cannot read documents."""

import numpy as np

from outlinevec.corpus.recurrent.examples import PREVIOUS, Examples, PreparedCorpus, Texts
from outlinevec.corpus.splits import SPLITS
from outlinevec.corpus.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary

_MAX_WORDS, _SLOTS = 30, 8
_OOV_SHARE = 0.04
# Each kind's share of the sentences that have it. Titles and headings are short.
_KINDS = {"heading1": 0.6, "heading2": 0.5, "link": 0.4, "list": 0.1, "title": 1, "window-1": 1}


def synthetic_corpus(words: int, word_size: int, examples: int = 20_000) -> PreparedCorpus:
    """Zipf's law for words; targets of about 20 tokens with 3 or 4 governors each."""
    rng = np.random.default_rng(0)
    vocabulary = Vocabulary([f"w{n}" for n in range(words)])
    size, headings = len(vocabulary), examples // 4
    lengths = np.concatenate([rng.gamma(4, 5.2, examples), rng.gamma(2, 2, headings)])
    offsets = np.cumsum([0, *lengths.astype(int).clip(1, _MAX_WORDS)])
    frequency = 1 / np.arange(2, words + 2)
    tokens = len(SPECIALS) + rng.choice(words, offsets[-1], p=frequency / frequency.sum())
    unknown = np.flatnonzero(rng.random(len(tokens)) < _OOV_SHARE)
    tokens[unknown] = size + rng.integers(20, size=len(unknown))
    oov_map = np.full((len(lengths), _SLOTS), -1)
    holder = np.searchsorted(offsets, unknown, side="right") - 1
    oov_map[holder, 0] = oov_map[holder, _SLOTS // 2] = tokens[unknown]
    cases = (oov_map[:, :1] >= 0) * rng.integers(2, size=(len(lengths), 3))

    def part(targets: range) -> Examples:
        previous = (np.array(targets)[:, None] - np.arange(1, 1 + PREVIOUS)).clip(min=-1)
        governors = examples + rng.integers(headings, size=(len(targets), len(_KINDS)))
        governors[:, -1] = previous[:, 0]
        has = rng.random(governors.shape) < list(_KINDS.values())
        ends = np.cumsum([0, *has.sum(axis=1)])
        return Examples(np.array(targets), previous, ends, governors[has], np.nonzero(has)[1])

    counts = np.bincount(np.where(tokens < size, tokens, UNKNOWN), minlength=size)
    counts[END] = examples
    held_out = examples // 20
    parts = (range(1 + 2 * held_out, examples), range(1, held_out), range(held_out, 2 * held_out))
    return PreparedCorpus(
        vocabulary,
        tuple(_KINDS),
        _MAX_WORDS,
        rng.normal(0, 0.4, (size, word_size)).astype(np.float32),
        counts,
        Texts(tokens, offsets, oov_map, cases),
        dict(zip(SPLITS, map(part, parts), strict=True)),
    )
