"""Which documents resemble a given one, and in which passages.

A document's direction is the mean of its passages' vectors, less the corpus's mean. The document
that is asked about is only ever in memory: the index's model has no cache.
"""

from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from outlinevec.document import Annotation
from outlinevec.errors import BadQuery, OutlinevecError, UnreadableDocument
from outlinevec.index.documents import Cited, own_rows
from outlinevec.index.hits import Rows
from outlinevec.index.queries import Index
from outlinevec.index.scope import Scope
from outlinevec.index.tables import Row, rows_of
from outlinevec.index.vectors import Halves, VectorIndex
from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.structure.files import annotate_content

MOST_SIMILAR = 100
# The passages that are read, however many there are: by a table of words, by a transformer beside
# one, and by a transformer alone.
_BY_TABLE, _BESIDE_TABLE, _ALONE = 2000, 6, 24
_SHOWN, _FRAGMENT_WORDS = 3, 20
_LEAST_SCORE = 0.2
_known = WeakKeyDictionary[VectorIndex, list[tuple[Vectors, Vectors]]]()  # they go with their index


@dataclass(frozen=True)
class Pair:
    """A passage of the document that was found, and the one of the given document most like it."""

    text: str
    index: int
    headings: list[str]
    score: float
    asked: str
    asked_index: int


@dataclass(frozen=True)
class Similar(Cited):
    """`score` is near 1 for the same text, and near 0 for two documents picked at random."""

    score: float
    weak: bool
    model: str
    passages: list[Pair]


@dataclass(frozen=True)
class _Part:
    """Some `columns` of the vectors of some of the given document's passages."""

    columns: slice
    passages: list[Row]
    vectors: Vectors
    weights: Vectors


def given(text: str | None, document: str | None) -> Annotation | str:
    """What a request asks about: a text, or one of the index's own documents."""
    if document is not None and text is None:
        return document
    if text is None or document is not None:
        raise BadQuery("give either `text` or `document`")
    try:
        return annotate_content(text.encode(errors="replace"), "text")
    except UnreadableDocument as error:
        raise BadQuery(str(error)) from error


def find_similar(index: Index, asked: Annotation | str, limit: int, scope: Scope) -> list[Similar]:
    """Best first. `asked` may be the identity of one of the index's own, which is left out."""
    scope.check()
    if not 1 <= limit <= MOST_SIMILAR:
        raise BadQuery(f"a number of similar documents must be from 1 to {MOST_SIMILAR}")
    rows, vectors = index.rows, index.ranker.vectors
    if vectors is None:
        raise OutlinevecError("the index has no vectors to compare; `outlinevec run` makes them")
    wanted = rows.within(scope) & (np.diff(rows.starts) > 0)
    if isinstance(asked, str):
        wanted[rows.document((own := own_rows(index, asked)).start)] = False
        parts = _parts(index, list(map(rows.passage, own)), vectors.at(np.array(own)))
    else:
        parts = _parts(index, rows_of(asked), None)
    scores = np.zeros(len(wanted))
    for part, (centre, directions) in zip(parts, corpus_directions(index), strict=True):
        mean = np.average(part.vectors, 0, part.weights)
        scores += directions @ unit(mean[None] - centre)[0] / len(parts)
    best = [n for n in np.argsort(-scores, kind="stable") if wanted[n]][:limit]
    return [
        Similar(
            **rows.cited(n),
            score=round(float(scores[n]), 4),
            weak=bool(scores[n] < _LEAST_SCORE),
            model=index.version,
            passages=_pairs(parts[-1], rows, vectors, range(*rows.starts[n : n + 2])),
        )
        for n in best
    ]


def corpus_directions(index: Index) -> list[tuple[Vectors, Vectors]]:
    """For each part of the model's vector. They are made once, which a caller may do ahead."""
    if (stored := index.ranker.vectors) and stored not in _known:
        parts = (stored.vectors[:, columns] for columns, _, _ in _readers(index))
        _known[stored] = [_directions(index.rows, part) for part in parts]
    return _known[stored] if stored else []


def _readers(index: Index) -> list[tuple[slice, Embedder, int]]:
    """Which columns each makes, and how many passages it reads. The last reads the most."""
    model, widths = index.ranker.model, index.ranker.parts
    assert model and widths
    if not isinstance(model, HybridEmbedder):
        return [(slice(None), model, _BY_TABLE if widths.table else _ALONE)]
    return [
        (slice(widths.contextual), model.contextual, _BESIDE_TABLE),
        (slice(widths.contextual, None), model.words, _BY_TABLE),
    ]


def _parts(index: Index, passages: list[Row], stored: Vectors | None) -> list[_Part]:
    if not passages:
        raise BadQuery("the document has no text to compare")
    parts, sizes = [], np.array([len(one.text.encode()) for one in passages], np.float32)
    for columns, reader, most in _readers(index):
        places, weights = _sample(sizes, most if stored is None else _BY_TABLE)
        read = [passages[place] for place in places]
        if stored is None:
            vectors = reader.encode((one.text for one in read), truncate=True)
        else:
            vectors = stored[places, columns]
        parts.append(_Part(columns, read, unit(vectors), weights))
    return parts


def _sample(sizes: Vectors, most: int) -> tuple[NDArray[np.int64], Vectors]:
    """Passages at even steps through the text, and how much of it each stands for."""
    if len(sizes) <= most:
        return np.arange(len(sizes)), sizes
    steps = (np.arange(most) + 0.5) / most * sizes.sum()
    places, counts = np.unique(sizes.cumsum().searchsorted(steps), return_counts=True)
    return places, counts.astype(np.float32)


def _directions(rows: Rows, vectors: Halves) -> tuple[Vectors, Vectors]:
    """The corpus's mean, and each document's direction from it."""
    sizes, means = rows.text_sizes(), np.zeros((len(rows.starts) - 1, vectors.shape[1]), np.float32)
    for mean, (first, end) in zip(means, pairwise(rows.starts.tolist()), strict=True):
        if first < end:
            own = sizes[first:end]
            mean[:] = own @ vectors[first:end].astype(np.float32) / own.sum()
    # A hybrid's halves are shorter than 1, in every row by the same factor.
    means /= max(np.linalg.norm(vectors[:100].astype(np.float32), axis=1).max(), 1e-6)
    centre = means.sum(0) / (len(means) + 1)  # so that a lone document keeps a direction
    return centre, unit(means - centre)


def _pairs(given: _Part, rows: Rows, vectors: VectorIndex, own: range) -> list[Pair]:
    """A fragment would match any other with the same few words, so it counts for less."""
    numbers = np.array(own[:: 1 + len(own) // _BY_TABLE])
    cosines = unit(vectors.at(numbers)[:, given.columns]) @ given.vectors.T
    passages = list(map(rows.passage, numbers))
    weighed = cosines * np.outer(_fullness(passages), _fullness(given.passages))
    pairs = []
    for place in np.argsort(-weighed.max(1), kind="stable")[:_SHOWN]:
        hit, other = rows.hit(numbers[place], 0, [], ""), weighed[place].argmax()
        asked, score = given.passages[other], round(float(cosines[place, other]), 4)
        at = asked.start + asked.body.start
        pairs.append(Pair(hit.text, hit.index, hit.headings, score, asked.body_text, at))
    return pairs


def _fullness(passages: list[Row]) -> list[float]:
    return [min(1, len(one.body_text.split()) / _FRAGMENT_WORDS) for one in passages]
