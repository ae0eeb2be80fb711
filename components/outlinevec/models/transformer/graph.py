"""Runs a transformer's ONNX graph on texts. It needs neither torch nor transformers."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from outlinevec.models.embedder import Vectors
from outlinevec.telemetry import unreported

with unreported:
    import onnxruntime

NOTES = "outlinevec"  # the key in a graph's metadata
TOKENIZER = "tokenizer.json"
INPUTS = ("input_ids", "attention_mask", "token_type_ids", "prompt_length")
_TOKENS_AT_ONCE = 256  # a core is fastest while its batch fits its own cache
_TEXTS_AT_ONCE = 4096

Text = str | tuple[str, str]  # a cross-encoder reads pairs


@dataclass(frozen=True)
class Notes:
    """What a graph says of how to feed it."""

    max_tokens: int
    pad_id: int
    query_prompt: str
    passage_prompt: str
    prompt_lengths: dict[str, int]  # in tokens, for a pooling that leaves the prompt out
    int8: bool = False


class Graph:
    def __init__(self, model: Path | bytes, tokenizer: Tokenizer) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads = thread_count()
        options.log_severity_level = 4  # it raises its errors too
        options.enable_cpu_mem_arena = False  # which would keep the longest text's memory
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            with unreported:
                session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise ValueError(str(error)) from error
        self._session = session
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.notes = Notes(**json.loads(self._session.get_modelmeta().custom_metadata_map[NOTES]))
        tokenizer.no_padding()
        side = (tokenizer.truncation or {}).get("direction", "right")
        tokenizer.enable_truncation(self.notes.max_tokens, direction=side)
        self._tokenizer = tokenizer

    @classmethod
    def at(cls, path: Path) -> "Graph":
        return cls(path, Tokenizer.from_buffer(path.with_name(TOKENIZER).read_bytes()))

    def count(self, text: str) -> int:
        """Its tokens, with the special ones and those that `run` would cut."""
        return len(self._uncut.encode(text))

    @cached_property
    def _uncut(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self._tokenizer.to_str())
        tokenizer.no_truncation()
        return tokenizer

    def run(self, texts: Sequence[Text], prompt: str = "") -> Vectors:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return np.concatenate([self._part(texts[n : n + _TEXTS_AT_ONCE], prompt) for n in starts])

    def _part(self, texts: Sequence[Text], prompt: str) -> Vectors:
        prompted = [prompt + text if isinstance(text, str) else text for text in texts]
        tokens = self._tokenizer.encode_batch_fast(prompted)
        order = sorted(range(len(texts)), key=lambda place: -len(tokens[place]))
        batches = list(self._batches([tokens[place] for place in order]))
        if len(batches) == 1:
            rows = [self._through(batches[0], prompt)]
        else:  # a batch for each core is faster than all cores on each batch
            with ThreadPoolExecutor(self._threads) as pool:
                rows = list(pool.map(lambda batch: self._through(batch, prompt), batches))
        return np.concatenate(rows)[np.argsort(order)]

    def _batches(self, longest_first: list[Encoding]) -> Iterator[list[Encoding]]:
        """int8 scales its numbers by the largest in the batch, so there each text goes alone."""
        start, most = 0, 0 if self.notes.int8 else _TOKENS_AT_ONCE
        while start < len(longest_first):
            size = max(1, most // max(1, len(longest_first[start])))
            yield longest_first[start : start + size]
            start += size

    def _through(self, batch: list[Encoding], prompt: str) -> Vectors:
        ids, mask, types = np.zeros((3, len(batch), max(1, len(batch[0]))), np.int64)
        ids[:] = self.notes.pad_id
        for row, text in enumerate(batch):
            ids[row, : len(text)], types[row, : len(text)] = text.ids, text.type_ids
            mask[row, : len(text)] = 1
        skipped = np.array(self.notes.prompt_lengths.get(prompt, 0), np.int64)
        given = dict(zip(INPUTS, (ids, mask, types, skipped), strict=True))
        rows: Vectors = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return rows


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS, which torch obeys too."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
