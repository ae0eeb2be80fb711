"""What a run leaves for its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from outlinevec.evaluation.results import Results
from outlinevec.evaluation.suite import Suite
from outlinevec.models.families import BASE
from outlinevec.registry.decisions import Decision
from outlinevec.registry.store import Store
from outlinevec.registry.versions import OVERALL, Version
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params


@dataclass(frozen=True)
class FinishedRun:
    workspace: Workspace
    params: Params
    store: Store
    suite: Suite
    results: Results
    registered: Mapping[str, Version]  # by family
    decisions: Sequence[Decision]

    @property
    def trained(self) -> list[str]:
        """The families with a training of their own, which `hybrid` and `base` lack."""
        return [key for key in self.params.train if key in self.registered]

    @property
    def overall(self) -> Decision:
        return [decision for decision in self.decisions if decision.name == OVERALL][-1]

    @cached_property
    def challenger(self) -> Version:
        name, _, number = self.overall.challenger.rpartition("/")
        return self.version(name, int(number))

    @cached_property
    def former(self) -> Version | None:
        number = self.overall.former
        return None if number is None else self.version(OVERALL, number)

    @property
    def base_name(self) -> str | None:
        """The off-the-shelf model, as params.yaml names it."""
        return next(iter(self.params.base_models), None)

    @property
    def base_label(self) -> str:
        return Path(self.base_name or BASE).name

    def version(self, name: str, number: int) -> Version:
        return Version.of(self.store.client.get_model_version(name, str(number)))

    def scores(self, key: str) -> Mapping[str, float]:
        rows = self.results.rows
        return rows.get(key) or (rows.get(self.base_label, {}) if key == BASE else {})

    def called(self, version: Version) -> str:
        """Its family; with its number too, unless it is this run's."""
        family = family_of(version)
        if family == BASE:
            return self.base_label
        if any(own.model_hash == version.model_hash for own in self.registered.values()):
            return family
        return f"{family} ({version.name}/{version.number})"


def family_of(version: Version) -> str:
    return version.tags.get("family", "a model of no family")
