"""`hybrid`: the transformer's unit vector and, beside it, the static rows of the same tokens.

It is built from stock sentence-transformers modules, so that it exports like the other two. Those
cannot normalise the second half on its own. Dividing its sum by √tokens and scaling it for a
typical sentence scores the same on the development sets.
"""

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.sentence_transformer.modules.tokenizer import WhitespaceTokenizer

from outlinevec.corpus.pairs import Pairs
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.models.static import StaticEmbedder, counts_of
from outlinevec.models.transformer import TransformerEmbedder

_TYPICAL_SENTENCES = 2000


def join_models(
    static: Embedder, transformer: Embedder, static_share: float, pairs: Pairs
) -> TransformerEmbedder:
    """`static_share` is the static half's part of a typical cosine."""
    if not (
        isinstance(static, StaticEmbedder)
        and isinstance(transformer, TransformerEmbedder)
        and static.dimension == transformer.dimension
        and (tokens := transformer.network.tokenizer.get_vocab()).items()
        <= static.tokenizer.get_vocab().items()
    ):
        raise OutlinevecError(
            "hybrid needs static and transformer to share their tokens and width; give both the "
            "same `base` in params.yaml, or write `join: {}`"
        )
    # The corpus's own terms are read as their pieces, whose rows were trained along with them.
    table = static.table[: len(tokens)]
    sentences = np.unique(pairs.select("train", {"title": 1, "link": 1, "window": 1}).sentences)
    sample = [pairs.texts[n] for n in sentences[:: 1 + len(sentences) // _TYPICAL_SENTENCES]]
    ids = transformer.network.tokenizer(sample, truncation=True)["input_ids"]
    lengths = np.linalg.norm(counts_of(ids, len(table)) @ table, axis=1)
    typical = np.median(lengths / np.sqrt([len(row) for row in ids]))
    table = (table * np.sqrt(static_share / (1 - static_share)) / typical).astype(np.float32)

    network = SentenceTransformer(
        modules=[
            *transformer.network,
            modules.Normalize(module_output_name="contextual"),
            # It looks up the transformer's token ids; its own tokenizer is never asked.
            modules.WordEmbeddings(WhitespaceTokenizer([], []), torch.from_numpy(table)),
            # Pooling's `cls` mode takes this feature as it is, which is the one way to concatenate.
            modules.Normalize("contextual", "cls_token_embeddings"),
            modules.Pooling(static.dimension, ("cls", "mean_sqrt_len_tokens")),
            modules.Normalize(),
        ]
    )
    return TransformerEmbedder("hybrid", network, transformer.base)
