"""Moves `champion`, only ever to a model that scores better on development data.

Champion and challenger are both loaded from the registry and scored now, since a stored score may
be from other data, and a model that does not load must not win.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from outlinevec.models.embedder import Embedder
from outlinevec.registry.store import Store
from outlinevec.registry.versions import (
    Version,
    add_version,
    champion,
    crown,
    find_version,
    load_uri,
)


@dataclass(frozen=True)
class Decision:
    """`champion` is the version that holds the alias afterwards."""

    champion: Version
    promoted: bool
    reason: str


class Gate:
    def __init__(
        self, store: Store, measure: Callable[[Embedder, str], Mapping[str, float]], min_gain: float
    ) -> None:
        self._store = store
        self._measure = measure
        self._min_gain = min_gain
        self._scores: dict[str, float] = {}

    def score(self, version: Version) -> float:
        """The mean over the development tasks; 0 where there are none, so that nothing moves."""
        if version.source not in self._scores:
            model = load_uri(self._store.uri, version.uri)
            identity = version.model_hash or f"{version.name}-{version.number}"
            scores = self._measure(model, identity).values()
            self._scores[version.source] = sum(scores) / max(1, len(scores))
        return self._scores[version.source]

    def contest(self, name: str, challengers: Sequence[Version]) -> Decision:
        """Set the best challenger against the champion of the registered model `name`."""
        best = max(challengers, key=self.score)
        holder = champion(self._store, name)
        if holder is None:
            reason = f"the first champion, with {self.score(best):.4f}"
        elif holder.model_hash == best.model_hash:
            return Decision(holder, False, f"already champion, with {self.score(best):.4f}")
        else:
            reason = (
                f"the challenger scores {self.score(best):.4f} against {self.score(holder):.4f}"
            )
            if not self.score(best) > self.score(holder) + self._min_gain:
                return Decision(holder, False, f"kept: {reason}")
        winner = find_version(self._store, name, best.model_hash or "") or add_version(
            self._store, name, best.source, best.run_id, best.tags
        )
        self._store.client.set_model_version_tag(name, str(winner.number), "promoted", reason)
        crown(self._store, winner)
        return Decision(winner, True, f"promoted: {reason}")
