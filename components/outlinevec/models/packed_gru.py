"""torch's GRU recurrence over packed sentences, with its backward pass written out for the CPU.

Autograd would make a small product for the recurrent weights' gradient at every step; here one
large product serves all steps. Taking the input terms ready-made lets a word be projected once
however often it occurs.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def packed_gru(
    inputs: Tensor, start: Tensor, weight: Tensor, bias: Tensor, rows_at: Sequence[int]
) -> Tensor:
    """The state at each position. `inputs` is W·x + b: (positions, 3 × hidden), for r, z, n."""
    states: Tensor = _Recurrence.apply(inputs, start, weight, bias, rows_at)  # type: ignore[no-untyped-call]
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, start: Tensor, weight: Tensor, bias: Tensor, rows_at: list[int]
    ) -> Tensor:
        size = start.shape[1]
        gates = torch.empty_like(inputs)  # r, z, and the recurrent term of n
        proposed, states = (inputs.new_empty(len(inputs), size) for _ in range(2))
        across = weight.T.contiguous()
        h, before = start, []
        parts = (torch.split(t, rows_at) for t in (inputs, gates, proposed, states))
        for x, g, n, state in zip(*parts, strict=True):
            before.append(h := h[: len(x)])
            torch.addmm(bias, h, across, out=g)
            g[:, : 2 * size].add_(x[:, : 2 * size]).sigmoid_()
            r, z, recurrent = g.chunk(3, dim=1)
            torch.addcmul(x[:, 2 * size :], r, recurrent, out=n).tanh_()
            h = torch.lerp(n, h, z, out=state)
        ctx.rows_at = rows_at
        ctx.save_for_backward(weight, gates, proposed, torch.cat(before))
        return states

    @staticmethod
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        weight, gates, n, before = ctx.saved_tensors
        r, z, recurrent = gates.chunk(3, dim=1)
        # Each gate's gradient is the state's times a factor that is known for all steps at once.
        aten = torch.ops.aten
        through_n = aten.tanh_backward(1 - z, n)
        by_gate = torch.empty_like(gates)
        of_r, of_z, of_recurrent = by_gate.chunk(3, dim=1)
        aten.sigmoid_backward(through_n * recurrent, r, grad_input=of_r)
        aten.sigmoid_backward(before - n, z, grad_input=of_z)
        torch.mul(through_n, r, out=of_recurrent)

        of_state = incoming.clone(memory_format=torch.contiguous_format)
        of_start = of_state.new_zeros(ctx.rows_at[0], of_state.shape[1])
        steps, factors, kept = (torch.split(t, ctx.rows_at) for t in (of_state, by_gate, z))
        for t in reversed(range(len(steps))):
            torch.unflatten(factors[t], 1, (3, -1)).mul_(steps[t][:, None])
            earlier = steps[t - 1][: len(steps[t])] if t else of_start
            earlier.addcmul_(steps[t], kept[t]).addmm_(factors[t], weight)

        of_weight, of_bias = by_gate.T @ before, by_gate.sum(dim=0)
        torch.mul(of_state, through_n, out=of_recurrent)  # n's input term is not gated by r
        return by_gate, of_start, of_weight, of_bias, None
