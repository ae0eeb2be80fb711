"""The keys of `models.transformer` in params.yaml."""

from dataclasses import dataclass
from typing import Annotated

from outlinevec.bounds import Bounds, Count
from outlinevec.training.settings import Batch, PairSettings


@dataclass(frozen=True)
class TransformerSettings(PairSettings):
    top_layers: Count = 4
    max_tokens: Annotated[int, Bounds(ge=8)] = 64
    gpu_batch_size: Batch = 1024
    cache_above: Count = 256  # texts in a step, beyond which gradients are cached
