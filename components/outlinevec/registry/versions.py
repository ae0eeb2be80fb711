"""Registered models: `outlinevec-<key>` for each family, and `outlinevec` for the best of all."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mlflow.artifacts
from mlflow.exceptions import MlflowException

from outlinevec.errors import OutlinevecError
from outlinevec.registry.store import Store, as_default

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder

OVERALL = "outlinevec"
CHAMPION = "champion"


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
    def model_hash(self) -> str | None:
        return self.tags.get("model_hash")


def family_name(key: str) -> str:
    return f"{OVERALL}-{key}"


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


def find_version(store: Store, name: str, model_hash: str) -> Version | None:
    return next((v for v in versions(store, name) if v.model_hash == model_hash), None)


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


def crown(store: Store, version: Version) -> None:
    store.client.set_registered_model_alias(version.name, CHAMPION, str(version.number))


def load_uri(tracking_uri: str, uri: str) -> "Embedder":
    """Load a logged model's weights with the installed library. Its stored code is not run."""
    from outlinevec.models.loading import load_folder

    with tempfile.TemporaryDirectory() as scratch, as_default(tracking_uri):
        try:
            folder = mlflow.artifacts.download_artifacts(uri, dst_path=scratch)
        except (MlflowException, OSError) as error:
            raise OutlinevecError(
                f"{uri} cannot be fetched ({error!s:.200}); `outlinevec models list` shows what "
                "is registered"
            ) from error
        return load_folder(Path(folder))
