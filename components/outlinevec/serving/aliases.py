"""Which version `champion` or a family's key means on /v1/embeddings.

Clients store vectors, so from its first request a name stays with its version. The registry's alias
`served` records that, for every server of the workspace and for pruning.
"""

import logging
import os
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from filelock import FileLock

from outlinevec.errors import OutlinevecError, UnknownModel
from outlinevec.loading import as_found
from outlinevec.registry.listing import ALIASES, find_listed, listed
from outlinevec.registry.local import CHAMPION, Listed
from outlinevec.serving.demand import note_demand
from outlinevec.serving.notes import drop_note, noted, record
from outlinevec.telemetry import unreported
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

log = logging.getLogger(__name__)

SERVED = "served"
# Clients may hold the vectors of each version since the last switch, so each keeps an alias that
# begins like `served`, and with that its files. Many small steps must not lead far from any.
FIRST = "served-first"
_UNLIKE = "does_not_work_with"  # a version's tag, so that a failed check is not repeated


def held(workspace: Workspace, name: str) -> Listed | None:
    """None if no client has used the name, or its version has left service."""
    known = listed(workspace, ALIASES[name])
    if found := next((one for one in known if SERVED in one.aliases and one.in_service), None):
        return found
    with suppress(UnknownModel):
        return find_listed(workspace, noted(workspace, name) or "")
    return None


def hold(workspace: Workspace, name: str) -> Listed:
    """The version that the name stays with from now on."""
    with _locked(workspace):
        if (version := held(workspace, name)) is None:
            version = find_listed(workspace, name)
            change = partial(_start, workspace, name, version)
            record(workspace, change, name, version.exact_name)
    return version


def hold_champions(workspace: Workspace) -> list[str]:
    """For a workspace whose server kept no record, so that any of the names may be in use."""
    for name in ALIASES:
        with suppress(UnknownModel):
            hold(workspace, name)
    if (version := held(workspace, CHAMPION)) is None:
        return []
    return [
        f"on /v1/embeddings, `champion` stays with {version.exact_name}, and each family's key "
        "with its present version, until you run `outlinevec models switch`"
    ]


def switch(workspace: Workspace, store: "Store", name: str, version: Listed | None) -> None:
    """Move a name whatever its clients hold. With None, it counts as unused again."""
    if version:
        as_found(workspace, version).load()  # one that is damaged is refused
    with _locked(workspace):
        former = held(workspace, name)
        if version and former:  # it is kept for the clients that are not ready, and as a way back
            note_demand(workspace, former)
        _start(workspace, name, version, store)
        drop_note(workspace, name)


def advance(workspace: Workspace) -> None:
    """Move each name to its champion, if that is shown to work with the vectors given so far."""
    for name, version, champion in _behind(workspace):
        given = [one for one in listed(workspace, ALIASES[name]) if _served_aliases(one)]
        earlier = [*(one for one in given if one.identity != version.identity), version]
        against = " ".join(one.exact_name for one in earlier)
        known = any(FIRST in one.aliases for one in given) and all(one.in_service for one in given)
        if not known or champion.tags.get(_UNLIKE) == against:
            continue
        try:
            works = _works(workspace, champion, earlier)
        except OutlinevecError as error:
            log.warning("%s cannot be compared with %s: %s", champion.exact_name, against, error)
            continue
        with unreported:
            from outlinevec.registry.store import open_store

        store = open_store(workspace)
        with _locked(workspace):
            if not works:
                number = str(champion.number)
                store.client.set_model_version_tag(champion.name, number, _UNLIKE, against)
            elif (now := held(workspace, name)) and now.identity == version.identity:
                _set(name, champion, (f"{SERVED}-{champion.number}", SERVED), store)
                said = "`%s` on /v1/embeddings moves to %s, which works with the vectors of %s"
                log.info(said, name, champion.exact_name, version.exact_name)


def _works(workspace: Workspace, new: Listed, earlier: list[Listed]) -> bool:
    from outlinevec.evaluation.encoders import cached
    from outlinevec.models.vector_cache import VectorCache
    from outlinevec.serving.compatibility import Stores, holds

    first, *others = (
        cached(
            VectorCache(workspace.vectors),
            one.identity.replace("/", "-"),
            as_found(workspace, one).load,
        )
        for one in (new, *earlier)
    )
    return holds(Stores(workspace.prepared).compare(first, others))


def waiting(workspace: Workspace) -> list[str]:
    """A sentence for each name whose champion is not the version that it stays with."""
    return [
        f"{champion.exact_name} waits: on /v1/embeddings, `{name}` stays with "
        f"{version.exact_name}, whose vectors clients may have stored. To move it, run `outlinevec "
        f"models switch{'' if name == CHAMPION else f' {name}'}` and embed their texts again. "
        "If none are stored, add --release."
        for name, version, champion in _behind(workspace)
    ]


def _behind(workspace: Workspace) -> list[tuple[str, Listed, Listed]]:
    behind = []
    for name in ALIASES:
        with suppress(UnknownModel):  # it has no champion
            version = held(workspace, name)
            if version and (champion := find_listed(workspace, name)).identity != version.identity:
                behind.append((name, version, champion))
    return behind


def _served_aliases(version: Listed) -> list[str]:
    return [alias for alias in version.aliases if alias.partition("-")[0] == SERVED]


def _start(workspace: Workspace, name: str, version: Listed | None, store: "Store") -> None:
    """From now on, clients hold only the vectors of this version, or none."""
    aliases = (FIRST, SERVED) if version else ()
    if version:
        _set(name, version, aliases, store)
    for one in listed(workspace, ALIASES[name]):
        for alias in set(_served_aliases(one)).difference(aliases):
            store.client.delete_registered_model_alias(ALIASES[name], alias)


def _set(name: str, version: Listed, aliases: tuple[str, ...], store: "Store") -> None:
    from outlinevec.registry.versions import numbered, version_under

    own = version_under(store, ALIASES[name], numbered(store, version.name, version.number))
    for alias in aliases:
        store.client.set_registered_model_alias(own.name, alias, str(own.number))


def _locked(workspace: Workspace) -> AbstractContextManager[object]:
    writable = os.access(workspace.state, os.W_OK)
    return FileLock(workspace.state / "served.lock") if writable else nullcontext()
