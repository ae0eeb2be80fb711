"""Cross entropy with soft labels, which never holds all the logits at once.

A token's loss is the log-sum-exp of its logits less the weighted logits of its labels. Each chunk's
gradient is taken while its logits are at hand, so they are neither kept nor computed twice.
"""

from typing import Any

import torch
from torch import Tensor, nn

from outlinevec.models.recurrent.layers import Mixed
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.recurrent.targets import Target

LOGITS_AT_ONCE = 6 << 20


class Softmax(Mixed):
    def __init__(self, shape: Architecture, classes: int) -> None:
        super().__init__()
        self.weight = nn.Embedding(classes, shape.hidden_size)
        self.bias = nn.Embedding(classes, 1)
        nn.init.normal_(self.weight.weight, std=0.02)
        nn.init.zeros_(self.bias.weight)

    def forward(self, states: Tensor, target: Target) -> tuple[Tensor, Tensor]:
        """The tokens' losses summed by their shares, and, with no gradient, each token's own."""
        if target.candidates is None:
            weight, bias = self.weight.weight, self.bias.weight[:, 0]
        else:
            weight = self.weight(target.candidates)
            bias = self.bias(target.candidates)[:, 0] + target.correction
        dtype = self.product_dtype or states.dtype
        both: tuple[Tensor, Tensor] = _CrossEntropy.apply(  # type: ignore[no-untyped-call]
            states, weight, bias, target, dtype, torch.is_grad_enabled()
        )
        return both


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor,
        target: Target,
        dtype: torch.dtype,
        learning: bool,
    ) -> tuple[Tensor, Tensor]:
        shares, low = target.shares, weight.to(dtype)
        losses, of_states = states.new_empty(len(states)), torch.empty_like(states)
        if learning:
            of_weight, of_bias = torch.zeros_like(weight), torch.zeros_like(bias)
        chunks = -(-len(states) * len(weight) // LOGITS_AT_ONCE)
        parts = (t.chunk(chunks) for t in (states, shares, losses, of_states))
        for h, share, loss, of_h in zip(*parts, strict=True):
            logits = torch.addmm(bias.to(dtype), h.to(dtype), low.T)
            p = logits.softmax(dim=1)
            # The log-sum-exp is any class's logit less its log-probability.
            torch.sub(logits.amax(dim=1).to(h.dtype), p.amax(dim=1).to(h.dtype).log(), out=loss)
            if learning:
                # The shares are applied to the narrow side of each product.
                torch.mul(p @ low, share[:, None], out=of_h)
                of_bias += share.to(dtype) @ p
                scaled = (h * share[:, None]).to(dtype)
                if dtype == weight.dtype:
                    of_weight.addmm_(p.T, scaled)
                else:
                    of_weight += p.T @ scaled

        tokens, classes, weights = target.labels
        h, w = states.index_select(0, tokens), weight.index_select(0, classes)
        logit = (h * w).sum(dim=1) + bias.index_select(0, classes)
        losses.index_add_(0, tokens, -weights * logit)
        if learning:
            pull = -weights * shares.index_select(0, tokens)
            of_states.index_add_(0, tokens, w.mul_(pull[:, None]))
            of_weight.index_add_(0, classes, h.mul_(pull[:, None]))
            ctx.save_for_backward(of_states, of_weight, of_bias.index_add_(0, classes, pull))
        ctx.mark_non_differentiable(losses)
        return losses @ shares.to(losses.dtype), losses

    @staticmethod
    def backward(ctx: Any, incoming: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient.mul_(incoming) for gradient in ctx.saved_tensors), None, None, None
