"""`static` as releases ef76ae5 and 6cce996 stored it: a row for each token of a tokenizer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer

from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.storage import write_json

_WEIGHTS, _TABLE, _TOKENIZER = "model.safetensors", "embedding.weight", "tokenizer.json"
_MODULES = [
    {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]


class StaticEmbedder(Embedder):
    key = "static"
    batch_size = 50_000

    def __init__(self, tokenizer: Tokenizer, table: Vectors, base: str) -> None:
        self.tokenizer, self.table, self.base = tokenizer, table, base
        self.dimension = table.shape[1]

    def _encode(self, texts: list[str]) -> Vectors:
        return unit(np.stack(list(map(self._sum, texts))))

    def _sum(self, text: str) -> Vectors:
        ids = np.array(self.tokenizer.encode(text, add_special_tokens=False).ids, np.int64)
        rows, counts = np.unique(ids, return_counts=True)
        return counts.astype(np.float32) @ self.table[rows]

    def _write(self, folder: Path) -> Mapping[str, object]:
        (folder / _WEIGHTS).write_bytes(safetensors.numpy.save({_TABLE: self.table}))
        self.tokenizer.save(str(folder / _TOKENIZER), pretty=False)
        write_json(folder / "modules.json", _MODULES)
        return {"base": self.base, "lists_words": self.lists_words}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes())
        table = safetensors.numpy.load_file(folder / _WEIGHTS)[_TABLE]
        model = cls(tokenizer, table, header["base"])
        # Those releases put the corpus's words after the base's tokens.
        model.lists_words = header.get("lists_words", True)
        return model
