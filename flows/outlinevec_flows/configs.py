"""The schemas of the files in a workspace's configs/ folder."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    Tag,
    ValidationError,
    model_validator,
)

from outlinevec.errors import OutlinevecError
from outlinevec.models.families import FAMILIES
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Fraction, Params, Positive, Share, read_params
from outlinevec_flows.strict_yaml import Strict, describe, read_yaml, require_known

TABLES = ("documents", "sentences", "dependencies", "coverage")


class RangeConfig(Strict):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("make `low` at most `high`, and above 0 for a log range")
        return self


Choices = Annotated[list[bool | int | float | str], Field(min_length=1)]
Options = Annotated[
    Annotated[RangeConfig, Tag("range")] | Annotated[Choices, Tag("choices")],
    Discriminator(lambda given: "range" if isinstance(given, dict) else "choices"),
]


class ExpectationConfig(Strict):
    type: str
    kwargs: dict[str, Any] = Field(default_factory=dict)
    severity: Literal["critical", "warning"] = "critical"


class GateConfig(Strict):
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    min_gain: NonNegativeFloat = 0.0
    tolerance: NonNegativeFloat = 0.03
    tolerances: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    similarity_floor: Fraction = 0.9
    approval: Literal["automatic", "manual"] = "automatic"


class ScreeningConfig(Strict):
    known_words: Fraction = 0.6
    word_order: NonNegativeFloat = 1.15
    repetition: Fraction = 0.8
    flood_documents: PositiveInt = 10
    flood_familiarity: Fraction = 0.9


class RetrainConfig(Strict):
    schedule: str | None = "0 3 * * *"
    timezone: str = "UTC"
    min_new_documents: PositiveInt = 20
    min_new_terms: PositiveInt = 10
    families: Annotated[list[str], Field(min_length=1)] = ["static", "champion"]
    steps_share: Positive = 0.5
    learning_rate_share: Positive = 0.5
    new_share: Share = 0.3
    screening: ScreeningConfig | None = ScreeningConfig()

    @model_validator(mode="after")
    def _usable(self) -> Self:
        for key in self.families:
            require_known("family", key, [*FAMILIES, "champion"])
        if self.schedule is not None and len(self.schedule.split()) != 5:
            raise ValueError("schedule: write five cron fields, like '0 3 * * *', or null")
        try:
            self.next_run(datetime.now(UTC))
        except (CronSimError, StopIteration) as error:
            raise ValueError(
                f"schedule: {self.schedule!r} is not a cron expression; write one like '0 3 * * *'"
            ) from error
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise ValueError(
                f"timezone: {self.timezone!r} is unknown; write one like Europe/Berlin"
            ) from error
        return self

    def next_run(self, after: datetime) -> datetime | None:
        local = after.astimezone(ZoneInfo(self.timezone))
        return next(CronSim(self.schedule, local)) if self.schedule is not None else None


def read_space(workspace: Workspace, key: str, defaults: Strict) -> dict[str, Options]:
    path = workspace.configs / "search" / f"{key}.yaml"
    space = read_yaml(path, dict[str, Options])
    if fixed := space.keys() & {"base", "kinds"}:
        raise OutlinevecError(f"{path}: {min(fixed)} cannot be searched; set it in params.yaml")
    for name, options in space.items():
        for value in (options.low, options.high) if isinstance(options, RangeConfig) else options:
            try:
                defaults.model_validate({**defaults.model_dump(), name: value})
            except ValidationError as error:
                raise OutlinevecError(f"{path}: {describe(error.errors()[0])}") from error
    return space


def read_suites(workspace: Workspace) -> dict[str, list[ExpectationConfig]]:
    folder = workspace.configs / "expectations"
    return {name: read_yaml(folder / f"{name}.yaml", list[ExpectationConfig]) for name in TABLES}


def read_gate(workspace: Workspace) -> GateConfig:
    return read_yaml(workspace.configs / "gate.yaml", GateConfig)


def read_retraining(workspace: Workspace) -> RetrainConfig:
    return read_yaml(workspace.configs / "retrain.yaml", RetrainConfig)


def check_workspace(workspace: Workspace) -> Params:
    """Read every config file, so that a mistake stops a run at its start."""
    from outlinevec.evaluation.benchmarks import BENCHMARKS, own

    params = read_params(workspace)
    try:
        for name in params.benchmarks:
            if own.is_file_name(name):
                own.read_pairs(workspace.benchmarks / name)
            else:
                require_known("benchmark", name, BENCHMARKS)
    except ValueError as error:
        raise OutlinevecError(f"{workspace.params}: benchmarks: {error}") from error
    for key in params.tune:
        read_space(workspace, key, params.models[key])
    read_suites(workspace)
    read_gate(workspace)
    read_retraining(workspace)
    return params
