"""Deletes versions and their files. A run keeps its parameters and scores, which are small."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from outlinevec.errors import OutlinevecError
from outlinevec.registry.store import Store, as_default, paged
from outlinevec.registry.versions import Version, under_any_name

_DOOMED = "being_deleted"  # the tag of a logged model, until its files are seen to be gone


class Undeleted(OutlinevecError):
    """S3 may refuse single keys of a request that succeeds, and its clients do not tell."""

    def __init__(self, left: Collection[str]) -> None:
        more = f" and {len(left) - 1} more" if len(left) > 1 else ""
        super().__init__(
            f"the store refused to delete {min(left)}{more}; allow that, in a bucket's policy and "
            "object locks for instance, or delete them yourself"
        )


@dataclass(frozen=True)
class LoggedModel:
    """`places` are the artifact folders of the model and of its run."""

    id: str
    run_id: str
    created: int  # milliseconds since 1970
    places: tuple[str, str]
    doomed: bool  # its deletion was begun


def unregistered(store: Store, leaving: Collection[Version] = ()) -> list[LoggedModel]:
    """The models that outlinevec logged and that no version names, once `leaving` are gone.

    A registration or a deletion that was cut short leaves one too.
    """
    gone = {version.label for version in leaving}
    needed = {version.run_id for version in under_any_name(store) if version.label not in gone}
    found = []
    for model in _logged(store):
        if model.source_run_id and model.source_run_id not in needed:
            run = store.client.get_run(model.source_run_id)
            if "model_hash" in run.data.tags:
                places = model.artifact_location, run.info.artifact_uri
                created, doomed = model.creation_timestamp, _DOOMED in model.tags
                found.append(LoggedModel(model.model_id, run.info.run_id, created, places, doomed))
    return found


def _logged(store: Store) -> Iterator[Any]:
    return paged(store.client.search_logged_models, [store.experiment()])


def delete(store: Store, leaving: Iterable[Version], models: Collection[LoggedModel]) -> None:
    """Versions first, so that none is ever listed without its files.

    A model whose files are left stays logged, which leads the next attempt to them.
    """
    for model in models:
        store.client.set_logged_model_tags(model.id, {_DOOMED: "true"})
    for version in leaving:
        store.client.delete_model_version(version.name, str(version.number))
    undeleted = []
    for model in models:
        if left := [file for place in model.places for file in _delete_artifacts(store, place)]:
            undeleted += left
        else:
            store.client.delete_logged_model(model.id)
    if undeleted:
        raise Undeleted(undeleted)


def delete_from_runs(store: Store, names: Collection[str]) -> None:
    """These files leave the artifact folder of each run that has a logged model."""
    runs = {model.source_run_id for model in _logged(store) if model.source_run_id}
    places = {store.client.get_run(run).info.artifact_uri for run in runs}
    if left := [f for place in places for n in names for f in _delete_artifacts(store, place, n)]:
        raise Undeleted(left)


def _delete_artifacts(store: Store, place: str, name: str | None = None) -> list[str]:
    """Returns what is still there afterwards."""
    try:
        with as_default(store.uri):
            get_artifact_repository(place).delete_artifacts(name)  # type: ignore[no-untyped-call]
        left = [f"{place}/{path}" for path in _sizes(store, place) if name in (None, path)]
    except (ClientError, MlflowException) as error:
        raise OutlinevecError(f"{place} cannot be deleted ({error!s:.200})") from error
    folder = local_folder(place)  # its parent is named after the run or the model
    if folder and folder.parent.is_dir() and not any(folder.parent.iterdir()):
        folder.parent.rmdir()
    return left


def local_folder(place: str) -> Path | None:
    return Path(local_file_uri_to_path(place)) if place.startswith("file:") else None  # type: ignore[no-untyped-call]


def stored_size(store: Store, place: str) -> int:
    """The bytes in an artifact folder, wherever it is."""
    return sum(_sizes(store, place).values())


def _sizes(store: Store, place: str) -> dict[str, int]:
    with as_default(store.uri):
        artifacts, sizes, waiting = get_artifact_repository(place), {}, [""]
        while waiting:
            for file in artifacts.list_artifacts(waiting.pop() or None):
                if file.is_dir:
                    waiting.append(file.path)
                else:
                    sizes[file.path] = file.file_size or 0
    return sizes
