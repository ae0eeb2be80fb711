"""The models that a server answers with: a workspace's registry, or one model that never moves."""

import logging
import threading
from collections.abc import Iterable
from typing import Protocol

from outlinevec.errors import UnknownModel
from outlinevec.loading import find_registered, is_alias
from outlinevec.models.embedder import Embedder
from outlinevec.registry.local import has_store
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

CHAMPION = "champion"
_KEPT_VERSIONS = 3  # besides those that an alias names


class Served(Protocol):
    def loaded(self, name: str) -> Embedder | None:
        """At once, if it is in memory."""

    def get(self, name: str) -> Embedder: ...

    def names(self) -> dict[str, str]:
        """Each name that `get` takes, with the exact version that it stands for."""

    def refresh(self) -> None: ...


class OneModel:
    def __init__(self, model: Embedder) -> None:
        self._model = model

    def loaded(self, name: str) -> Embedder | None:
        return self._model if name in self.names() else None

    def get(self, name: str) -> Embedder:
        if (model := self.loaded(name)) is None:
            raise UnknownModel(f"there is no model {name[:100]!r}; this is {self._model.version}")
        return model

    def names(self) -> dict[str, str]:
        return dict.fromkeys([CHAMPION, self._model.key, self._model.version], self._model.version)

    def refresh(self) -> None:
        """It has nothing to follow."""


class Registry:
    """An alias moves only once its new model is loaded, so no request waits or fails for that."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._loading = workspace, threading.Lock()
        self._aliases: dict[str, tuple[str, Embedder]] = {}  # with the model's identity
        self._pinned: dict[str, Embedder] = {}  # the newest is last
        self._faults: dict[str, str] = {}

    def loaded(self, name: str) -> Embedder | None:
        if name in self._aliases:
            return self._aliases[name][1]
        held = (*self._current(), *self._pinned.values())
        return next((model for model in held if model.version == name), None)

    def get(self, name: str) -> Embedder:
        with self._loading:
            if model := self.loaded(name):
                return model
            if is_alias(name):
                return self._follow(name)
            return self._keep(find_registered(name, self._workspace).load())

    def names(self) -> dict[str, str]:
        served = {name: model.version for name, (_, model) in self._aliases.items()}
        if not has_store(self._workspace):
            return served
        from outlinevec.models.families import MODELS
        from outlinevec.registry.store import open_store
        from outlinevec.registry.versions import champion, family_name, versions

        store, found = open_store(self._workspace), {}
        for key in MODELS:
            if holder := champion(store, family_name(key)):
                found[key] = holder.exact_name
            found |= {v.exact_name: v.exact_name for v in versions(store, family_name(key))}
        return served | {name: exact for name, exact in found.items() if name not in served}

    def refresh(self) -> None:
        """Follow each alias that is in use. If its model cannot be had, the former one stays."""
        for name in dict.fromkeys([CHAMPION, *self._aliases]):
            try:
                with self._loading:
                    self._follow(name)
                self._faults.pop(name, None)
            except Exception as error:  # noqa: BLE001  (it is said, and tried again)
                if self._faults.get(name) != str(error):
                    log.warning("`%s` cannot be brought up to date: %s", name, error)
                self._faults[name] = str(error)

    def _current(self) -> Iterable[Embedder]:
        return [model for _, model in self._aliases.values()]

    def _follow(self, name: str) -> Embedder:
        found, former = find_registered(name, self._workspace), self._aliases.get(name)
        if former and former[0] == found.identity():
            return former[1]
        model = dict(self._aliases.values()).get(found.identity()) or found.load()
        if former:
            self._keep(former[1])
        # Replaced and never changed, since `loaded` reads it without the lock.
        self._aliases = {**self._aliases, name: (found.identity(), model)}
        log.info("`%s` is %s, with %d dimensions", name, model.version, model.dimension)
        return model

    def _keep(self, model: Embedder) -> Embedder:
        others = [item for item in self._pinned.items() if item[0] != model.version]
        self._pinned = dict([*others, (model.version, model)][-_KEPT_VERSIONS:])
        return model
