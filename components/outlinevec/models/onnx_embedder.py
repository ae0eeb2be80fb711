"""A transformer's folder, run by ONNX Runtime: quicker to start and to encode than with torch."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from outlinevec.models.embedder import GRAPH, MAX_CHARACTERS, Embedder, Vectors
from outlinevec.models.graph import Graph


class OnnxEmbedder(Embedder):
    def __init__(self, key: str, base: str, folder: Path) -> None:
        self.key, self.base, self._folder = key, base, folder
        self._graph = Graph.at(folder / GRAPH)
        self.dimension = self._encode([""]).shape[1]

    def _encode(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self._graph.notes.passage_prompt)

    def _encode_query(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self._graph.notes.query_prompt)

    def _prompted(self, texts: list[str], prompt: str) -> Vectors:
        return self._graph.run([text[:MAX_CHARACTERS] for text in texts], prompt)

    def _write(self, folder: Path) -> Mapping[str, object]:
        shutil.copytree(self._folder, folder, dirs_exist_ok=True)
        return {"base": self.base}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        return cls(header["key"], header["base"], folder)
