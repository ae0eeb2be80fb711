"""torch's GRU recurrence over packed sentences, with its backward pass written out for the CPU.

Autograd would make a small product for the recurrent weights' gradient at every step; here one
large product serves all steps. Taking the input terms ready-made lets a word be projected once
however often it occurs.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

_POSITIONS = 128  # the large product is padded to a multiple of this, so that few shapes occur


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
        gates = inputs + bias  # r, z, and the recurrent term of n
        gates[:, 2 * size :] = bias[2 * size :]
        proposed = inputs[:, 2 * size :].clone(memory_format=torch.contiguous_format)
        states, across = torch.empty_like(proposed), weight.T.contiguous()
        h, before = start, []
        # Slicing inside the loop would cost as much as a short step's arithmetic.
        views = gates, gates[:, : 2 * size], *gates.chunk(3, dim=1), proposed, states
        parts = (torch.split(view, rows_at) for view in views)
        for rows, g, both, r, z, recurrent, n, state in zip(rows_at, *parts, strict=True):
            before.append(h := h[:rows])
            g.addmm_(h, across)
            both.sigmoid_()
            h = torch.lerp(n.addcmul_(r, recurrent).tanh_(), h, z, out=state)
        ctx.rows_at = rows_at
        before.append(start.new_zeros(-len(inputs) % _POSITIONS, size))
        ctx.save_for_backward(weight, gates, proposed, torch.cat(before))
        return states

    @staticmethod
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        weight, gates, n, before = ctx.saved_tensors
        r, z, recurrent = gates.chunk(3, dim=1)
        # Each gate's gradient is the state's times a factor that is known for all steps at once.
        aten = torch.ops.aten
        through_n = aten.tanh_backward(1 - z, n)
        padded = gates.new_empty(len(before), gates.shape[1])
        by_gate = padded[: len(gates)]
        padded[len(gates) :] = 0
        of_r, of_z, of_recurrent = by_gate.chunk(3, dim=1)
        aten.sigmoid_backward(through_n * recurrent, r, grad_input=of_r)
        aten.sigmoid_backward(before[: len(n)] - n, z, grad_input=of_z)
        torch.mul(through_n, r, out=of_recurrent)

        of_state = incoming.clone(memory_format=torch.contiguous_format)
        of_start = of_state.new_zeros(ctx.rows_at[0], of_state.shape[1])
        views = of_state, of_state[:, None], by_gate, by_gate.view(len(n), 3, -1), z
        steps, spread, factors, apart, kept = (torch.split(view, ctx.rows_at) for view in views)
        for t in reversed(range(len(steps))):
            apart[t].mul_(spread[t])
            earlier = steps[t - 1][: ctx.rows_at[t]] if t else of_start
            earlier.addcmul_(steps[t], kept[t]).addmm_(factors[t], weight)

        of_weight, of_bias = padded.T @ before, by_gate.sum(dim=0)
        torch.mul(of_state, through_n, out=of_recurrent)  # n's input term is not gated by r
        return by_gate, of_start, of_weight, of_bias, None
