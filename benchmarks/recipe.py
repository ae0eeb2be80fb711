"""A prepared workspace's `static` recipe with any base, seed and settings, joined in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import read_trial
from outlinevec.evaluation.encoders import Prompted
from outlinevec.models.bases import find_base
from outlinevec.models.families import Inputs, learners
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.models.vector_cache import Encode, VectorCache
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
            _remembered(lambda texts: self.base.encode(texts, truncate=True)),
            _remembered(lambda texts: self.base.encode_query(texts, truncate=True)),
        )
        self._new = learners(Inputs(workspace, "static", replace(settings, base=base.name)))

    def trained(self, seed: int, steps: int | None = None, **settings: Any) -> WordEmbedder:
        """Without tuning. With 0 steps, the rows are as they start."""
        schedule = self.params.train["static"].schedule
        steps = schedule.steps if steps is None else steps
        learner = self._new(settings, replace(schedule, steps=steps), seed)
        for step in range(1, steps + 1):
            learner.step(step)
        words = learner.embedder()
        assert isinstance(words, WordEmbedder)
        return words

    def joined(self, words: WordEmbedder, shares: Sequence[float | None]) -> list[Prompted]:
        """What `hybrid` gives at each share. No text is encoded again for another share."""
        half, trial = _remembered(words.half), read_trial(self.workspace.prepared, "tune")

        def at(share: float | None) -> Prompted:
            join = join_models(words, self.base, share, self.pairs, trial).join
            return Prompted(
                lambda texts: join(self.unadapted.passages(texts), half(texts)),
                lambda texts: join(self.unadapted.queries(texts), half(texts)),
            )

        return list(map(at, shares))


def _remembered(encode: Encode) -> Encode:
    once = cache(encode)
    return lambda texts: once(tuple(texts))
