"""A transformer's folder, run by ONNX Runtime: quicker to start and to encode than with torch."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from outlinevec.models.bases import max_length, read_settings
from outlinevec.models.embedder import GRAPH, Embedder, Vectors
from outlinevec.models.transformer.graph import Graph
from outlinevec.models.windows import Limit


class OnnxEmbedder(Embedder):
    def __init__(self, key: str, base: str, folder: Path) -> None:
        self.key, self.base, self._folder = key, base, folder
        self._graph = Graph.at(folder / GRAPH)
        # Not every stored graph applies these two settings itself.
        self._most = max_length(folder) or self._graph.notes.max_tokens
        width = read_settings(folder).get("truncate_dim")
        self.dimension = self._graph.run([""])[:, :width].shape[1]

    def _encode(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self._graph.notes.passage_prompt)

    def _encode_query(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self._graph.notes.query_prompt)

    def _prompted(self, texts: list[str], prompt: str) -> Vectors:
        return np.ascontiguousarray(self._graph.run(texts, prompt)[:, : self.dimension])

    def _limit(self, query: bool) -> Limit:
        notes = self._graph.notes
        prompt = notes.query_prompt if query else notes.passage_prompt
        return Limit(self._most, self._graph.count, prompt)

    def _write(self, folder: Path) -> Mapping[str, object]:
        shutil.copytree(self._folder, folder, dirs_exist_ok=True)
        return {"base": self.base}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        return cls(header["key"], header["base"], folder)
