"""The models that a server answers with: a workspace's registry, or one model that never moves."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

from outlinevec.errors import UnknownModel
from outlinevec.loading import as_found
from outlinevec.models.embedder import Embedder
from outlinevec.models.families import MODELS
from outlinevec.registry.listing import ALIASES, alias_of, find_listed, is_alias, listed
from outlinevec.registry.local import CHAMPION, Listed, family_name
from outlinevec.serving.aliases import held, hold
from outlinevec.serving.demand import note_demand
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

_KEPT_VERSIONS = 3  # besides those that an alias names


@dataclass(frozen=True)
class Asked:
    name: str
    steady: bool = False  # whether the vectors may be stored, so that an alias must not move


class Served(Protocol):
    def loaded(self, asked: Asked) -> Embedder | None:
        """At once, if there is nothing to load or record."""

    def get(self, asked: Asked) -> Embedder: ...

    def champion(self) -> str | None:
        """The version that embeds under that name. It is not taken for a client's use."""

    def names(self) -> dict[str, str]:
        """Each name that embeds, with the exact version that it stands for."""

    def refresh(self) -> None: ...


class OneModel:
    """If it is one of the workspace's versions, it is kept from pruning, and can leave service."""

    def __init__(self, model: Embedder, workspace: Workspace | None = None) -> None:
        self._model, self._workspace = model, workspace
        self._registered, self._gone, self._faults = False, "", _Faults()

    def loaded(self, asked: Asked) -> Embedder | None:
        return self._model if asked.name in self.names() else None

    def get(self, asked: Asked) -> Embedder:
        if (model := self.loaded(asked)) is None:
            known = f"give `{CHAMPION}`, or its exact name, {self._model.version}"
            raise UnknownModel(self._gone or f"there is no model {asked.name[:100]!r}; {known}")
        return model

    def champion(self) -> str | None:
        return self.names().get(CHAMPION)

    def names(self) -> dict[str, str]:
        own = () if self._gone else (CHAMPION, self._model.key, self._model.version)
        return dict.fromkeys(own, self._model.version)

    def refresh(self) -> None:
        if self._workspace:
            self._faults.attempt(self._model.version, partial(self._check, self._workspace))

    def _check(self, workspace: Workspace) -> None:
        name = self._model.version.removesuffix("-int8")
        known = listed(workspace, family_name(self._model.key))
        self._registered |= any(version.exact_name == name for version in known)
        if self._registered:
            try:
                version, self._gone = find_listed(workspace, name), ""
            except UnknownModel as error:
                self._gone = str(error)
                raise
            note_demand(workspace, version)


@dataclass(frozen=True)
class _Loaded:
    version: Listed
    model: Embedder
    held: bool  # whether the registry says that the name stays with this version


class Registry:
    """An alias moves only once its new model is loaded, so no request waits or fails for that."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._loading = workspace, threading.Lock()
        # Replaced and never changed, since `loaded` reads it without the lock. The newest is last.
        self._models: dict[Asked, _Loaded] = {}
        self._demand: set[str] = set()  # asked for by name since the last `refresh`
        self._faults = _Faults()

    def loaded(self, asked: Asked) -> Embedder | None:
        found = self._models.get(asked := _plain(asked))
        if found is None or (asked.steady and not found.held):
            return None
        if not is_alias(asked.name):
            self._demand.add(asked.name)
        return found.model

    def get(self, asked: Asked) -> Embedder:
        with self._loading:
            if model := self.loaded(asked := _plain(asked)):
                return model
            find = hold if asked.steady else find_listed
            model = self._load(asked, find(self._workspace, asked.name), asked.steady)
            if not is_alias(asked.name):
                self._note_demand(asked.name)
            return model

    def champion(self) -> str | None:
        found = self._models.get(Asked(CHAMPION, steady=True))
        return found.model.version if found else None

    def names(self) -> dict[str, str]:
        found = {}
        for name in ALIASES:
            with suppress(UnknownModel):
                version = held(self._workspace, name) or find_listed(self._workspace, name)
                found[name] = version.exact_name
        for key in MODELS:
            known = listed(self._workspace, family_name(key))
            found |= {one.exact_name: one.exact_name for one in known if one.in_service}
        current = self._models.items()
        return found | {asked.name: one.model.version for asked, one in current if one.held}

    def refresh(self) -> None:
        """Drop what has left service, and follow each alias that is in use."""
        self._faults.attempt("the models in memory", self._drop_unlisted)
        for asked in dict.fromkeys([Asked(CHAMPION, steady=True), *self._models]):
            if is_alias(asked.name):
                self._faults.attempt(f"`{asked.name}`", partial(self._follow, asked))
        while self._demand:
            self._note_demand(self._demand.pop())

    def _note_demand(self, name: str) -> None:
        place = self._workspace
        self._faults.attempt(name, lambda: note_demand(place, find_listed(place, name)))

    def _drop_unlisted(self) -> None:
        """Before any successor is loaded, which takes time and may fail."""
        known = cache(partial(listed, self._workspace))

        def serves(version: Listed) -> bool:
            return any(v.identity == version.identity and v.in_service for v in known(version.name))

        with self._loading:
            self._models = {ask: one for ask, one in self._models.items() if serves(one.version)}

    def _follow(self, asked: Asked) -> None:
        """If the alias's model cannot be had, the former one stays."""
        with self._loading:
            version = held(self._workspace, asked.name) if asked.steady else None
            self._load(asked, version or find_listed(self._workspace, asked.name), bool(version))

    def _load(self, asked: Asked, version: Listed, held: bool) -> Embedder:
        at_hand = {one.version.identity: one.model for one in self._models.values()}
        model = at_hand.get(version.identity) or as_found(self._workspace, version).load()
        if (former := self._models.get(asked)) is None or former.model is not model:
            log.info("`%s` is %s, with %d dimensions", asked.name, model.version, model.dimension)
        models = {**self._models, asked: _Loaded(version, model, held)}
        oldest = [one for one in models if not is_alias(one.name)][:-_KEPT_VERSIONS]
        self._models = {one: found for one, found in models.items() if one not in oldest}
        return model


def _plain(asked: Asked) -> Asked:
    """One key for a champion's several spellings, and for a version on every route."""
    alias = alias_of(asked.name)
    return Asked(alias, asked.steady) if alias else Asked(asked.name)


class _Faults:
    """What fails in the background is said once, and tried again."""

    def __init__(self) -> None:
        self._last: dict[str, str] = {}

    def attempt(self, subject: str, step: Callable[[], None]) -> None:
        try:
            step()
            self._last.pop(subject, None)
        except Exception as error:  # noqa: BLE001
            if self._last.get(subject) != str(error):
                log.warning("%s cannot be brought up to date: %s", subject, error)
            self._last[subject] = str(error)
