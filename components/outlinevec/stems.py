"""A text's stemmed words, without its language's stop words, and with its identifiers whole.

Saved models find their rows by these stems, so a text's stems may never change. An export carries
a copy of this file, which therefore imports nothing of outlinevec but `spelling`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import Stemmer

from outlinevec.spelling import plain

_LISTED = (
    *("english", "danish", "dutch", "french", "german", "italian", "norwegian", "portuguese"),
    *("russian", "spanish", "swedish", "turkish"),
)
_FEWEST_STOP_WORDS = 0.1  # as a share of the words; prose has about 0.4
_LONGEST_REMEMBERED = 64

_SCHEME = re.compile(r"\b(?:https?|f[tx]p)://(?:www\.)?")
# Thai, kana, Chinese and Hangul, in which nothing parts a word from its neighbours or endings.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# Devanagari, Arabic and other scripts spell words with combining marks, which \w leaves out.
_PART = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff])++"
_PARTS, _COMPOUND = re.compile(_PART), re.compile(rf"{_PART}(?:[-_./\\:@]{{1,2}}{_PART})*+")
_OF_IDENTIFIERS = re.compile(r"[\d_.\\:@]")
_HOST = re.compile(r"[\w.-]+\.[\w-]+(?=[:/])")


class Language:
    """`name` is a Snowball stemmer's, or empty for words that are only put in lower case."""

    def __init__(self, name: str, stop_words: Iterable[str]) -> None:
        self.name, self.stop_words = name, frozenset(stop_words)
        self._stem = Stemmer.Stemmer(name, 0).stemWord if name else str
        self._remembered = lru_cache(1 << 17)(self._of_run)

    def __reduce__(self) -> tuple[type, tuple[str, frozenset[str]]]:
        return Language, (self.name, self.stop_words)

    def stems(self, text: str) -> list[str]:
        """In order. An identifier comes whole, then its host, then its parts with letters."""
        found: list[str] = []
        for run in plain(text, spaced=False).split():
            found += self._remembered(run) if len(run) <= _LONGEST_REMEMBERED else self._of_run(run)
        return found

    def _of_run(self, run: str) -> tuple[str, ...]:
        """The stems of what stands between two spaces."""
        unspaced = _UNSPACED.findall(run)
        found = [part[at : at + 2] for part in unspaced for at in range(max(1, len(part) - 1))]
        for compound in _COMPOUND.findall(_SCHEME.sub(" ", _UNSPACED.sub(" ", run))):
            parts = _PARTS.findall(compound)
            if len(parts) > 1 and _OF_IDENTIFIERS.search(compound):
                found += [compound, *(host.group() for host in [_HOST.match(compound)] if host)]
                parts = [part for part in parts if not part.isdigit()]
            kept = (part for part in parts if part not in self.stop_words)
            found += (part if _OF_IDENTIFIERS.search(part) else self._stem(part) for part in kept)
        return tuple(found)


def language_named(name: str) -> Language:
    return Language(name, _stop_words(name) if name else ())


def language_of(texts: Iterable[str]) -> Language:
    """The language whose stop words the texts use most. A few thousand texts are plenty."""
    words = Counter(chain.from_iterable(text.lower().split() for text in texts))
    found = {name: sum(words[word] for word in _stop_words(name)) for name in _LISTED}
    best = max(found, key=found.__getitem__)
    return language_named(best if found[best] >= _FEWEST_STOP_WORDS * words.total() else "")


def _stop_words(name: str) -> frozenset[str]:
    """A saved model keeps its own list, so only training and indexing need this library."""
    from importlib import import_module

    listed = "EN_PLUS" if name == "english" else name.upper()
    return frozenset(getattr(import_module("bm25s.stopwords"), f"STOPWORDS_{listed}"))
