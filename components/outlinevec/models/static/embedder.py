"""`static`: a text's vector is the direction of the sum of its tokens' rows. It needs no torch.

The folder is also a sentence-transformers model.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer, ByteLevel

from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.storage import write_json

_HAS_SCIPY = find_spec("scipy") is not None  # outlinevec-skinny does without its 150 MB
_WEIGHTS, _TABLE, _TOKENIZER = "model.safetensors", "embedding.weight", "tokenizer.json"
_MODULES = [
    {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]


class StaticEmbedder(Embedder):
    key = "static"
    batch_size = 50_000

    def __init__(self, tokenizer: Tokenizer, table: Vectors, base: str) -> None:
        self.tokenizer, self.table, self.base = tokenizer, table, base
        self.dimension = table.shape[1]

    def _encode(self, texts: list[str]) -> Vectors:
        if not _HAS_SCIPY:
            return unit(np.stack(list(map(self._sum, texts))))
        most = self.batch_size
        parts = (texts[start : start + most] for start in range(0, len(texts), most))
        return np.concatenate([unit(token_counts(self.tokenizer, p) @ self.table) for p in parts])

    def _sum(self, text: str) -> Vectors:
        ids = np.array(self.tokenizer.encode(text, add_special_tokens=False).ids, np.int64)
        rows, counts = np.unique(ids, return_counts=True)
        return counts.astype(np.float32) @ self.table[rows]

    def _write(self, folder: Path) -> Mapping[str, object]:
        (folder / _WEIGHTS).write_bytes(safetensors.numpy.save({_TABLE: self.table}))
        self.tokenizer.save(str(folder / _TOKENIZER), pretty=False)
        write_json(folder / "modules.json", _MODULES)
        return {"base": self.base, "lists_words": self.lists_words}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes())
        table = safetensors.numpy.load_file(folder / _WEIGHTS)[_TABLE]
        model = cls(tokenizer, table, header["base"])
        # Releases ef76ae5 and 6cce996 put the corpus's words after the base's tokens.
        model.lists_words = header.get("lists_words", True)
        return model


def token_counts(tokenizer: Tokenizer, texts: Sequence[str]) -> Any:
    """A sparse (texts, tokens) matrix."""
    # Tokenising is most of the cost of encoding, so each distinct word is tokenised once.
    if texts and _reads_words_apart(tokenizer):
        words, sizes = " ".join(texts).split(" "), [text.count(" ") + 1 for text in texts]
    elif texts and _joins_spaces_to_words(tokenizer):
        rows = list(map(_with_their_spaces, texts))
        words, sizes = list(chain.from_iterable(rows)), list(map(len, rows))
    else:
        return _tokenised(tokenizer, texts)
    places: defaultdict[str, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(places.__getitem__, words), np.int32, len(words))
    ends = np.cumsum([0, *sizes], dtype=np.int32)
    of_word = _tokenised(tokenizer, list(places))[columns]
    shape = len(texts), of_word.shape[1]
    return type(of_word)((of_word.data, of_word.indices, of_word.indptr[ends]), shape=shape)


def _reads_words_apart(tokenizer: Tokenizer) -> bool:
    """Whether nothing that the tokenizer does reaches across a space."""
    return (
        isinstance(tokenizer.pre_tokenizer, BertPreTokenizer)
        and isinstance(tokenizer.normalizer, BertNormalizer)
        and not any(" " in token.content for token in tokenizer.get_added_tokens_decoder().values())
    )


def _joins_spaces_to_words(tokenizer: Tokenizer) -> bool:
    """Whether a single space always begins a token, as in GPT-2's and RoBERTa's."""
    splitter, added = tokenizer.pre_tokenizer, tokenizer.get_added_tokens_decoder().values()
    return (
        isinstance(splitter, ByteLevel)
        and splitter.use_regex
        and not splitter.add_prefix_space
        and tokenizer.normalizer is None
        and not any(token.rstrip or " " in token.content for token in added)
    )


def _with_their_spaces(text: str) -> list[str]:
    """A text with any other white space stays whole, since a run of it is one token."""
    plain = text.isprintable() and "  " not in text
    return text.replace(" ", "\n ").split("\n") if plain else [text]


def _tokenised(tokenizer: Tokenizer, texts: Sequence[str]) -> Any:
    encoded = tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
    return counts_of([item.ids for item in encoded], tokenizer.get_vocab_size())


def counts_of(rows: Sequence[Sequence[int]], width: int) -> Any:
    """A sparse matrix that counts each row's numbers."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(chain.from_iterable(rows), np.int32, ends[-1])
    return csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))
