"""The words that a model knows. Look-up ignores case; `case_counts` keeps what case says."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from outlinevec.storage import read_json, write_json

UNKNOWN, START, END = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = [*SPECIALS, *words]
        self._ids = {word: place for place, word in enumerate(words, start=len(SPECIALS))}

    @classmethod
    def most_frequent(cls, counts: Counter[str], size: int, min_count: int) -> "Vocabulary":
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        return cls([word for word in ranked[:size] if counts[word] >= min_count])

    def __len__(self) -> int:
        return len(self.words)

    def id_of(self, token: str) -> int:
        return self._ids.get(token.lower(), UNKNOWN)

    def hashed(self) -> "Vocabulary":
        return HashedVocabulary([_hash(word) for word in self.words[len(SPECIALS) :]])

    def save(self, path: Path) -> None:
        write_json(path, self.words[len(SPECIALS) :])

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(read_json(path))


class HashedVocabulary(Vocabulary):
    """What a saved model has: the same ids, with each word's hash in its place."""

    def id_of(self, token: str) -> int:
        return self._ids.get(_hash(token.lower()), UNKNOWN)

    def hashed(self) -> Vocabulary:
        return self


def _hash(word: str) -> str:
    return hashlib.blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def case_counts(tokens: Iterable[str]) -> tuple[int, int, int]:
    """How many tokens have an initial capital, only capitals, and any capital."""
    capitalised = [token for token in tokens if token != token.lower()]
    initial = sum(token[0].isupper() for token in capitalised)
    return initial, sum(token.isupper() for token in capitalised), len(capitalised)
