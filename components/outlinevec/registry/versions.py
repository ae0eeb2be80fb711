"""Registered models: `outlinevec-<key>` for each family, and `outlinevec` for the best of all."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mlflow.artifacts
from mlflow.exceptions import MlflowException

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import HEADER, model_hash, version_name
from outlinevec.models.families import MODELS
from outlinevec.registry.local import CHAMPION as CHAMPION
from outlinevec.registry.local import LEARNED_FORGOTTEN as LEARNED_FORGOTTEN
from outlinevec.registry.local import OVERALL as OVERALL
from outlinevec.registry.local import family_name as family_name
from outlinevec.registry.store import Store, as_default, paged

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder

BASE_REVISION = "base_revision"  # the tag of an unadapted model
WITHDRAWN = "withdrawn"  # the tag of a version that was unseated by hand, and competes no more
PINNED = "pinned"  # the tag of a version that `prune` must keep


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    source: str
    run_id: str
    created: int  # milliseconds since 1970
    tags: Mapping[str, str]

    @classmethod
    def of(cls, found: Any) -> "Version":
        return cls(
            found.name,
            int(found.version),
            found.source,
            found.run_id,
            found.creation_timestamp,
            dict(found.tags),
        )

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.number}"

    @property
    def label(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def family(self) -> str:
        return self.tags.get("family", "")

    @property
    def exact_name(self) -> str:
        """What `outlinevec.load` and the server call it."""
        return version_name(self.family, self.model_hash or "")

    @property
    def vector_key(self) -> str:
        """Its name in the vector cache, where the baselines know the base model by its revision."""
        return self.tags.get(BASE_REVISION) or self.model_hash or str(self.created)

    @property
    def model_hash(self) -> str | None:
        return self.tags.get("model_hash")


NAMES = (OVERALL, *map(family_name, MODELS))


def _aliases(store: Store, name: str) -> Mapping[str, str] | None:
    """None if no model has this name. Listings omit aliases, so the model is asked for itself."""
    try:
        return dict(store.client.get_registered_model(name).aliases)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def champion(store: Store, name: str) -> Version | None:
    number = (_aliases(store, name) or {}).get(CHAMPION)
    return None if number is None else Version.of(store.client.get_model_version(name, number))


def versions(store: Store, name: str) -> list[Version]:
    found = store.client.search_model_versions(f"name = '{name}'")
    return sorted(map(Version.of, found), key=lambda version: version.number)


def all_versions(store: Store) -> list[Version]:
    return [version for name in NAMES for version in versions(store, name)]


def under_any_name(store: Store) -> list[Version]:
    """Those of a user's own registered models too."""
    found = map(Version.of, paged(store.client.search_model_versions))
    return sorted(found, key=lambda version: (version.name, version.number))


def numbered(store: Store, name: str, number: int) -> Version:
    if found := [version for version in versions(store, name) if version.number == number]:
        return found[0]
    raise OutlinevecError(
        f"{name} has no version {number} (it may have been pruned, or deleted by `forget`); "
        "`outlinevec models list` shows those that are kept"
    )


def find_version(store: Store, name: str, value: str, tag: str = "model_hash") -> Version | None:
    return next((v for v in versions(store, name) if v.tags.get(tag) == value), None)


def version_under(store: Store, name: str, version: Version) -> Version:
    """The same model as a version of `name`, which is added if need be."""
    if version.name == name:
        return version
    tags = {tag: value for tag, value in version.tags.items() if tag != WITHDRAWN}
    found = find_version(store, name, version.model_hash or "")
    return found or add_version(store, name, version.source, version.run_id, tags)


def add_version(
    store: Store, name: str, source: str, run_id: str, tags: Mapping[str, str]
) -> Version:
    if _aliases(store, name) is None:
        store.client.create_registered_model(name)
    model_id = source.removeprefix("models:/")
    with as_default(store.uri):
        made = store.client.create_model_version(
            name, source, run_id, dict(tags), model_id=model_id
        )
    return Version.of(made)


def set_champion(store: Store, version: Version) -> None:
    store.client.set_registered_model_alias(version.name, CHAMPION, str(version.number))


def load_uri(tracking_uri: str, uri: str) -> "Embedder":
    """Load a logged model's weights with the installed library. Its stored code is not run."""
    from outlinevec.models.loading import load_folder

    with fetched(tracking_uri, uri) as folder:
        return load_folder(folder)


def is_intact(version: Version, folder: Path) -> bool:
    """Whether a fetched model has the very files that were registered."""
    hashes = [model_hash(header.parent) for header in folder.glob(f"artifacts/*/{HEADER}")]
    return version.model_hash is None or hashes == [version.model_hash]


@contextmanager
def fetched(tracking_uri: str, uri: str) -> Iterator[Path]:
    """A passing copy of a logged model."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with as_default(tracking_uri):
                folder = mlflow.artifacts.download_artifacts(uri, dst_path=scratch)
            if not any(Path(folder).iterdir()):
                raise FileNotFoundError("the artifact store has no files for it")
        except (MlflowException, OSError) as error:
            raise OutlinevecError(
                f"{uri} cannot be fetched ({error!s:.200}); `outlinevec models list` shows what "
                "is registered"
            ) from error
        yield Path(folder)
