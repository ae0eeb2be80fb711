"""Fine-tunes a sentence-transformers model on the pairs.

To keep its general skill, only the top layers learn, and the result is blended with the base.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from torch import Tensor, nn

from outlinevec.corpus.pairs import Pairs
from outlinevec.models.bases import BaseModel
from outlinevec.models.transformer import TransformerEmbedder, open_network
from outlinevec.training.contrastive import PairBatch, PairSampler, pair_loss
from outlinevec.training.settings import Schedule, TransformerSettings

_LEAD = 3
_WARM_UP_SHARE = 0.1


class TransformerLearner:
    key = "transformer"

    def __init__(
        self,
        base: BaseModel,
        pairs: Pairs,
        settings: TransformerSettings,
        schedule: Schedule,
        seed: int,
    ) -> None:
        self._base, self._pairs, self._settings = base, pairs, settings
        self._schedule, self._seed = schedule, seed
        self._train = PairSampler(pairs.select("train", settings.kinds), "training")
        self._dev = PairSampler(pairs.select("dev", settings.kinds), "development")
        # Dropout stays off: a cached step needs two passes to agree, and it costs time on a CPU.
        self._network = open_network(base.folder).eval()
        self._on_gpu = self._network.device.type == "cuda"
        self._full_length = self._network.max_seq_length
        self._network.max_seq_length = min(settings.max_tokens, self._full_length or 1 << 20)

        self.module: nn.Module = _top_layers(self._network, settings.top_layers)
        self._network.requires_grad_(False)
        self.module.requires_grad_(True)
        self._start = [parameter.detach().clone() for parameter in self.module.parameters()]
        self._optimizer = torch.optim.Adam(self.module.parameters(), fused=True)

    def step(self, step: int) -> Tensor:
        settings, rng = self._settings, np.random.default_rng([self._seed, step])
        size = settings.gpu_batch_size if self._on_gpu else settings.batch_size
        batch = self._train.draw(size, settings.distractors, rng)
        self._optimizer.zero_grad()
        loss = self._backward(self._texts(batch), lambda v: pair_loss(v, batch, settings.scale))
        nn.utils.clip_grad_norm_(self.module.parameters(), 1.0)
        steps = self._schedule.steps
        share = min(step / (_WARM_UP_SHARE * steps), 1 - (step - 1) / steps)
        self._optimizer.param_groups[0]["lr"] = settings.learning_rate * share
        self._optimizer.step()
        return loss

    def _backward(self, texts: list[str], loss_of: Callable[[Tensor], Tensor]) -> Tensor:
        """A large batch is encoded twice, so that only one group's graph is held at a time."""
        groups, back = self._groups(texts)
        cached = len(texts) > self._settings.cache_above
        with torch.set_grad_enabled(not cached):
            vectors = [self._embed(group).requires_grad_() for group in groups]
        loss = loss_of(torch.cat(vectors)[back])
        loss.backward()  # type: ignore[no-untyped-call]
        for group, first_pass in zip(groups, vectors, strict=True) if cached else ():
            self._embed(group).backward(first_pass.grad)  # type: ignore[no-untyped-call]
        return loss

    @torch.no_grad()
    def dev_loss(self) -> float:
        batch = self._dev.draw(self._schedule.dev_targets, 0, np.random.default_rng(0))
        groups, back = self._groups(self._texts(batch))
        vectors = torch.cat([self._embed(group) for group in groups])[back]
        return pair_loss(vectors, batch, self._settings.scale).item()

    @torch.no_grad()
    def embedder(self) -> TransformerEmbedder:
        for parameter, start in zip(self.module.parameters(), self._start, strict=True):
            parameter.lerp_(start, 1 - self._settings.blend)
        self._network.max_seq_length = self._full_length
        return TransformerEmbedder(self.key, self._network, self._base.name)

    def _texts(self, batch: PairBatch) -> list[str]:
        texts = self._pairs.texts
        sentences = [
            " ".join(
                [texts[own], texts[other]][:: 1 if own % 2 else -1] if other >= 0 else [texts[own]]
            )
            for own, other in zip(batch.sentences, batch.distractors, strict=True)
        ]
        return sentences + [self._pairs.written(page, _LEAD) for page in batch.governors]

    def _groups(self, texts: Sequence[str]) -> tuple[list[list[str]], Tensor]:
        """Groups by length, and the index that puts their rows back in order."""
        size = self._settings.cache_above if self._on_gpu else 24
        order = np.argsort([len(text) for text in texts], kind="stable")
        groups = [[texts[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
        return groups, torch.from_numpy(np.argsort(order))

    def _embed(self, texts: list[str]) -> Tensor:
        features = batch_to_device(self._network.preprocess(texts), self._network.device)
        with torch.autocast("cuda", torch.bfloat16, enabled=self._on_gpu):
            vectors: Tensor = self._network(features)["sentence_embedding"]
        return vectors


def _top_layers(network: SentenceTransformer, count: int) -> nn.Module:
    """The last of the encoder's stack of layers; all of it where there is no such stack."""
    encoder: Any = network[0].auto_model
    depth = getattr(encoder.config, "num_hidden_layers", None)
    stacks = (m for m in encoder.modules() if isinstance(m, nn.ModuleList) and len(m) == depth)
    stack = next(stacks, None)
    return network if stack is None else stack[-count:]
