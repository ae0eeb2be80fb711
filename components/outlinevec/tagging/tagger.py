"""Chooses each sentence's entries, or none.

A raw cosine cannot say whether a sentence describes anything: some entries are near to all text of
their field, and each model has its own range. So a score is how far a cosine stands above that
entry's usual one in the background, a sample of ordinary sentences, in standard deviations.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from outlinevec.document import Role
from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.models.vector_cache import Encode, VectorCache
from outlinevec.tagging.background import background_of
from outlinevec.tagging.entries import Catalog
from outlinevec.workspace import Workspace

Similarity = Callable[[Sequence[str]], Vectors]
"""A row for each sentence, with a column for each entry."""

_LEAST_SCORE = 2.5
_BACKGROUND_SILENT = 0.6  # the share of the background that must get no tag
_FULL_WORDS = 5  # a shorter text counts for less
_SUPPORT = 0.5
_MARGIN, _MOST_TAGS = 0.25, 3
_SENTENCES_AT_ONCE = 1024


@dataclass(frozen=True)
class Tag:
    """An entry of the catalog that a sentence describes.

    Attributes:
        id: The entry's id, such as `T1055`.
        name: The entry's name.
        score: By how many standard deviations the sentence is closer to the entry than ordinary
            sentences are. A very short sentence scores less, and support from the rest of the
            report adds a little.
    """

    id: str
    name: str
    score: float


@dataclass(frozen=True)
class TaggedSentence:
    """A sentence of a report with its tags.

    Attributes:
        text: The sentence.
        tags: Up to three tags, best first. The list is empty where no entry fits.
        index: The sentence's place in the report, counted from 0.
        role: The sentence's role, as `outlinevec.annotate` gives it.
        model: The exact name of the model version that tagged it.
    """

    text: str
    tags: list[Tag]
    index: int
    role: Role
    model: str


class Tagger:
    def __init__(
        self, catalog: Catalog, similarity: Similarity, background: Vectors, model: str
    ) -> None:
        """`background` is what `similarity` gives for ordinary sentences."""
        self._entries, self._similarity, self._model = catalog.entries, similarity, model
        self._usual = background.mean(axis=0)
        self._spread = max(float(background.std(axis=0).mean()), 1e-6)
        best = self._standing(background).max(axis=1)
        self.threshold = max(_LEAST_SCORE, float(np.quantile(best, _BACKGROUND_SILENT)))

    def tag(
        self, texts: Sequence[str], roles: Sequence[Role] = (), threshold: float | None = None
    ) -> list[TaggedSentence]:
        """`texts` are one report's. What it says elsewhere settles a close call, and no more."""
        least = self.threshold if threshold is None else threshold
        roles = roles or ["body" for _ in texts]
        fits = self._fitting(texts, roles, least)
        tops = [max(own, key=own.__getitem__) if own else None for own in fits]
        support = np.zeros(len(self._entries))
        for own, top in zip(fits, tops, strict=True):
            if top is not None:
                support[top] += own[top] - least
        tagged = []
        for index, (own, top) in enumerate(zip(fits, tops, strict=True)):
            elsewhere = {n: support[n] - (n == top) * (own[n] - least) for n in own}
            scores = {n: own[n] + _SUPPORT * np.log1p(max(0, elsewhere[n])) for n in own}
            tags = self._best(scores)
            tagged.append(TaggedSentence(texts[index], tags, index, roles[index], self._model))
        return tagged

    def _standing(self, similarity: Vectors) -> Vectors:
        scores: Vectors = (similarity - self._usual) / self._spread
        return scores

    def _fitting(
        self, texts: Sequence[str], roles: Sequence[Role], least: float
    ) -> list[dict[int, float]]:
        """Each sentence's scores that reach `least`, by the entry's place."""
        fits: list[dict[int, float]] = [{} for _ in texts]
        prose = [n for n, text in enumerate(texts) if roles[n] != "code" and text.strip()]
        for start in range(0, len(prose), _SENTENCES_AT_ONCE):
            places = prose[start : start + _SENTENCES_AT_ONCE]
            rows = self._standing(self._similarity([texts[place] for place in places]))
            for place, row in zip(places, rows, strict=True):
                scores = row * min(1, _words(texts[place]) / _FULL_WORDS) ** 0.5
                fits[place] = {int(n): float(scores[n]) for n in np.flatnonzero(scores >= least)}
        return fits

    def _best(self, scores: dict[int, float]) -> list[Tag]:
        ranked = sorted(scores, key=lambda place: -scores[place])[:_MOST_TAGS]
        return [
            Tag(self._entries[n].id, self._entries[n].name, round(float(scores[n]), 2))
            for n in ranked
            if scores[n] >= scores[ranked[0]] - _MARGIN
        ]


def _words(text: str) -> int:
    """Two characters of a script without spaces count as one."""
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+", text))


def open_tagger(model: Embedder, catalog: Catalog, workspace: Workspace | None) -> Tagger:
    """A workspace keeps the vectors of the catalog and the background, and never a report's."""
    passages: Encode = model.encode
    queries: Encode = model.encode_query
    if workspace and model.version:
        cache = VectorCache(workspace.vectors)
        passages = cache.wrap(model.version, passages, "\0entry\0")
        queries = cache.wrap(model.version, queries, "\0background\0")
    entries = unit(passages([entry.text for entry in catalog.entries])).T
    background = unit(queries(background_of(workspace))) @ entries
    return Tagger(
        catalog, lambda t: unit(model.encode_query(t)) @ entries, background, model.version
    )
