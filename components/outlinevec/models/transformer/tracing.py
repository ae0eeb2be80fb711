"""Turns sentence-transformers modules into an ONNX graph, and checks it against them."""

import hashlib
import io
import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.external_data_helper import set_external_data
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer
from torch import Tensor, nn

from outlinevec.models.bases import Prompts
from outlinevec.models.transformer.graph import INPUTS, NOTES, Graph, Notes, Text

TOLERANCE = 1e-4
"""The most that a number may differ from torch's, as a share of the vector's length."""

_TRACED = ("The loader steals browser cookies.", "It hides.")
_PROBES = (
    "Install the UPDATE.",
    "  It waits.\t\n",
    "",
    "Привет 世界 🙂",
    "It wrote to a file, and it ran that. " * 16,
)
_SMALLEST_SHARED = 1024  # bytes; ONNX Runtime wants shapes and the like inside the graph


class Untraceable(ValueError):
    """The model has no faithful ONNX form."""


class _Chain(nn.Module):
    """With the prompt's length as a tensor, since a trace would keep one int for ever."""

    def __init__(
        self, parts: Sequence[Any], output: str, width: int | None, prompted: bool, paired: bool
    ) -> None:
        super().__init__()
        self.parts, self.output, self.width = nn.ModuleList(parts), output, width
        self.prompted, self.paired = prompted, paired

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor, prompt_length: Tensor) -> Any:
        features = {"input_ids": ids, **({"token_type_ids": types} if self.paired else {})}
        after_prompt = mask * (mask.cumsum(dim=1) > prompt_length)
        for part in self.parts:
            skips = self.prompted and not getattr(part, "include_prompt", True)
            features = part({**features, "attention_mask": after_prompt if skips else mask})
        return features[self.output][:, : self.width] if self.width else features[self.output]


def trace(
    network: Any,
    parts: Sequence[Any] | None,
    prompts: Prompts,
    output: str = "sentence_embedding",
    earlier: bytes | None = None,
) -> tuple[bytes, Graph]:
    """`parts` are the first of `network`'s modules, or None for all that its `encode` does.

    With `output` "scores", they read pairs. An `earlier` trace is only checked.
    """
    try:
        model = earlier or _exported(network, parts, prompts, output)
        graph = Graph(model, Tokenizer.from_str(network.tokenizer.backend_tokenizer.to_str()))
        worst = max(
            _difference(network, parts, graph, prompt, output)
            for prompt in {prompts.query, prompts.passage}
        )
    except Exception as error:  # the exporter raises whatever the model's own code does
        raise Untraceable(str(error).strip().partition("\n")[0][:200]) from error
    if not worst <= TOLERANCE:
        raise Untraceable(f"its vectors differ from torch's by {worst:.1g}")
    return model, graph


def _texts(texts: Sequence[str], output: str) -> list[Text]:
    return [("what was stolen?", text) if output == "scores" else text for text in texts]


def _exported(network: Any, parts: Sequence[Any] | None, prompts: Prompts, output: str) -> bytes:
    given = batch_to_device(network.preprocess(_texts(_TRACED, output)), network.device)
    ids, named = given["input_ids"], filter(None, (prompts.query, prompts.passage))
    lengths = {p: int(network.preprocess(["a"], prompt=p).get("prompt_length", 0)) for p in named}
    paired = output == "scores" and "token_type_ids" in given
    modules, width = (list(network), network.truncate_dim) if parts is None else (parts, None)
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of what a trace may get wrong, which `trace` checks
        torch.onnx.export(
            _Chain(modules, output, width, bool(lengths), paired).eval(),
            (ids, given["attention_mask"], given.get(INPUTS[2], 0 * ids), ids.new_tensor(1)),
            stream,  # type: ignore[arg-type]
            input_names=list(INPUTS),
            output_names=[output],
            dynamic_axes={
                output: {0: "texts"},
                **{n: {0: "texts", 1: "tokens"} for n in INPUTS[:3]},
            },
            opset_version=17,
            do_constant_folding=False,  # which would transpose the weights that `write` shares
            dynamo=False,  # several times as fast, and it needs no further package
        )
    model = onnx.load_from_string(stream.getvalue())
    pad = network.tokenizer.pad_token_id or 0
    notes = Notes(network.max_seq_length, pad, prompts.query, prompts.passage, lengths)
    onnx.helper.set_model_props(model, {NOTES: json.dumps(asdict(notes))})
    return bytes(model.SerializeToString())


@torch.inference_mode()
def _difference(
    network: Any, parts: Sequence[Any] | None, graph: Graph, prompt: str, output: str
) -> float:
    texts = _texts(_PROBES, output)
    if parts is None:
        wanted = network.encode(texts, prompt=prompt, show_progress_bar=False)
    else:
        features = batch_to_device(network.preprocess(texts, prompt=prompt), network.device)
        for part in parts:
            features = part(features)
        wanted = features[output].cpu().numpy()
    lengths = np.maximum(np.linalg.norm(wanted, axis=1, keepdims=True), 1)
    return float((np.abs(graph.run(texts, prompt) - wanted) / lengths).max())


def write_graph(traced: bytes, path: Path) -> None:
    """The graph reads its weights from the safetensors files beside it, so they are stored once."""
    model, places = onnx.load_from_string(traced), _stored_tensors(path.parent)
    for tensor in model.graph.initializer:
        content = tensor.raw_data
        if len(content) >= _SMALLEST_SHARED and (place := places.get(_digest(content))):
            set_external_data(tensor, *place, len(content))
            tensor.ClearField("raw_data")
    path.write_bytes(model.SerializeToString())


def _stored_tensors(folder: Path) -> dict[bytes, tuple[str, int]]:
    """Each tensor's file and offset, by the hash of its bytes."""
    places = {}
    for file in sorted(folder.rglob("*.safetensors")):
        content = memoryview(file.read_bytes())
        body = 8 + int.from_bytes(content[:8], "little")
        for name, about in json.loads(bytes(content[8:body])).items():
            if name != "__metadata__":
                start, end = (body + offset for offset in about["data_offsets"])
                places[_digest(content[start:end])] = file.relative_to(folder).as_posix(), start
    return places


def _digest(content: bytes | memoryview) -> bytes:
    return hashlib.sha256(content).digest()
