"""A sentence-transformers model: an unadapted base, `transformer`, or `hybrid`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import transformers
from sentence_transformers import SentenceTransformer

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import MAX_CHARACTERS, Embedder, Vectors


class TransformerEmbedder(Embedder):
    def __init__(self, key: str, network: SentenceTransformer, base: str) -> None:
        self.key, self.network, self.base = key, network.eval(), base
        self.dimension = self._encode([""]).shape[1]

    def _encode(self, texts: list[str]) -> Vectors:
        starts = [text[:MAX_CHARACTERS] for text in texts]
        return np.asarray(self.network.encode(starts, show_progress_bar=False), np.float32)

    def _write(self, folder: Path) -> Mapping[str, object]:
        self.network.save(str(folder), create_model_card=False)
        return {"base": self.base}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        return cls(header["key"], open_network(folder), header["base"])


def open_network(folder: Path) -> SentenceTransformer:
    """Load safetensors weights from a folder, running no code that the folder holds."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        options = {"use_safetensors": True, "dtype": "float32"}
        return SentenceTransformer(str(folder), local_files_only=True, model_kwargs=options)
    except (OSError, ValueError, TypeError) as error:
        raise OutlinevecError(
            f"{folder} is not a sentence-transformers model with safetensors weights "
            f"({error!s:.200}); name another"
        ) from error
