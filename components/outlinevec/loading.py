"""Finds the model that a MODEL argument means."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.bases import BaseModel, find_base
from outlinevec.models.embedder import HEADER, Embedder, model_hash
from outlinevec.models.families import FAMILIES, MODELS
from outlinevec.models.loading import find_header, load_folder
from outlinevec.registry.local import OVERALL, family_name, local_champion
from outlinevec.workspace import Workspace


@dataclass(frozen=True)
class FoundModel:
    """`identity` changes when the model does, and does not load it."""

    identity: Callable[[], str]
    load: Callable[[], Embedder]


def load_model(model: str | Path, workspace: str | Path) -> Embedder:
    return find_model(model, workspace).load()


def find_model(model: str | Path, workspace: str | Path, folders_in: Path = Path()) -> FoundModel:
    place = Workspace(Path(workspace).resolve())
    if isinstance(model, str) and (model == "champion" or model in MODELS):
        return _champion(place, OVERALL if model == "champion" else family_name(model))
    if os.path.isdir(folder := folders_in / os.path.expanduser(model)):  # noqa: PTH111, PTH112
        if (folder / "modules.json").exists() and not (folder / HEADER).exists():
            return _unadapted(find_base(str(folder.resolve()), place.root))
        return FoundModel(
            lambda: model_hash(find_header(folder).parent), lambda: load_folder(folder)
        )
    # A mistyped path such as models/statc is not sent to the hub.
    owner = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", model) if isinstance(model, str) else None
    if owner and owner[1] != place.models.name and not (folders_in / owner[1]).exists():
        return _unadapted(find_base(owner[0], folders_in, download=True))
    if ":/" not in str(model):
        raise OutlinevecError(
            f"there is no model {str(model)!r}; give a folder, an MLflow URI, a hub name such as "
            f"intfloat/e5-small-v2, `champion`, or one of {', '.join(FAMILIES)}"
        )
    return _at_uri(place, str(model))


def _unadapted(base: BaseModel) -> FoundModel:
    def load() -> Embedder:
        from outlinevec.models.transformer import TransformerEmbedder

        return TransformerEmbedder.of_base(base)

    return FoundModel(lambda: base.revision, load)


def _champion(workspace: Workspace, name: str) -> FoundModel:
    if local := local_champion(workspace, name):
        return FoundModel(lambda: local[1], lambda: load_folder(local[0]))

    from outlinevec.registry import versions
    from outlinevec.registry.store import has_store, open_store

    if not has_store(workspace):
        raise _no_models(workspace)
    store = open_store(workspace)
    if (found := versions.champion(store, name)) is None:
        raise OutlinevecError(f"{name} has no champion yet; train one with `outlinevec run`")
    return FoundModel(
        lambda: found.model_hash or found.source, lambda: versions.load_uri(store.uri, found.uri)
    )


def _at_uri(workspace: Workspace, uri: str) -> FoundModel:
    from mlflow.exceptions import MlflowException
    from mlflow.models import get_model_info

    from outlinevec.registry.store import as_default, has_store, open_store
    from outlinevec.registry.versions import load_uri

    if has_store(workspace):
        tracking_uri = open_store(workspace).uri
    elif not (tracking_uri := os.environ.get("MLFLOW_TRACKING_URI", "")):
        raise _no_models(workspace)

    def identity() -> str:
        try:
            with as_default(tracking_uri):
                return str(get_model_info(uri).model_uuid)
        except (MlflowException, OSError) as error:
            raise OutlinevecError(f"{uri} cannot be found ({error!s:.200})") from error

    return FoundModel(identity, lambda: load_uri(tracking_uri, uri))


def _no_models(workspace: Workspace) -> OutlinevecError:
    root = Workspace.at(workspace.root).root
    return OutlinevecError(f"{root} has no models yet; train them with `outlinevec run`")
