"""Replays a step's forward and backward passes as a CUDA graph, one for each shape of batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from outlinevec.models.recurrent.inputs import each_tensor

Batch = TypeVar("Batch")

_MOST_GRAPHS = 32
_WARM_UP_PASSES = 2


def tensors_of(batch: object) -> list[Tensor]:
    found: list[Tensor] = []
    each_tensor(batch, found.append)
    return found


def shape_of(batch: object) -> tuple[torch.Size, ...]:
    return tuple(tensor.shape for tensor in tensors_of(batch))


@dataclass(frozen=True)
class _Captured:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor


class Graphs(Generic[Batch]):
    """Called with a batch on the GPU, leaves its gradients in the parameters and gives its loss.

    The gradients' own tensors are part of every graph, so they must not be set to None.
    """

    def __init__(
        self, parameters: Sequence[nn.Parameter], objective: Callable[[Batch], Tensor]
    ) -> None:
        self._parameters, self._objective = parameters, objective
        self._gradients = [torch.zeros_like(parameter) for parameter in parameters]
        for parameter, gradient in zip(parameters, self._gradients, strict=True):
            parameter.grad = gradient
        self._captured: dict[tuple[torch.Size, ...], _Captured] = {}
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]

    def __call__(self, batch: Batch) -> Tensor:
        if (shape := shape_of(batch)) not in self._captured:
            if len(self._captured) == _MOST_GRAPHS:
                return self._passes(batch)
            self._captured[shape] = self._capture(batch)
        captured = self._captured[shape]
        for held, new in zip(captured.inputs, tensors_of(batch), strict=True):
            held.copy_(new)
        captured.graph.replay()
        return captured.loss.clone()

    def _passes(self, batch: Batch) -> Tensor:
        loss = self._objective(batch)
        found = torch.autograd.grad(loss, self._parameters)
        for gradient, new in zip(self._gradients, found, strict=True):
            gradient.copy_(new)
        return loss.detach()

    def _capture(self, batch: Batch) -> _Captured:
        held = each_tensor(batch, Tensor.clone)
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP_PASSES):
                self._passes(held)
        torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        # The prefetching thread may pin memory meanwhile, which a global capture would forbid.
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            loss = self._passes(held)
        return _Captured(graph, tensors_of(held), loss)
