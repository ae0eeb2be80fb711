"""`hybrid`: a transformer's unit vector and, beside it, the static direction of the same tokens.

It is built from stock sentence-transformers modules, so that it exports like the other two.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.sentence_transformer.modules.tokenizer import WhitespaceTokenizer
from tokenizers import Tokenizer
from torch import nn

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Section
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.models.hybrid.shares import choose_share, odds
from outlinevec.models.spread import sample_texts, spread
from outlinevec.models.static.embedder import StaticEmbedder, counts_of
from outlinevec.models.transformer.embedder import TransformerEmbedder

_GATE = 0.1  # where a sigmoid is still a straight line, and float32 still fine enough
_EMPTY = 0.01  # the length that a text with no known token counts as, of a typical one


def join_models(
    static: Embedder,
    transformer: Embedder,
    static_share: float | None,
    pairs: Pairs,
    sections: Sequence[Section] = (),
) -> TransformerEmbedder:
    """`static_share` is the static half's part of the spread of the joined cosines.

    Without one, it is chosen on the development `sections`.
    """
    if not (
        isinstance(static, StaticEmbedder)
        and isinstance(transformer, TransformerEmbedder)
        and (tokens := transformer.network.tokenizer.get_vocab()).items()
        <= static.tokenizer.get_vocab().items()
    ):
        raise OutlinevecError(
            "hybrid needs static and transformer to share their tokens; give both the same `base` "
            "in params.yaml, or write `join: {}`"
        )
    table, source = static.table[: len(tokens)], transformer.network
    tokenizer = Tokenizer.from_str(source.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    half = StaticEmbedder(tokenizer, table, static.base)
    ratio = spread(transformer, pairs) / spread(half, pairs)
    if static_share is None:
        static_share = choose_share((transformer, half), ratio, sections, pairs.curated_share())
    weight = np.sqrt(odds(static_share) * ratio)

    ids = source.tokenizer(sample_texts(pairs)[0], truncation=True)["input_ids"]
    sums = counts_of(ids, len(table)) @ table / np.sqrt([[len(row)] for row in ids])
    sums = sums[sums.any(axis=1)]
    table = np.asarray(table / np.median(np.abs(sums).sum(axis=1)), np.float32)
    l2_per_l1 = np.median(np.linalg.norm(sums, axis=1) / np.abs(sums).sum(axis=1))

    network = SentenceTransformer(
        modules=[
            *source,
            *_truncated(source),
            *_side_by_side(table),
            *_balanced(transformer.dimension, static.dimension, float(weight / l2_per_l1)),
            modules.Normalize(),
        ],
        prompts={name: prompt or "" for name, prompt in source.prompts.items()},
        default_prompt_name=source.default_prompt_name,
        device=str(source.device),
    )
    return TransformerEmbedder("hybrid", network, transformer.base, transformer.frozen)


def _truncated(network: SentenceTransformer) -> list[Any]:
    """`truncate_dim` as a module, since as a setting it would cut the joined vector instead."""
    kept = network.get_embedding_dimension()
    with network.truncate_embeddings(None):
        width = network.get_embedding_dimension()
    if not (kept and width and kept < width):
        return []
    return [_dense(torch.eye(kept, width), torch.zeros(kept), nn.Identity())]


def _side_by_side(table: Vectors) -> list[Any]:
    """[u, s]: the transformer's unit vector, and the sum of the tokens' rows over √tokens."""
    return [
        modules.Normalize(module_output_name="contextual"),
        # It looks up the transformer's token ids; its own tokenizer is never asked.
        modules.WordEmbeddings(WhitespaceTokenizer([], []), torch.from_numpy(table)),
        # Pooling's `cls` mode takes this feature as it is, which is the one way to concatenate.
        modules.Normalize("contextual", "cls_token_embeddings"),
        modules.Pooling(table.shape[1], ("cls", "mean_sqrt_len_tokens"), include_prompt=False),
    ]


def _balanced(m: int, n: int, weight: float) -> list[Any]:
    """From [u, s] to [u·|s|₁, weight·s], so that the halves keep their ratio in every text.

    No stock module normalises half a vector, and without that, long and rare-worded texts come out
    nearest to every query. Scaling u up instead is the same direction. Over hundreds of
    dimensions, the L1 norm is the L2 norm times a constant, to within 2%.
    """
    u, s = torch.split(torch.eye(m + n), [m, n])
    lifted = torch.cat([torch.ones(m), torch.zeros(2 * n)])
    split = _dense(torch.cat([u, s, -s]), lifted, nn.ReLU())  # [u + 1, s⁺, s⁻]

    u, plus, minus = torch.split(torch.eye(m + 2 * n), [m, n, n])
    length = _GATE * (plus + minus).sum(dim=0).expand(m, -1)
    gated = _dense(  # [u·σ(gate·|s|₁), u/2, s/2]
        torch.cat([u, u, plus - minus, length, torch.zeros(m + n, m + 2 * n)]),
        torch.cat(
            [
                -torch.ones(2 * m),
                torch.zeros(n),
                torch.full([m], _GATE * _EMPTY),
                torch.zeros(m + n),
            ]
        ),
        nn.GLU(),
    )

    product, half_u, half_s = torch.split(torch.eye(2 * m + n), [m, m, n])
    rows = torch.cat([(product - half_u) * 4 / _GATE, 2 * weight * half_s])  # σ(x) - ½ ≈ x/4
    return [split, gated, _dense(rows, torch.zeros(m + n), nn.Identity())]


def _dense(weights: torch.Tensor, bias: torch.Tensor, activation: nn.Module) -> Any:
    outputs, inputs = weights.shape
    return modules.Dense(inputs, outputs, True, activation, weights, bias)
