"""A sentence-transformers model: an unadapted base, `transformer`, or `hybrid`."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from outlinevec.errors import OutlinevecError
from outlinevec.models.bases import BaseModel, Prompts, refuse_pickles
from outlinevec.models.embedder import MAX_CHARACTERS, Embedder, Vectors
from outlinevec.models.families import BASE
from outlinevec.models.vector_cache import VectorCache

_TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}  # a CPU is fastest while a batch fits its caches


@dataclass(frozen=True)
class Frozen:
    """A network's first `modules` are the model `revision`, whose vectors others have too."""

    revision: str
    modules: int


class TransformerEmbedder(Embedder):
    def __init__(
        self, key: str, network: SentenceTransformer, base: str, frozen: Frozen | None = None
    ) -> None:
        self.key, self.network, self.base, self.frozen = key, network.eval(), base, frozen
        passage = network.prompts.get(network.default_prompt_name or "") or ""
        self.prompts = Prompts(network.prompts.get("query") or passage, passage)
        self._cache: VectorCache | None = None
        self.dimension = self._encode([""]).shape[1]

    @classmethod
    def of_base(cls, base: BaseModel) -> Self:
        network = open_base(base)
        return cls(BASE, network, base.name, Frozen(base.revision, len(network)))

    def for_bulk(self, cache: VectorCache) -> Self:
        self._cache = cache.bases
        return self

    def _encode(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self.prompts.passage)

    def _encode_query(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self.prompts.query)

    def _prompted(self, texts: list[str], prompt: str) -> Vectors:
        starts = [text[:MAX_CHARACTERS] for text in texts]
        if self._cache is None or self.frozen is None:
            vectors = self.network.encode(starts, prompt=prompt, show_progress_bar=False)
            return np.asarray(vectors, np.float32)
        shared = self._cache.wrap(
            self.frozen.revision, lambda new: self._through(self._fast, new, prompt, None), prompt
        )(starts)
        rest = list(self.network)[self.frozen.modules :]
        return self._through(rest, starts, prompt, shared) if rest else shared

    @cached_property
    def _fast(self) -> list[Any]:
        """The frozen modules, at the precision of bulk work."""
        assert self.frozen is not None
        modules, dtype = list(self.network)[: self.frozen.modules], bulk_dtype(self.network.device)
        return modules if dtype == torch.float32 else [deepcopy(m).to(dtype) for m in modules]

    @torch.inference_mode()
    def _through(
        self, modules: Sequence[Any], texts: Sequence[str], prompt: str, given: Vectors | None
    ) -> Vectors:
        """`given` is what the modules before these made of the texts."""
        device, rows = self.network.device, dict[int, torch.Tensor]()
        # Characters are a poor guide to tokens, and padding would take a third of the time.
        ids = self.network.tokenizer(list(texts), truncation=True)["input_ids"]
        waiting = sorted(range(len(texts)), key=lambda place: -len(ids[place]))
        most = _TOKENS_AT_ONCE.get(device.type, _TOKENS_AT_ONCE["cuda"])
        while waiting:
            size = max(1, most // max(1, len(ids[waiting[0]])))
            batch, waiting = waiting[:size], waiting[size:]
            features = self.network.preprocess([texts[place] for place in batch], prompt=prompt)
            if given is not None:
                features["sentence_embedding"] = torch.from_numpy(given[batch])
            features = batch_to_device(features, device)
            for module in modules:
                features = module(features)
            rows.update(zip(batch, features["sentence_embedding"].float().cpu(), strict=True))
        return torch.stack([rows[place] for place in range(len(texts))]).numpy()

    def _write(self, folder: Path) -> Mapping[str, object]:
        self.network.save(str(folder), create_model_card=False)
        return {"base": self.base, **({"frozen": asdict(self.frozen)} if self.frozen else {})}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        frozen = Frozen(**header["frozen"]) if "frozen" in header else None
        return cls(header["key"], open_network(folder), header["base"], frozen)


def bulk_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: over twice as fast, and the scores are the same."""
    native = {"cpu": torch.cpu._is_avx512_bf16_supported, "cuda": torch.cuda.is_bf16_supported}
    return torch.bfloat16 if device.type in native and native[device.type]() else torch.float32


def open_base(base: BaseModel) -> SentenceTransformer:
    """Its prompts get the names that sentence-transformers' own methods look for."""
    network = open_network(base.folder)
    if base.prompts != Prompts():
        network.prompts = {"query": base.prompts.query, "document": base.prompts.passage}
        network.default_prompt_name = "document" if base.prompts.passage else None
    encoder: Any = getattr(network[0], "auto_model", None)
    if encoder is not None and (rows := encoder.config.vocab_size) < len(network.tokenizer):
        # A text that held one of the tokens beyond the table would stop the model.
        table = encoder.resize_token_embeddings(len(network.tokenizer), mean_resizing=False)
        table.weight.data[rows:] = table.weight.data[:rows].mean(dim=0)
    return network


def open_network(folder: Path) -> SentenceTransformer:
    """Load safetensors weights from a folder, running no code that the folder holds."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    refuse_pickles(folder, str(folder))
    try:
        options = {"use_safetensors": True, "dtype": "float32"}
        return SentenceTransformer(str(folder), local_files_only=True, model_kwargs=options)
    except (OSError, ValueError, TypeError) as error:
        raise OutlinevecError(
            f"{folder} is not a sentence-transformers model with safetensors weights "
            f"({error!s:.200}); name another"
        ) from error
