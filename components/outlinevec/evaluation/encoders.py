"""A model as the tasks use it: through the vector cache, with a prompt for queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from outlinevec.models.bases import BaseModel
from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.models.vector_cache import Encode, VectorCache

_PASSAGE, _QUERY = "\0cut\0", "\0cut query\0"  # among the cache's keys


@dataclass(frozen=True)
class Prompted:
    passages: Encode
    queries: Encode

    def __call__(self, texts: Sequence[str]) -> Vectors:
        return self.passages(texts)


def for_queries(encode: Encode) -> Encode:
    return encode.queries if isinstance(encode, Prompted) else encode


def cached(vectors: VectorCache, key: str, load: Callable[[], Embedder]) -> Prompted:
    """A model whose vectors are all cached is never loaded.

    It reads a text up to its limit, as in the bases' published scores and the papers.
    """
    model = cache(lambda: load().for_bulk(vectors))
    return Prompted(
        vectors.wrap(key, lambda texts: model().encode(texts, truncate=True), _PASSAGE),
        vectors.wrap(key, lambda texts: model().encode_query(texts, truncate=True), _QUERY),
    )


def cached_base(vectors: VectorCache, base: BaseModel) -> Prompted:
    def load() -> Embedder:
        from outlinevec.models.transformer.embedder import TransformerEmbedder

        return TransformerEmbedder.of_base(base)

    return cached(vectors, base.revision, load)
