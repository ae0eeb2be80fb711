"""What a run leaves for its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from outlinevec.evaluation.results import Results
from outlinevec.evaluation.suite import Suite
from outlinevec.models.families import BASE, family
from outlinevec.registry.decisions import Decision
from outlinevec.registry.store import Store
from outlinevec.registry.versions import OVERALL, Version, numbered
from outlinevec.serving.aliases import waiting
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate
from outlinevec_flows.config.params import Params


@dataclass(frozen=True)
class FinishedRun:
    workspace: Workspace
    params: Params
    store: Store
    suite: Suite
    results: Results
    registered: Mapping[str, Version]  # by family
    decisions: Sequence[Decision]
    aside: Mapping[str, str] = field(default_factory=dict)  # as in `DevelopmentSets`

    @cached_property
    def notices(self) -> list[str]:
        """What a reader must know beside the verdict."""
        aside = (f"`{name}` did not decide: {why}." for name, why in self.aside.items())
        return [*aside, *waiting(self.workspace)]

    @property
    def trained(self) -> list[str]:
        """The families with a training of their own, which `hybrid` and `base` lack."""
        return [key for key in self.params.train if key in self.registered]

    @property
    def has_loss(self) -> bool:
        return any(family(key).network for key in self.registered)

    @property
    def contest(self) -> list[Decision]:
        """The decisions on the best of all. The last is the outcome."""
        return [decision for decision in self.decisions if decision.name == OVERALL]

    @cached_property
    def challenger(self) -> Version:
        return self.offered_in(self.contest[-1])

    @cached_property
    def former(self) -> Version | None:
        """The champion when the run began."""
        number = self.contest[0].former
        return None if number is None else numbered(self.store, OVERALL, number)

    @cached_property
    def confidence(self) -> str:
        return f"{100 * read_gate(self.workspace).confidence:g}%"

    @property
    def base_label(self) -> str:
        """The off-the-shelf model: the first of params.yaml's that could be scored."""
        labels = [Path(name).name for name in self.params.base_models]
        return next((label for label in labels if label in self.results.rows), BASE)

    def offered_in(self, decision: Decision) -> Version:
        name, _, number = decision.challenger.rpartition("/")
        return numbered(self.store, name, int(number))

    def scores(self, key: str) -> Mapping[str, float]:
        return self.results.rows.get(self.base_label if key == BASE else key, {})

    def called(self, version: Version) -> str:
        """Its family; with its number too, unless it is this run's."""
        if any(own.model_hash == version.model_hash for own in self.registered.values()):
            return self.base_label if version.family == BASE else version.family
        return f"{version.family} ({version.label})".lstrip()
