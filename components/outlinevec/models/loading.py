"""Opens a model folder: one that training wrote, or an MLflow model that holds one."""

import logging
from importlib.util import find_spec
from pathlib import Path

from safetensors import SafetensorError

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import FORMAT, GRAPH, HEADER, WORD_TABLE_FORMAT, Embedder
from outlinevec.models.families import family
from outlinevec.storage import check_format, read_json, replacing, write_json

log = logging.getLogger(__name__)


def find_header(folder: Path) -> Path:
    """The model's own files lie beside it."""
    places = (folder / HEADER, *folder.glob(f"artifacts/*/{HEADER}"))
    if (path := next((place for place in places if place.is_file()), None)) is None:
        raise OutlinevecError(
            f"{folder} is not a model (it has no {HEADER}); name a folder such as models/ours"
        )
    return path


def is_newer(folder: Path) -> bool:
    """Whether a later release wrote it, whose files this one cannot check."""
    try:
        return bool(read_json(find_header(folder))["format"] > WORD_TABLE_FORMAT)
    except (OutlinevecError, LookupError, TypeError):
        return False


def onnx_is_faster() -> bool:
    """Unless torch may have a GPU. Asking torch itself would take seconds."""
    return not (Path("/dev/nvidiactl").exists() and find_spec("torch"))


def load_folder(folder: Path, *, onnx: bool = False) -> Embedder:
    """With `onnx`, a model that has a graph is opened without torch, and can only encode."""
    path = find_header(folder)
    header = read_json(path)
    if (stored := header.pop("format", None)) != FORMAT:
        check_format(folder, stored, WORD_TABLE_FORMAT)
    if "failed" in header:
        raise OutlinevecError(f"{folder} holds no model: {header['failed']}")
    version, whole = header.pop("version", ""), path.with_name("modules.json").exists()
    try:
        if stored == WORD_TABLE_FORMAT and header["key"] == "hybrid":
            from outlinevec.models.hybrid.embedder import HybridEmbedder

            model: Embedder = HybridEmbedder.read(path.parent, header, onnx=onnx)
        elif path.with_name(GRAPH).exists() and (onnx or not whole):  # int8 has only its graph
            from outlinevec.models.transformer.onnx_embedder import OnnxEmbedder

            model = OnnxEmbedder.read(path.parent, header)
        else:
            model = family(header["key"]).load(path.parent, header)
    except (KeyError, TypeError, ValueError, OSError, RuntimeError, SafetensorError) as error:
        raise OutlinevecError(
            f"the model in {folder} is damaged, or memory is short ({error!r:.200}); "
            "free some, or copy or train the model again"
        ) from error
    model.version = version
    return model


def write_failure(folder: Path, reason: str) -> None:
    """Leave the reason where a model could not be made: an error would stop the other families."""
    log.warning("%s failed: %s", folder.name, reason)
    with replacing(folder) as draft:
        write_json(draft / HEADER, {"format": FORMAT, "failed": reason})


def read_failure(folder: Path) -> str | None:
    reason: str | None = read_json(folder / HEADER).get("failed")
    return reason
