"""Finds the model that a MODEL argument means."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder, model_hash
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
        return FoundModel(
            lambda: model_hash(find_header(folder).parent), lambda: load_folder(folder)
        )
    if ":/" not in str(model):
        raise OutlinevecError(
            f"there is no model {str(model)!r}; give a folder, an MLflow URI, `champion`, "
            f"or one of {', '.join(FAMILIES)}"
        )
    return _at_uri(place, str(model))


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
