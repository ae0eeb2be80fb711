"""A prepared workspace's `static` recipe with any base, seed and settings, joined in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import read_sections
from outlinevec.evaluation.encoders import Prompted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Vectors, unit
from outlinevec.models.families import Inputs, learners
from outlinevec.models.hybrid.shares import choose_share, odds
from outlinevec.models.spread import spread
from outlinevec.models.static.distillation import distil
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.models.vector_cache import Encode, VectorCache
from outlinevec.training.loop import train
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params


class Recipe:
    def __init__(self, workspace: Workspace, name: str | None = None) -> None:
        self.workspace, self.params = workspace, read_params(workspace)
        settings = self.params.models["static"]
        base = find_base(name or settings.base, workspace.root, download=True)
        self.label, self.pairs = base.label, Pairs.open(workspace.pairs)
        self.base = TransformerEmbedder.of_base(base).for_bulk(VectorCache(workspace.vectors))
        self.unadapted = Prompted(
            _remembered(self.base.encode), _remembered(self.base.encode_query)
        )
        self.new = learners(Inputs(workspace, "static", replace(settings, base=base.name)))
        self._tokenizer, _ = distil(base, workspace.distilled)
        self._tokenizer.enable_truncation(self.base.network.tokenizer.model_max_length)

    def trained(self, seed: int) -> Vectors:
        schedule = self.params.train["static"].schedule
        train(learner := self.new({}, schedule, seed), schedule)
        table: Vectors = vars(learner.embedder())["table"]
        return table

    def joined(self, table: Vectors, shares: Sequence[float | None]) -> list[Prompted]:
        """What `hybrid` gives at each share, without building its network."""
        half = StaticEmbedder(self._tokenizer, table[: self._tokenizer.get_vocab_size()], "")
        ratio = spread(self.base, self.pairs) / spread(half, self.pairs)
        static = _remembered(half.encode)

        def at(share: float | None) -> Prompted:
            if share is None:
                sections, curated = (
                    read_sections(self.workspace.prepared),
                    self.pairs.curated_share(),
                )
                share = choose_share((self.base, half), ratio, sections, curated)
            weight = np.float32(np.sqrt(odds(share) * ratio))
            return Prompted(
                lambda t: np.hstack([unit(self.unadapted.passages(t)), weight * static(t)]),
                lambda t: np.hstack([unit(self.unadapted.queries(t)), weight * static(t)]),
            )

        return list(map(at, shares))


def _remembered(encode: Encode) -> Encode:
    once = cache(encode)
    return lambda texts: once(tuple(texts))
