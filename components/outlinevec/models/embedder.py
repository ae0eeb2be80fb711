"""What every trained model offers: raw text in, vectors out. Importing it does not import torch."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from outlinevec.models.windows import MAX_CHARACTERS as MAX_CHARACTERS
from outlinevec.models.windows import Limit, encode_whole, encode_whole_runs
from outlinevec.models.windows import Vectors as Vectors
from outlinevec.storage import replacing, write_json

if TYPE_CHECKING:
    from outlinevec.models.vector_cache import VectorCache
    from outlinevec.structure.files import AnnotatedSentence

FORMAT, WORD_TABLE_FORMAT = 1, 2  # the second is that of `static` and `hybrid`
HEADER, GRAPH = "model.json", "embedder.onnx"

CONTEXT_WEIGHT = 0.5
# The governors that say what a sentence is about, and not just what it mentions or follows.
_ABOUT = ("title", "heading", "toc", "style", "list", "inline_list", "table")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Batch:
    """Work for a transformer's frozen modules. A cluster's scheduler opens it, without torch."""

    texts: Sequence[str]
    prompt: str
    worth_tracing: bool


Cluster = Callable[["Embedder", Iterable[Batch]], Iterator[Vectors]]
"""Gives the model's `through_frozen` of each batch, in order, from other machines."""


class Embedder(ABC):
    """A model that turns text into vectors. Get one from `outlinevec.load`.

    Attributes:
        key: The model's family, such as `hybrid`, or `base` for an unadapted model.
        dimension: The length of each vector.
        version: The exact name of this model, such as `hybrid-3fa2b1c9d0e4`. Only vectors of
            the same version can be compared with each other.
    """

    key: str
    dimension: int
    version: str = ""
    lists_words = False
    """Whether its files list the corpus's words, as some models of earlier releases do."""
    batch_size = 1024
    """How many texts to give `encode` at once, for a caller that has more than fit in memory."""

    def encode(self, texts: Iterable[str], *, truncate: bool = False) -> Vectors:
        """Embed texts. Compare the vectors by cosine.

        A text that is longer than the model reads at once is cut into windows, and gets the mean
        of their vectors, weighted by their numbers of tokens.

        Args:
            texts: A list or other iterable of strings, a pandas Series, or a DataFrame of one
                column. A single string is refused with a `TypeError`.
            truncate: Whether to read only as much of a long text as the model reads at once.

        Returns:
            A float32 NumPy array with one finite row per text, in order.
        """
        return self._checked(texts, query=False, truncate=truncate)

    def encode_query(self, texts: Iterable[str], *, truncate: bool = False) -> Vectors:
        """Embed search queries, to compare with vectors from `encode`.

        It takes and returns the same as `encode`, and gives other vectors only if the base model
        has a prompt for queries.
        """
        return self._checked(texts, query=True, truncate=truncate)

    def _checked(self, texts: Iterable[str], *, query: bool, truncate: bool) -> Vectors:
        if isinstance(texts, str | bytes):
            raise TypeError("encode takes a list of texts; for one text, pass [text]")
        items = _listed(texts)
        for place, text in enumerate(items):
            if not isinstance(text, str):
                raise TypeError(f"text {place} is {type(text).__name__}, not str")
        if not items:
            return np.empty((0, self.dimension), np.float32)
        items = [t if t.isascii() else _SURROGATE.sub("\ufffd", t) for t in items]
        return self._rows(items, query=query, truncate=truncate)

    def _rows(self, texts: list[str], *, query: bool, truncate: bool) -> Vectors:
        encode, limit = self._encode_query if query else self._encode, self._limit(query)
        if limit is None:
            return encode(texts)
        if truncate:
            return encode([text[:MAX_CHARACTERS] for text in texts])
        return encode_whole(texts, limit, encode, self.dimension)

    def encode_document(
        self,
        document: "str | Path | Sequence[AnnotatedSentence]",
        context_weight: float = CONTEXT_WEIGHT,
    ) -> Vectors:
        """Embed each sentence of a document together with its context.

        A sentence's vector is its own direction, plus `context_weight` times the direction of its
        title, headings, list introduction and table keys. It can be compared with vectors from
        `encode` and `encode_query`.

        Args:
            document: The path of a file or folder, or sentences from `outlinevec.annotate`.
            context_weight: How much the context counts, where the sentence counts 1.

        Returns:
            A float32 NumPy array with one row of unit length for each sentence that
                `outlinevec.annotate` gives.
        """
        if isinstance(document, str | Path):
            from outlinevec.structure.files import annotate

            document = annotate(document)
        runs = [[s.text for s in run] for _, run in groupby(document, lambda s: s.document)]
        return in_context(self, runs, [subjects(sentence) for sentence in document], context_weight)

    def for_bulk(self, cache: "VectorCache", cluster: Cluster | None = None) -> Self:
        """From now on, take the base's vectors from the cache, to about three decimals."""
        return self

    def encode_ahead(self, shards: Iterable[Sequence[str]]) -> None:  # noqa: B027
        """Have the cluster, if there is one, fill the cache for an `encode` of each shard."""

    def save(self, folder: Path) -> None:
        with replacing(folder) as draft:
            draft.mkdir()
            named = {"key": self.key, **({"version": self.version} if self.version else {})}
            write_json(draft / HEADER, {"format": FORMAT, **named, **self._write(draft)})

    @abstractmethod
    def _encode(self, texts: list[str]) -> Vectors: ...

    def _encode_query(self, texts: list[str]) -> Vectors:
        return self._encode(texts)

    def _limit(self, query: bool) -> Limit | None:
        """How much of a text `_encode` or `_encode_query` reads; None if it reads all."""
        return None

    def _encode_sequences(self, runs: list[list[str]]) -> Vectors | None:
        """Runs of consecutive sentences; None unless the family reads the ones before."""
        return None

    @abstractmethod
    def _write(self, folder: Path) -> Mapping[str, object]:
        """Write the model's files, and return what belongs in its header."""

    @classmethod
    @abstractmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self: ...


def _listed(texts: Any) -> list[Any]:
    """A table's one column. Going through a DataFrame would give its columns' names."""
    if len(shape := getattr(texts, "shape", ())) < 2:
        return list(texts)
    if shape[1:] != (1,):
        raise TypeError(f"encode takes one column of texts, and this table's shape is {shape}")
    return list(np.asarray(texts, object)[:, 0])


def version_name(key: str, digest: str) -> str:
    return f"{key}-{digest[:12]}"


def subjects(sentence: "AnnotatedSentence") -> tuple[str, ...]:
    """The texts that `encode_document` takes for a sentence's context."""
    return tuple(dict.fromkeys(g.text for g in sentence.governors if g.kind.startswith(_ABOUT)))


def in_context(
    model: Embedder,
    runs: list[list[str]],
    about: Sequence[tuple[str, ...]],
    weight: float = CONTEXT_WEIGHT,
) -> Vectors:
    """`encode_document`, from each document's sentences and each sentence's `subjects`."""
    in_order = _in_order(model, runs) if runs else None
    contexts = {texts: n for n, texts in enumerate(dict.fromkeys(about))}
    # Most governors are sentences too, so each distinct text is encoded once for both uses.
    needed = chain(*contexts, *(runs if in_order is None else ()))
    places = {text: n for n, text in enumerate(dict.fromkeys(needed))}
    alone = unit(model.encode(places))
    vectors = alone[[places[t] for t in chain(*runs)]] if in_order is None else unit(in_order)
    sums = [alone[[places[text] for text in texts]].sum(axis=0) for texts in contexts]
    context = np.float32(weight) * unit(np.array(sums, np.float32).reshape(-1, vectors.shape[1]))
    return unit(vectors + context[[contexts[texts] for texts in about]])


def _in_order(model: Embedder, runs: list[list[str]]) -> Vectors | None:
    if type(model)._encode_sequences is Embedder._encode_sequences:
        return None
    if limit := model._limit(False):
        return encode_whole_runs(runs, limit, model._encode_sequences)
    return model._encode_sequences(runs)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled


def nonzero_unit(vectors: Vectors) -> Vectors:
    """As vector databases need them. A row of zeros gets one fixed direction."""
    return unit(np.where(vectors.any(axis=1, keepdims=True), vectors, np.float32(1)))


def model_hash(folder: Path) -> str:
    """A hash of a folder's files and their names."""
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        with file.open("rb") as stream:
            digest.update(file.relative_to(folder).as_posix().encode())
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
