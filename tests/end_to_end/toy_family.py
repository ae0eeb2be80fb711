"""A family for the tests: a text's vector is the mean of its bytes' rows."""

from dataclasses import dataclass

import numpy as np

from outlinevec.bounds import Count
from outlinevec.models.embedder import Embedder
from outlinevec.models.families import Family


@dataclass(frozen=True)
class ToySettings:
    width: Count = 4


class ToyEmbedder(Embedder):
    key = "toy"

    def __init__(self, rows):
        self.rows, self.dimension = rows, rows.shape[1]

    def _encode(self, texts):
        return np.stack([self.rows[list(f" {text}".encode())].mean(axis=0) for text in texts])

    def _write(self, folder):
        np.save(folder / "rows.npy", self.rows)
        return {}

    @classmethod
    def read(cls, folder, header):
        return cls(np.load(folder / "rows.npy"))


class ToyLearner:
    key, optimizer = "toy", None

    def __init__(self, settings, schedule, seed):
        import torch

        torch.manual_seed(seed)
        self.module = torch.nn.Embedding(256, settings.width).requires_grad_(False)

    def step(self, step):
        return self.module.weight.mul_(0.9).square().mean()

    def dev_loss(self):
        return float(self.module.weight.square().mean())

    def embedder(self):
        return ToyEmbedder(self.module.weight.numpy())


TOY = Family(
    key="toy",
    load=ToyEmbedder.read,
    requirements=(),
    limit="It knows only bytes.",
    settings=ToySettings,
    learners=lambda inputs: ToyLearner,
)
