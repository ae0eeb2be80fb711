"""Finds the model that a MODEL argument means."""

import os
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.models.families import FAMILIES
from outlinevec.models.loading import load_folder
from outlinevec.workspace import Workspace


def load_model(model: str | Path, workspace: str | Path) -> Embedder:
    named = isinstance(model, str) and (model == "champion" or model in FAMILIES)
    if not named and Path(model).is_dir():
        return load_folder(Path(model))
    if not named and ":/" not in str(model):
        raise OutlinevecError(
            f"there is no model {str(model)!r}; give a folder, an MLflow URI, `champion`, "
            f"or one of {', '.join(FAMILIES)}"
        )

    from outlinevec.registry import versions
    from outlinevec.registry.store import has_store, open_store

    place = Workspace(Path(workspace).resolve())
    if not has_store(place):
        if not named and (tracking_uri := os.environ.get("MLFLOW_TRACKING_URI")):
            return versions.load_uri(tracking_uri, str(model))
        root = Workspace.at(workspace).root
        raise OutlinevecError(f"{root} has no models yet; train them with `outlinevec run`")
    store = open_store(place)
    if not named:
        return versions.load_uri(store.uri, str(model))
    name = versions.OVERALL if model == "champion" else versions.family_name(str(model))
    if (found := versions.champion(store, name)) is None:
        raise OutlinevecError(f"{name} has no champion yet; train one with `outlinevec run`")
    return versions.load_uri(store.uri, found.uri)
