"""Where `static` starts: a base model's vector for each token, and the corpus's own terms."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import eye_array
from tokenizers import Tokenizer

from outlinevec.models.bases import BaseModel
from outlinevec.models.embedder import Vectors
from outlinevec.models.static import token_counts
from outlinevec.storage import replacing, write_text

log = logging.getLogger(__name__)

_LONGEST_TERM = 24


def distil(base: BaseModel, cache: Path | None) -> tuple[Tokenizer, Vectors]:
    """The base's tokenizer and a row per token: centred, half whitened, of mean length 1."""
    folder = cache / base.revision if cache else None
    if folder and folder.exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        rows = np.load(folder / "outputs.npy")
    else:
        tokenizer, rows = _token_outputs(base)
        if folder:
            with replacing(folder) as draft:
                write_text(draft / "tokenizer.json", tokenizer.to_str())
                np.save(draft / "outputs.npy", rows)
    rows -= rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    rows = rows @ ((axes * variances.clip(min=0.3 * np.median(variances)) ** -0.25) @ axes.T)
    rows /= np.linalg.norm(rows, axis=1).mean()
    return tokenizer, rows.astype(np.float32)


@torch.inference_mode()
def _token_outputs(base: BaseModel) -> tuple[Tokenizer, Vectors]:
    """The mean state of each token, read as a text of its own."""
    from outlinevec.models.transformer import open_network

    log.info("distilling token vectors from %s", base.name)
    network = open_network(base.folder).eval()
    tokenizer = Tokenizer.from_str(network.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    framed = tokenizer.encode("a")
    own = [place for place, text in enumerate(framed.sequence_ids) if text is not None]
    before, after = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
    ids = torch.tensor([[*before, token, *after] for token in range(tokenizer.get_vocab_size())])
    encoder: Any = network[0].auto_model
    parts = torch.split(ids.to(network.device), 512)
    states = (encoder(input_ids=part).last_hidden_state for part in parts)
    return tokenizer, torch.cat([state.mean(dim=1).cpu() for state in states]).numpy()


def add_terms(tokenizer: Tokenizer, terms: Iterable[str]) -> tuple[Tokenizer, Any]:
    """Make each term one token. The matrix maps each token to itself and its former pieces.

    A term's vector is then its pieces' plus a row of its own, so what training teaches the term
    also reaches the rare words that share its pieces. Only WordPiece can take whole words so.
    """
    spec = json.loads(tokenizer.to_str())
    size = tokenizer.get_vocab_size()
    new = []
    if spec["model"]["type"] == "WordPiece" and len(known := spec["model"]["vocab"]) == size:
        plain = (t for t in terms if t.isascii() and t[0].isalpha() and len(t) <= _LONGEST_TERM)
        new = sorted(term for term in plain if term not in known)
        known.update({term: place for place, term in enumerate(new, start=size)})
    pieces = token_counts(tokenizer, [""] * size + new)
    pieces.resize(size + len(new), size + len(new))
    extended = Tokenizer.from_str(json.dumps(spec))
    return extended, pieces + eye_array(size + len(new), dtype=np.float32, format="csr")
