"""A transformer's int8 form: a graph and a tokenizer. Its vectors differ, and so does its name."""

import json
import logging
import shutil
import tempfile
from pathlib import Path

import onnx

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import GRAPH, HEADER, Embedder
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.loading import load_folder
from outlinevec.models.transformer.graph import NOTES, TOKENIZER
from outlinevec.storage import read_json, write_json
from outlinevec.telemetry import unreported

with unreported:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic


def write_int8(model: Embedder, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(model, HybridEmbedder):
            write_int8(model.contextual, half := Path(scratch, "half"))
            small = HybridEmbedder(load_folder(half), model.words, model.weight)
            small.version = f"{model.version}-int8"
            small.save(folder)
            return
        model.save(whole := Path(scratch, "whole"))
        if not (whole / GRAPH).exists() or not (whole / "modules.json").exists():
            raise OutlinevecError(f"{model.version} has no float32 transformer to turn into int8")
        graph = _folded(whole / GRAPH)
        notes = json.loads(next(p.value for p in graph.metadata_props if p.key == NOTES))
        onnx.helper.set_model_props(graph, {NOTES: json.dumps({**notes, "int8": True})})
        folder.mkdir(parents=True, exist_ok=True)
        disabled, handlers = logging.root.manager.disable, logging.root.handlers[:]
        logging.disable(logging.WARNING)  # its advice to do what `_folded` has done
        try:
            # With all 8 bits, a processor without VNNI would overflow.
            options = {"per_channel": True, "reduce_range": True}
            quantize_dynamic(
                graph, folder / GRAPH, ["MatMul"], nodes_to_quantize=_tame(graph), **options
            )
        finally:
            logging.disable(disabled)
            logging.root.handlers = handlers  # `logging.warning` adds one
        shutil.copy(whole / TOKENIZER, folder)
        header = read_json(whole / HEADER)
    write_json(folder / HEADER, {**header, "version": f"{model.version}-int8"})


def _folded(path: Path) -> onnx.ModelProto:
    """With each layer's weights as one constant."""
    options, folded = onnxruntime.SessionOptions(), path.with_name("folded.onnx")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(folded), 3
    onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return onnx.load(folded)


def _tame(graph: onnx.ModelProto) -> list[str]:
    """The transformer's products, less those that narrow: their inputs have outliers."""
    shapes = {tensor.name: tensor.dims for tensor in graph.graph.initializer}
    products = (node for node in graph.graph.node if node.op_type == "MatMul")
    return [n.name for n in products if (size := shapes.get(n.input[1])) and size[0] <= size[1]]
