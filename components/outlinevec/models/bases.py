"""Finds a base model on this machine, downloading it the first time."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import model_hash
from outlinevec.storage import read_json
from outlinevec.telemetry import Shared, unreported

# Configuration, vocabularies and safetensors; no pickles, and no copies for other runtimes.
_WANTED = ["*.json", "*.txt", "*.model", "*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*"]
_PICKLES = "pytorch_model*.bin"
# E5's models were trained with these prompts, and their files do not say so.
_E5 = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?")


class Unavailable(OutlinevecError):
    """The model hub cannot be reached, or does not have the model."""


@dataclass(frozen=True)
class Prompts:
    """What a model expects before a query, and before any other text."""

    query: str = ""
    passage: str = ""


@dataclass(frozen=True)
class BaseModel:
    """`revision` changes when its vectors do."""

    name: str
    folder: Path
    revision: str
    prompts: Prompts = Prompts()

    @property
    def label(self) -> str:
        return Path(self.name).name


def find_base(name: str, root: Path, *, download: bool = False) -> BaseModel:
    """`name` is a folder, perhaps relative to `root`, or a model on the Hugging Face hub."""
    if (folder := root / Path(name).expanduser()).is_dir():
        refuse_pickles(folder, str(folder))
        return _with_prompts(name, folder, model_hash(folder))
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise OutlinevecError(f"the base model {folder} is not a folder; correct it in params.yaml")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    cached = _cached(repository)
    # Another library may have cached the weights without sentence-transformers' own files.
    if download and not (cached and (cached / "modules.json").exists()):
        _download(repository)
        cached = _cached(repository)
    if cached is None:
        raise Unavailable(
            f"the base model {name} could not be downloaded; connect to the model hub and run "
            "again, or name a folder that holds the model in params.yaml"
        )
    revision = hashlib.sha256(f"{repository}@{cached.name}".encode()).hexdigest()
    return _with_prompts(name, cached, revision)


def refuse_pickles(folder: Path, name: str) -> None:
    for file in folder.rglob(_PICKLES):
        if not any(file.parent.glob("*.safetensors")):
            raise _pickled(name)


def _pickled(name: str) -> OutlinevecError:
    return OutlinevecError(
        f"{name} has only pickled weights, which can run code when they are loaded; if you trust "
        "them, open and save the model with sentence-transformers, and name that folder"
    )


def read_settings(folder: Path) -> dict[str, Any]:
    """What sentence-transformers applies around a model's modules."""
    path = folder / "config_sentence_transformers.json"
    return read_json(path) if path.exists() else {}


def max_length(folder: Path) -> int | None:
    """A limit in the transformer's `processing_kwargs`, which overrides `max_seq_length`."""
    path = folder / "sentence_bert_config.json"
    given = (read_json(path).get("processing_kwargs") if path.exists() else None) or {}
    most: int | None = {**given.get("text", {}), **given.get("common", {})}.get("max_length")
    return most


def _with_prompts(name: str, folder: Path, revision: str) -> BaseModel:
    config = read_settings(folder)
    named = config.get("prompts") or {}
    default = named.get(config.get("default_prompt_name")) or ""
    passage = next(filter(None, map(named.get, ("document", "passage", "corpus"))), default)
    prompts = Prompts(named.get("query") or default or passage, passage)
    if prompts == Prompts() and _E5.fullmatch(Path(name).name):
        prompts = Prompts("query: ", "passage: ")
    if prompts != Prompts():
        revision = hashlib.sha256(f"{revision} {prompts}".encode()).hexdigest()
    return BaseModel(name, folder, revision, prompts)


def _cached(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, "config.json")
    folder = Path(config).parent if isinstance(config, str) else None
    # A download that was cut short leaves the small files without the weights.
    return folder if folder and any(folder.glob("*.safetensors")) else None


@Shared
@contextmanager
def _quiet_hub() -> Iterator[None]:
    """The hub's client has read its switch at import, and that may have been long ago."""
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import disable_progress_bars

    earlier, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        with unreported, disable_progress_bars():
            yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = earlier


def _download(repository: str) -> None:
    from huggingface_hub import snapshot_download

    try:
        with _quiet_hub:
            found = snapshot_download(repository, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        cause = str(error).strip().partition("\n")[0]
        raise Unavailable(f"{repository} could not be downloaded ({cause:.200})") from error
    if not any(Path(found).glob("*.safetensors")):
        raise _pickled(repository)
