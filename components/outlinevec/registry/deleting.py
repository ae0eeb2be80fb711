"""Deletes versions and their files. A run keeps its parameters and scores, which are small."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from outlinevec.registry.retention import runs_used_elsewhere
from outlinevec.registry.store import Store, as_default, paged
from outlinevec.registry.versions import Version, all_versions


@dataclass(frozen=True)
class LoggedModel:
    """`places` are the artifact folders of the model and of its run."""

    id: str
    run_id: str
    created: int  # milliseconds since 1970
    places: tuple[str, str]


def unregistered(store: Store, leaving: Collection[Version] = ()) -> list[LoggedModel]:
    """The models that outlinevec logged and that no version names, once `leaving` are gone.

    A registration or a deletion that was cut short leaves one too.
    """
    gone = {version.label for version in leaving}
    staying = (version for version in all_versions(store) if version.label not in gone)
    needed, found = {*(v.run_id for v in staying), *runs_used_elsewhere(store)}, []
    for model in _logged(store):
        if model.source_run_id and model.source_run_id not in needed:
            run = store.client.get_run(model.source_run_id)
            if "model_hash" in run.data.tags:
                places = model.artifact_location, run.info.artifact_uri
                found.append(
                    LoggedModel(model.model_id, run.info.run_id, model.creation_timestamp, places)
                )
    return found


def _logged(store: Store) -> Iterator[Any]:
    return paged(store.client.search_logged_models, [store.experiment()])


def run_places(store: Store) -> set[str]:
    """The artifact folders of the runs that have a logged model."""
    runs = {model.source_run_id for model in _logged(store) if model.source_run_id}
    return {store.client.get_run(run).info.artifact_uri for run in runs}


def delete(store: Store, leaving: Iterable[Version], models: Iterable[LoggedModel]) -> None:
    """Versions first, so that none is ever listed without its files."""
    for version in leaving:
        store.client.delete_model_version(version.name, str(version.number))
    for model in models:
        for place in model.places:
            delete_artifacts(store, place)
        store.client.delete_logged_model(model.id)


def delete_artifacts(store: Store, place: str, path: str | None = None) -> None:
    with as_default(store.uri):
        get_artifact_repository(place).delete_artifacts(path)  # type: ignore[no-untyped-call]
    folder = local_folder(place)  # its parent is named after the run or the model
    if folder and folder.parent.is_dir() and not any(folder.parent.iterdir()):
        folder.parent.rmdir()


def local_folder(place: str) -> Path | None:
    return Path(local_file_uri_to_path(place)) if place.startswith("file:") else None  # type: ignore[no-untyped-call]


def stored_size(store: Store, place: str) -> int:
    """The bytes in an artifact folder, wherever it is."""
    with as_default(store.uri):
        artifacts, size, waiting = get_artifact_repository(place), 0, [""]
        while waiting:
            for file in artifacts.list_artifacts(waiting.pop() or None):
                waiting += [file.path] if file.is_dir else []
                size += file.file_size or 0
    return size
