"""Finds the model that a MODEL argument means."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError, UnknownModel
from outlinevec.models.bases import BaseModel, find_base
from outlinevec.models.embedder import HEADER, Embedder, model_hash, version_name
from outlinevec.models.families import FAMILIES
from outlinevec.models.loading import find_header, load_folder, onnx_is_faster
from outlinevec.registry.listing import (
    being_erased,
    find_listed,
    is_alias,
    listed,
    no_models,
    out_of_service,
    parse_reference,
)
from outlinevec.registry.local import Listed, family_name, has_store
from outlinevec.telemetry import unreported
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FoundModel:
    """`identity` changes when the model does, and does not load it."""

    identity: Callable[[], str]
    open: Callable[[bool], Embedder]  # whether to use ONNX Runtime, if the model has a graph

    def load(self) -> Embedder:
        """For encoding."""
        return self.open(onnx_is_faster())

    def load_whole(self) -> Embedder:
        """For saving, and for bulk work through the vector cache."""
        return self.open(False)


def load_model(model: str | Path, workspace: str | Path) -> Embedder:
    return find_model(model, workspace).load()


def load_vectors(model: "str | Path | Embedder | None", workspace: str | Path) -> Embedder | None:
    """A model that its caller can do without: `champion` is None where the workspace has none."""
    if not isinstance(model, str | Path):
        return model
    if model != "champion":
        return load_model(model, workspace)
    if not Workspace(Path(workspace)).params.is_file():
        return None
    try:
        return load_model(model, workspace)
    except UnknownModel:
        return None
    except OutlinevecError as error:
        log.warning("going on without the champion's vectors: %s", error)
        return None


def find_model(model: str | Path, workspace: str | Path, folders_in: Path = Path()) -> FoundModel:
    place = Workspace(Path(workspace).resolve())
    is_folder = os.path.isdir(folder := folders_in / os.path.expanduser(model))  # noqa: PTH111, PTH112
    if isinstance(model, str) and (is_alias(model) or (parse_reference(model) and not is_folder)):
        return as_found(place, find_listed(place, model))
    if is_folder:
        if (folder / "modules.json").exists() and not (folder / HEADER).exists():
            return unadapted(find_base(str(folder.resolve()), place.root))
        return _stored(
            place, lambda: model_hash(find_header(folder).parent), lambda: nullcontext(folder)
        )
    if isinstance(model, str) and _is_hub_name(model, place, folders_in):
        return unadapted(find_base(model, folders_in, download=True))
    if ":/" not in str(model):
        raise UnknownModel(
            f"there is no model {str(model)!r}; give a folder, an MLflow URI, a hub name such as "
            f"intfloat/e5-small-v2, a version such as static/2, `champion`, or one of "
            f"{', '.join(FAMILIES)}"
        )
    return _at_uri(place, str(model))


def _is_hub_name(model: str, workspace: Workspace, folders_in: Path) -> bool:
    """A mistyped path or version, such as models/statc, statc/2 or static/v2, is not one."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        return False
    owner, _, name = model.partition("/")
    ours = name.isdigit() or owner == workspace.models.name or parse_reference(owner)
    return not (ours or (folders_in / owner).exists())


def as_found(workspace: Workspace, version: Listed) -> FoundModel:
    def folder() -> AbstractContextManager[Path]:
        if version.folder:
            return nullcontext(version.folder)
        with unreported:
            from outlinevec.registry.store import open_store
            from outlinevec.registry.versions import fetched

        return fetched(open_store(workspace).uri, f"models:/{version.label}")

    return _stored(workspace, lambda: version.identity, folder, version.model_hash)


def _stored(
    workspace: Workspace,
    identity: Callable[[], str],
    folder: Callable[[], AbstractContextManager[Path]],
    digest: str | None = None,
) -> FoundModel:
    """Only weights are read. The code that an MLflow model carries is not run."""

    def load(onnx: bool) -> Embedder:
        with folder() as here:
            model = load_folder(here, onnx=onnx)
            if not model.version:  # an export has the name of what it was made from
                known = digest or model_hash(find_header(here).parent)
                model.version = version_name(model.key, known)
        if model.version.removesuffix("-int8") in being_erased(workspace):
            raise out_of_service(model.version)
        return model

    return FoundModel(identity, load)


def unadapted(base: BaseModel) -> FoundModel:
    def load(onnx: bool) -> Embedder:
        from outlinevec.models.transformer.embedder import TransformerEmbedder

        model = TransformerEmbedder.of_base(base)
        model.version = version_name(model.key, base.revision)
        return model

    return FoundModel(lambda: base.revision, load)


@unreported
def _at_uri(workspace: Workspace, uri: str) -> FoundModel:
    from mlflow.exceptions import MlflowException
    from mlflow.models import get_model_info

    from outlinevec.registry.store import as_default, open_store
    from outlinevec.registry.versions import fetched

    if has_store(workspace):
        tracking_uri = open_store(workspace).uri
    elif not (tracking_uri := os.environ.get("MLFLOW_TRACKING_URI", "")):
        raise no_models(workspace)

    def identity() -> str:
        try:
            with as_default(tracking_uri):
                return str(get_model_info(uri).model_uuid)
        except (MlflowException, OSError) as error:
            raise OutlinevecError(f"{uri} cannot be found ({error!s:.200})") from error

    def load(onnx: bool) -> Embedder:
        """A URI may name a version's run or its files, so the version is known by what they are."""
        model = _stored(workspace, identity, lambda: fetched(tracking_uri, uri)).open(onnx)
        for version in listed(workspace, family_name(model.key)):
            if version.exact_name == model.version and not version.in_service:
                raise out_of_service(model.version)
        return model

    return FoundModel(identity, load)
