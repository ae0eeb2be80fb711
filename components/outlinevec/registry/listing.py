"""Finds the registered version that a name means. A name is never taken for a path or fetched."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from outlinevec.errors import UnknownModel
from outlinevec.models.families import BASE, MODELS
from outlinevec.registry.local import (
    CHAMPION,
    LEARNED_FORGOTTEN,
    OVERALL,
    Listed,
    family_name,
    has_store,
    local_versions,
)
from outlinevec.sources.erasure import pending
from outlinevec.telemetry import unreported
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

ALIASES = {CHAMPION: OVERALL, **{key: family_name(key) for key in MODELS}}
"""The names that stand for a champion, each with its registered model."""

_REGISTERED = {**ALIASES, **{name: name for name in ALIASES.values()}}
_REFERENCE = re.compile(r"([\w-]+?)(?:/([0-9]{1,9})|-([0-9a-f]{12})|@champion)?")


@dataclass(frozen=True)
class Reference:
    """A registered model's version, by its number or the start of its hash, or its champion."""

    name: str
    number: int | None
    digest: str | None

    @property
    def is_exact(self) -> bool:
        return self.number is not None or self.digest is not None

    def means(self, version: Listed) -> bool:
        if self.digest:
            return (version.model_hash or "").startswith(self.digest)
        return version.number == self.number if self.is_exact else CHAMPION in version.aliases


def is_alias(name: str) -> bool:
    return name in ALIASES


def parse_reference(model: str) -> Reference | None:
    """Such as champion, static, static/2, outlinevec/3 or hybrid-3f9c0a51d2e7."""
    if (found := _REFERENCE.fullmatch(model)) and found[1] in _REGISTERED:
        return Reference(_REGISTERED[found[1]], int(found[2]) if found[2] else None, found[3])
    return None


def alias_of(model: str) -> str | None:
    """`champion` or the family's key, if `model` is any spelling of a champion."""
    if (reference := parse_reference(model)) is None or reference.is_exact:
        return None
    return next(alias for alias, name in ALIASES.items() if name == reference.name)


def listed(workspace: Workspace, name: str) -> list[Listed]:
    """The versions of the registered model `name`, with the tags that a `forget` is to set."""
    erased = being_erased(workspace)
    return [
        replace(one, tags={LEARNED_FORGOTTEN: "", **one.tags}) if one.exact_name in erased else one
        for one in _registered(workspace, name)
    ]


def being_erased(workspace: Workspace) -> list[str]:
    """The exact names of the models that an unfinished `forget` has taken out of service."""
    return erasure.models if (erasure := pending(workspace)) else []


def _registered(workspace: Workspace, name: str) -> list[Listed]:
    """MLflow is imported only if it must be."""
    if not has_store(workspace):
        return []
    if (local := local_versions(workspace, name)) is not None:
        return local
    with unreported:
        from outlinevec.registry.versions import versions

    known = versions(store := _opened(workspace, workspace.tracking_url), name)
    aliases = store.client.get_registered_model(name).aliases if known else {}
    return [
        Listed(
            name, v.number, v.source, [a for a in aliases if int(aliases[a]) == v.number], v.tags
        )
        for v in known
    ]


@lru_cache(1)
def _opened(workspace: Workspace, url: str | None) -> "Store":
    """Opening checks the schema and the bucket, and a server lists every few seconds."""
    from outlinevec.registry.store import open_store

    return open_store(workspace)


def find_listed(workspace: Workspace, model: str) -> Listed:
    """Never one that is out of service. The base stands in for the overall champion."""
    if (reference := parse_reference(model)) is None:
        raise UnknownModel(
            f"there is no model {model[:100]!r}; give `champion`, a family's key or a version"
        )
    if not has_store(workspace):
        raise no_models(workspace)
    found = next(filter(reference.means, listed(workspace, reference.name)), None)
    if found is None and reference.is_exact:
        raise UnknownModel(
            f"there is no version {model}; give `champion`, or one of `outlinevec models list`"
        )
    if found and found.in_service:
        return found
    if reference.name == OVERALL and not reference.is_exact:
        for base in listed(workspace, family_name(BASE)):
            if CHAMPION in base.aliases:
                return base
    if found:
        raise out_of_service(found.exact_name)
    raise UnknownModel(
        f"{reference.name} has no champion yet; train one with `outlinevec run`"
        + ", or give `champion`" * (reference.name != OVERALL)
    )


def out_of_service(version: str) -> UnknownModel:
    return UnknownModel(
        f"{version} is out of service, because it learned a document that has been "
        "forgotten; `outlinevec models list` shows the other versions"
    )


def no_models(workspace: Workspace) -> UnknownModel:
    root = Workspace.at(workspace.root).root
    return UnknownModel(f"{root} has no models yet; train them with `outlinevec run`")
