"""`hybrid`: a transformer's vector and, beside it, that of the table of words."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from outlinevec.models.bases import read_settings
from outlinevec.models.embedder import WORD_TABLE_FORMAT, Cluster, Embedder, Vectors, unit
from outlinevec.models.loading import load_folder
from outlinevec.models.static.words import WordEmbedder, write_module
from outlinevec.storage import write_json

if TYPE_CHECKING:
    from outlinevec.models.vector_cache import VectorCache

CONTEXTUAL = "contextual"  # the folder of that half, which is a model of its own


class HybridEmbedder(Embedder):
    """`weight` is the usual length of the words' half, where the contextual half has 1."""

    key = "hybrid"

    def __init__(self, contextual: Embedder, words: WordEmbedder, weight: float) -> None:
        self.contextual, self.words, self.weight = contextual, words, weight
        self.base, self.dimension = words.base, contextual.dimension + words.dimension

    def join(self, contextual: Vectors, words: Vectors) -> Vectors:
        """From the transformer's vectors and those of `WordEmbedder.half`."""
        return unit(np.hstack([unit(contextual), np.float32(self.weight) * words]))

    def _rows(self, texts: list[str], *, query: bool, truncate: bool) -> Vectors:
        """Only the contextual half has a limit, and so windows."""
        contextual = self.contextual._rows(texts, query=query, truncate=truncate)
        return self.join(contextual, self.words.half(texts))

    def _encode(self, texts: list[str]) -> Vectors:
        return self._rows(texts, query=False, truncate=False)

    def for_bulk(self, cache: "VectorCache", cluster: Cluster | None = None) -> Self:
        self.contextual.for_bulk(cache, cluster)
        return self

    def encode_ahead(self, shards: Iterable[Sequence[str]]) -> None:
        self.contextual.encode_ahead(shards)

    def _write(self, folder: Path) -> Mapping[str, object]:
        self.words.table.write(folder)
        self.contextual.save(half := folder / CONTEXTUAL)
        if (half / "modules.json").exists():  # int8 has only its graph
            write_module(folder)
            settings = read_settings(half)
            settings.pop("truncate_dim", None)  # which would cut the joined vector
            write_json(folder / "config_sentence_transformers.json", settings)
        return {"format": WORD_TABLE_FORMAT, "base": self.base, "weight": self.weight}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any], *, onnx: bool = False) -> Self:
        contextual = load_folder(folder / CONTEXTUAL, onnx=onnx)
        return cls(contextual, WordEmbedder.read(folder, header), float(header["weight"]))
