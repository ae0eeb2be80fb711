"""The sentence-transformers module of an exported `static` or `hybrid`. It needs PyStemmer."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
import torch.nn.functional as F
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import InputModule

from outlinevec.models.static.table import WordTable


class Outlinevec(InputModule):
    def __init__(self, folder: Path) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._folder, self._table = folder, WordTable.read(folder)
        self._weight = json.loads((folder / "model.json").read_bytes()).get("weight")
        self.contextual = None
        if self._weight is not None:
            self.contextual = SentenceTransformer(str(folder / "contextual"), device="cpu")
            self.max_seq_length = self.contextual.max_seq_length

    def preprocess(
        self, inputs: Sequence[Any], prompt: str | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """A prompt is for the transformer alone."""
        tokens = self.contextual.preprocess(list(inputs), prompt=prompt) if self.contextual else {}
        words = self._table.vectors(inputs, as_half=self.contextual is not None)
        return {**tokens, "words": torch.from_numpy(words)}

    def forward(self, features: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        vectors = features.pop("words")
        if self.contextual:
            read = self.contextual(features)["sentence_embedding"]
            halves = F.normalize(read[:, : self.contextual.truncate_dim]), self._weight * vectors
            vectors = F.normalize(torch.cat(halves, dim=1))
        return {**features, "sentence_embedding": vectors}

    def get_embedding_dimension(self) -> int:
        other = self.contextual.get_embedding_dimension() if self.contextual else None
        return self._table.width + (other or 0)

    def save(self, output_path: str, *args: Any, **kwargs: Any) -> None:
        shutil.copytree(self._folder, output_path, dirs_exist_ok=True)
        if self.contextual:
            self.contextual.save(str(Path(output_path, "contextual")), create_model_card=False)

    @classmethod
    def load(cls, folder: str) -> Self:  # type: ignore[override]
        return cls(Path(folder))
