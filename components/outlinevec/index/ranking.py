"""Gathers the passages that may answer a query, and the evidence for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from outlinevec.evaluation.judgments.records import Judged
from outlinevec.evaluation.judgments.resolving import Place, resolve
from outlinevec.identifiers import find_identifiers
from outlinevec.index import learning
from outlinevec.index.exact import Identifiers, holding
from outlinevec.index.fusion import LEAST_SPREAD, WEIGHTS, Parts, is_fragment
from outlinevec.index.hits import Rows
from outlinevec.index.learning import DEFAULTS, JUDGED, Example, Learned
from outlinevec.index.matching import Match, Matcher
from outlinevec.index.scope import Scope
from outlinevec.index.tables import Row
from outlinevec.index.vectors import Rows as Numbers
from outlinevec.index.vectors import VectorIndex
from outlinevec.index.words import WordIndex
from outlinevec.models.embedder import Embedder, Vectors, unit

DEPTH = 60  # passages that are read closely
_LISTED = 3  # times as many are listed first, by meaning and by words
_BM25_AT_FIRST = 6.0  # its weight while it stands for all the evidence of words
_ENOUGH_WORDS = 2 / 3
_STRAY_COSINE = 0.4  # in a table of words, one shared word of a few gives nearly as much
_FUSED_RANKS, _RANK_OFFSET = 1000, 60


@dataclass(frozen=True)
class Asked:
    text: str
    vector: Vectors  # empty without a model
    identifiers: Identifiers
    scope: Scope


@dataclass(frozen=True)
class Found:
    """Passages, best first. A score of 1 is worth `spread` as a cosine."""

    rows: Numbers
    scores: Vectors
    spread: float
    passages: list[Row]
    matches: list[Match]
    evidence: Vectors  # (rows, WEIGHTS)


@dataclass(frozen=True)
class Ranker:
    """By meaning, words and judgments together. Without `vectors`, by words alone."""

    rows: Rows
    words: WordIndex
    model: Embedder | None = None
    vectors: VectorIndex | None = None
    learned: Learned | None = None

    def ask(self, texts: Sequence[str], scope: Scope) -> list[Asked]:
        vectors = self.model.encode_query(texts) if self.model else np.zeros((len(texts), 0))
        return [
            Asked(text, vector, find_identifiers(text), scope)
            for text, vector in zip(texts, unit(vectors.astype(np.float32)), strict=True)
        ]

    def find(self, asked: Asked, depth: int, also: Iterable[int] = ()) -> Found:
        """The `depth` best, with as many for each identifier, and those of `also` in the scope."""
        allowed, learned = self.rows.allowed(asked.scope), self.learned
        weights, spread = learned.weights if learned else DEFAULTS, self._spread(asked)
        toward = asked.vector
        if learned and toward.any():
            moved = weights[JUDGED[1:]] @ learned.directions(toward)
            toward = toward + spread * moved
            also = [*also, *learning.frequent(learned.answers[:, 1]).tolist()]

        def shown(rows: Iterable[int]) -> Iterator[int]:
            return (row for row in rows if allowed is None or allowed[row])

        bm25 = self._by_words(asked, _LISTED * depth)
        rows = np.array(sorted({*bm25, *self._by_meaning(asked, toward, _LISTED * depth)}), int)
        first = _BM25_AT_FIRST * np.array([bm25.get(row, 0) for row in rows])
        first += self._at(rows, asked) @ toward / spread
        exact = holding(
            asked.identifiers,
            depth,
            lambda phrase: shown(self.words.with_phrase(phrase, asked.scope)),
            self.rows.text,
        )
        best = rows[np.argsort(-first, kind="stable")[:depth]]
        rows = np.array(sorted({*best.tolist(), *exact, *shown(also)}), np.int64)
        passages, matches = self._read(asked, rows)
        evidence = self._evidence(asked, rows, passages, matches, bm25)
        return _best_first(Found(rows, evidence @ weights, spread, passages, matches, evidence))

    def _evidence(
        self,
        asked: Asked,
        rows: Numbers,
        passages: list[Row],
        matches: list[Match],
        bm25: dict[int, float],
    ) -> Vectors:
        vectors, query = self._at(rows, asked), asked.vector / self._spread(asked)
        table = self.parts.contextual if self.parts else 0
        columns: dict[str, ArrayLike] = {
            "cosine": vectors @ query,
            "table": vectors[:, table:] @ query[table:],
            "bm25": [bm25.get(row, 0) for row in rows],
            "words": [match.words for match in matches],
            "pairs": [match.pairs for match in matches],
            "sentence": [max(match.sentences) for match in matches],
            "fragment": [is_fragment(one.body_text, asked.text) for one in passages],
        }
        evidence = np.zeros((len(rows), len(WEIGHTS)), np.float32)
        for place, name in enumerate(WEIGHTS):
            evidence[:, place] = columns.get(name, 0)
        if self.learned and asked.vector.any():
            evidence[:, JUDGED] = self.learned.evidence(asked.vector, rows, vectors)
        return evidence

    def is_weak(self, asked: Asked, found: Found) -> bool:
        """No passage has most of the words, and none is nearer than passages are to each other."""
        if (share := max((match.words for match in found.matches), default=0)) >= _ENOUGH_WORDS:
            return False
        if not (self.parts and self.vectors and asked.vector.any()):
            return True
        own = self.parts.contextual
        cosines = unit(self.vectors.at(found.rows)[:, :own]) @ unit(asked.vector[None, :own])[0]
        is_stray = self.parts.table is self.model and share * len(self.words.stems(asked.text)) < 2
        return bool((cosines < max(self._least_cosine, _STRAY_COSINE if is_stray else -1)).all())

    @cached_property
    def _least_cosine(self) -> float:
        assert self.parts and self.vectors
        return sum(self.vectors.between(self.parts.contextual))

    @cached_property
    def parts(self) -> Parts | None:
        return Parts.of(self.model) if self.model else None

    def under(self, model: Embedder) -> "Ranker":
        """The same passages with another model's vectors."""
        parts = [unit(model.encode(texts)).astype(np.float16) for texts in self.rows.all_as_read()]
        vectors = VectorIndex(np.concatenate(parts)) if self.rows.count else None
        return Ranker(self.rows, self.words, model, vectors)

    def taught(self, judged: Judged) -> "Ranker":
        """Judgments of documents that it hides or lacks count for nothing."""
        rows, plain = self.rows, replace(self, learned=None)

        def numbers(places: Iterable[Place]) -> list[int]:
            return [rows.of_document(document)[number] for document, number in places]

        resolved = resolve(judged, lambda document: [*map(rows.text, rows.of_document(document))])
        if not (self.vectors and (resolved := [a for a in resolved if a.answers or a.wrong])):
            return plain
        right = np.array([row for one in resolved for row in numbers(one.right)], np.int64)
        examples, recurring = [], learning.frequent(right).tolist()
        questions = self.ask([one.question.text for one in resolved], Scope())
        for one, asked in zip(resolved, questions, strict=True):
            if len((found := plain.find(asked, DEPTH, recurring)).rows):
                answers, wrong = list(map(numbers, one.answers)), numbers(one.wrong)
                examples.append(Example(asked.vector, found.rows, found.evidence, answers, wrong))
        return replace(self, learned=learning.learn(examples, self.vectors)) if examples else plain

    def _by_words(self, asked: Asked, count: int) -> dict[int, float]:
        allowed = self.rows.allowed(asked.scope) if self.rows.hidden else None
        best = self.words.best(asked.text, count + self.rows.hidden, asked.scope).items()
        return dict(islice((one for one in best if allowed is None or allowed[one[0]]), count))

    def _by_meaning(self, asked: Asked, vector: Vectors, count: int) -> list[int]:
        if not (self.vectors and vector.any()):
            return []
        return list(self.vectors.nearest(vector, count, self.rows.allowed(asked.scope)).tolist())

    def _at(self, rows: Numbers, asked: Asked) -> Vectors:
        if self.vectors:
            return self.vectors.at(rows)
        return np.zeros((len(rows), len(asked.vector)), np.float32)

    def _spread(self, asked: Asked) -> float:
        return max(self.vectors.spread(asked.vector), LEAST_SPREAD) if self.vectors else 1

    def _read(self, asked: Asked, rows: Numbers) -> tuple[list[Row], list[Match]]:
        passages = [self.rows.passage(row, headings=False) for row in rows.tolist()]
        return passages, list(map(Matcher(asked.text, self.words).match, rows.tolist(), passages))


@dataclass(frozen=True)
class Baseline(Ranker):
    """What a team could build without outlinevec: cosine, BM25, or both fused by rank."""

    by_words: bool = False

    def ask(self, texts: Sequence[str], scope: Scope) -> list[Asked]:
        return [replace(asked, identifiers={}) for asked in super().ask(texts, scope)]

    def find(self, asked: Asked, depth: int, also: Iterable[int] = ()) -> Found:
        count, spread = max(depth, _FUSED_RANKS), 1.0
        nearest = np.array(self._by_meaning(asked, asked.vector, count), np.int64)
        cosines = self._at(nearest, asked) @ asked.vector
        scores = dict(zip(nearest.tolist(), cosines.tolist(), strict=True))
        if not self.by_words:
            spread = self._spread(asked)
        elif not self.vectors:
            scores = self._by_words(asked, count)
        else:
            rankings, scores = (list(scores), list(self._by_words(asked, count))), {}
            for rank, row in (placed for rows in rankings for placed in enumerate(rows, 1)):
                scores[row] = scores.get(row, 0) + 1 / (_RANK_OFFSET + rank)
        rows = np.array(sorted(scores, key=lambda row: -scores[row])[:depth], np.int64)
        values = np.array([scores[row] for row in rows], np.float32)
        spread = max(float(values.std()), 1e-6) if self.by_words and len(rows) else spread
        evidence = np.zeros((len(rows), 0), np.float32)
        return Found(rows, values / spread, spread, *self._read(asked, rows), evidence)


def _best_first(found: Found) -> Found:
    order = np.argsort(-found.scores, kind="stable")
    passages, matches = [found.passages[n] for n in order], [found.matches[n] for n in order]
    scores, evidence = found.scores[order], found.evidence[order]
    return Found(found.rows[order], scores, found.spread, passages, matches, evidence)
