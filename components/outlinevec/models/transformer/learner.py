"""Fine-tunes a sentence-transformers model on the pairs.

To keep its general skill, only the top layers learn, and the result is blended with the base.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from torch import Tensor, nn

from outlinevec.corpus.pairs import Pairs
from outlinevec.models.bases import BaseModel
from outlinevec.models.spread import spread
from outlinevec.models.transformer.embedder import TransformerEmbedder, open_base
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.training import processes
from outlinevec.training.contrastive import PairBatch, PairSampler, pair_loss
from outlinevec.training.devices import has_bf16
from outlinevec.training.parents import Parent, require_same, unblended
from outlinevec.training.settings import Schedule

_Text = tuple[str, str]  # a prompt, and what follows it

_LEAD = 3
_WARM_UP_SHARE = 0.1
_USUAL_SPREAD = 0.1  # of the cosines for which `scale` is given


class TransformerLearner:
    key = "transformer"

    def __init__(
        self,
        base: BaseModel,
        pairs: Pairs,
        settings: TransformerSettings,
        schedule: Schedule,
        seed: int,
        parent: Parent | None = None,
    ) -> None:
        self._base, self._pairs, self._settings = base, pairs, settings
        self._schedule, self._seed = schedule, seed
        kinds = pairs.weights(settings.kinds)
        train = pairs.select("train", kinds)
        self._train = PairSampler(parent.mixed(train, pairs) if parent else train, "training")
        self._dev = PairSampler(pairs.for_tuning(kinds), "development")
        # Dropout stays off: a cached step needs two passes to agree, and it costs time on a CPU.
        self._network = open_base(base).eval()
        unadapted = TransformerEmbedder(self.key, self._network, base.name)
        self._scale = settings.scale * _USUAL_SPREAD / spread(unadapted, pairs)
        self._on_gpu = self._network.device.type == "cuda"
        self._mixed = self._on_gpu and has_bf16(self._network.device)
        self._full_length = self._network.max_seq_length
        self._network.max_seq_length = min(settings.max_tokens, self._full_length or 1 << 20)

        self.module: nn.Module = _top_layers(self._network, settings.top_layers)
        self._network.requires_grad_(False)
        self.module.requires_grad_(True)
        self._start = [parameter.detach().clone() for parameter in self.module.parameters()]
        self.optimizer = torch.optim.Adam(self.module.parameters(), fused=True)
        if parent is not None:
            self._inherit(parent)

    @torch.no_grad()
    def _inherit(self, parent: Parent) -> None:
        model = parent.model
        require_same("family", model.key, self.key)
        assert isinstance(model, TransformerEmbedder)
        require_same("base", model.base, self._base.name)
        self._network.load_state_dict(model.network.state_dict())
        for parameter, start in zip(self.module.parameters(), self._start, strict=True):
            parameter.copy_(unblended(parameter, start, self._settings.blend))

    def step(self, step: int) -> Tensor:
        settings, rng = self._settings, np.random.default_rng([self._seed, step])
        size = settings.gpu_batch_size if self._on_gpu else settings.batch_size
        batch = self._train.draw(size, settings.distractors, rng)
        self.optimizer.zero_grad()
        loss = self._backward(self._texts(batch), lambda v: pair_loss(v, batch, self._scale))
        nn.utils.clip_grad_norm_(self.module.parameters(), 1.0)
        steps = self._schedule.steps
        share = min(step / (_WARM_UP_SHARE * steps), 1 - (step - 1) / steps)
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * share
        self.optimizer.step()
        return loss

    def _backward(self, texts: list[_Text], loss_of: Callable[[Tensor], Tensor]) -> Tensor:
        """A large batch is encoded twice, so that only one group's graph is held at a time.

        Each process encodes a share of the texts, and all of them take the whole batch's loss.
        """
        groups = self._groups(texts, slice(processes.rank(), None, processes.size()))
        cached = sum(map(len, groups)) > self._settings.cache_above
        with torch.set_grad_enabled(not cached):
            parts = [self._embed(texts, group) for group in groups]
        vectors = processes.summed(_in_order(parts, groups, len(texts))).requires_grad_()
        loss = loss_of(vectors)
        [gradient] = torch.autograd.grad(loss, vectors)
        for group, part in zip(groups, parts, strict=True):
            again = self._embed(texts, group) if cached else part
            again.backward(gradient[group].to(again.dtype))  # type: ignore[no-untyped-call]
        for parameter in self.module.parameters():
            if parameter.grad is not None:
                processes.summed(parameter.grad)
        return loss

    @torch.no_grad()
    def dev_loss(self) -> float:
        batch = self._dev.draw(self._schedule.dev_targets, 0, np.random.default_rng(0))
        groups = self._groups(texts := self._texts(batch), slice(None))
        vectors = _in_order([self._embed(texts, group) for group in groups], groups, len(texts))
        return pair_loss(vectors, batch, self._scale).item()

    @torch.no_grad()
    def embedder(self) -> TransformerEmbedder:
        for parameter, start in zip(self.module.parameters(), self._start, strict=True):
            parameter.lerp_(start, 1 - self._settings.blend)
        self._network.max_seq_length = self._full_length
        return TransformerEmbedder(self.key, self._network, self._base.name)

    def _texts(self, batch: PairBatch) -> list[_Text]:
        texts = self._pairs.texts
        sentences = [
            " ".join(
                [texts[own], texts[other]][:: 1 if own % 2 else -1] if other >= 0 else [texts[own]]
            )
            for own, other in zip(batch.sentences, batch.distractors, strict=True)
        ]
        forms = zip(batch.governors, batch.without, strict=True)
        governors = (self._pairs.written(governor, _LEAD, without) for governor, without in forms)
        prompts = self._base.prompts
        return [(prompts.query, t) for t in sentences] + [(prompts.passage, t) for t in governors]

    def _groups(self, texts: Sequence[_Text], part: slice) -> list[list[int]]:
        """The places of texts with one prompt and of like length."""
        size = self._settings.cache_above if self._on_gpu else 16
        order = sorted(range(len(texts)), key=lambda n: (texts[n][0], len(texts[n][1])))[part]
        runs = (list(run) for _, run in groupby(order, lambda place: texts[place][0]))
        return [run[at : at + size] for run in runs for at in range(0, len(run), size)]

    def _embed(self, texts: Sequence[_Text], group: list[int]) -> Tensor:
        prompt = texts[group[0]][0]
        tokens = self._network.preprocess([texts[place][1] for place in group], prompt=prompt)
        features = batch_to_device(tokens, self._network.device)
        with torch.autocast("cuda", torch.bfloat16, enabled=self._mixed):
            vectors: Tensor = self._network(features)["sentence_embedding"]
        return vectors[:, : self._network.truncate_dim]


def _in_order(parts: list[Tensor], groups: list[list[int]], texts: int) -> Tensor:
    """Without gradients, and with zeros for the texts that no group has."""
    rows = torch.cat(parts).detach().float()
    vectors = rows.new_zeros(texts, rows.shape[1])
    vectors[[place for group in groups for place in group]] = rows
    return vectors


def _top_layers(network: SentenceTransformer, count: int) -> nn.Module:
    """The last of the encoder's stack of layers; all of it where there is no such stack."""
    encoder: Any = network[0].auto_model
    depth = getattr(encoder.config, "num_hidden_layers", None)
    stacks = (m for m in encoder.modules() if isinstance(m, nn.ModuleList) and len(m) == depth)
    stack = next(stacks, None)
    return network if stack is None else stack[-count:]
