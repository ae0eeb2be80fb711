"""Where `static` starts: a base model's vector for each of its tokens."""

import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from outlinevec.errors import OutlinevecError
from outlinevec.models.base_cache import Files, made_once
from outlinevec.models.bases import BaseModel
from outlinevec.models.embedder import Vectors
from outlinevec.progress import Counter

log = logging.getLogger(__name__)

_TOKENS_AT_ONCE = 512


def distil(base: BaseModel, spare: Path | None) -> tuple[Tokenizer, Vectors]:
    """The base's tokenizer and a row per token: centred, half whitened, of mean length 1.

    The slow part is stored in the user's cache, or under `spare` if that cannot be written.
    """
    name, own = f"distilled-{base.revision}", spare / base.revision if spare else None
    tokenizer, rows = made_once(name, lambda: _token_outputs(base), _read, own)
    rows -= rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    rows = rows @ ((axes * variances.clip(min=0.3 * np.median(variances)) ** -0.25) @ axes.T)
    rows /= np.linalg.norm(rows, axis=1).mean()
    return tokenizer, rows.astype(np.float32)


def _read(files: Files) -> tuple[Tokenizer, Vectors]:
    return Tokenizer.from_buffer(files["tokenizer.json"]), np.load(io.BytesIO(files["outputs.npy"]))


@torch.inference_mode()
def _token_outputs(base: BaseModel) -> Files:
    """The mean state of each token, read as a text of its own."""
    from outlinevec.models.transformer.embedder import bulk_dtype, open_base

    log.info("computing a starting vector for each token with %s", base.name)
    network = open_base(base).eval()
    encoder: Any = getattr(network[0], "auto_model", None)
    if encoder is None:
        raise OutlinevecError(
            f"the base model {base.name} holds no transformer; name one that does"
        )
    tokenizer = Tokenizer.from_str(network.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    framed = tokenizer.encode("a")
    own = [place for place, text in enumerate(framed.sequence_ids) if text is not None]
    before, after = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
    ids = torch.tensor([[*before, token, *after] for token in range(tokenizer.get_vocab_size())])
    rows, progress = [], Counter("tokens distilled", len(ids))
    encoder.to(bulk_dtype(network.device))
    for part in torch.split(ids.to(network.device), _TOKENS_AT_ONCE):
        rows.append(encoder(input_ids=part).last_hidden_state.float().mean(dim=1).cpu())
        progress.add(len(part))
    np.save(outputs := io.BytesIO(), torch.cat(rows).numpy())
    return {"tokenizer.json": tokenizer.to_str().encode(), "outputs.npy": outputs.getvalue()}
