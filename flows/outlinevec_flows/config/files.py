"""The schemas of the files in a workspace's configs/ folder."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import (
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from outlinevec.bounds import Count, Positive, Share
from outlinevec.errors import OutlinevecError
from outlinevec.models.families import FAMILIES
from outlinevec.quality.settings import Expectation, ScreeningSettings
from outlinevec.registry.rules import Rules
from outlinevec.storage import write_json
from outlinevec.training.settings import STEPS_SHARE, Range, with_values
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params, read_params
from outlinevec_flows.config.strict_yaml import (
    Section,
    Strict,
    describe,
    read_yaml,
    require_known,
    validated,
)

TABLES = ("documents", "sentences", "dependencies", "coverage")


Choices = Annotated[list[bool | int | float | str], Field(min_length=1)]
Options = Annotated[
    Annotated[Section[Range], Tag("range")] | Annotated[Choices, Tag("choices")],
    Discriminator(lambda given: "range" if isinstance(given, dict) else "choices"),
]


class RetrainConfig(Strict):
    schedule: str | None = "0 3 * * *"
    timezone: str = "UTC"
    min_new_documents: Count = 20
    min_new_terms: Count = 10
    families: Annotated[list[str], Field(min_length=1)] = ["static", "champion"]
    steps_share: Positive = 0.5
    learning_rate_share: Positive = 0.5
    new_share: Share = 0.3
    retune_share: Share = 0.3
    screening: Section[ScreeningSettings] | None = ScreeningSettings()
    overdue_hours: Positive | None = 12
    dead_feed_days: Positive | None = 14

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


def read_space(workspace: Workspace, key: str, defaults: Any) -> dict[str, Options]:
    path = workspace.configs / "search" / f"{key}.yaml"
    space = read_yaml(path, dict[str, Options]) if path.exists() else {}
    space.pop("term_documents", None)  # which stored settings may hold
    schema: Any = Section[type(defaults)]  # type: ignore[misc]
    if fixed := space.keys() & {"base", "kinds"}:
        raise OutlinevecError(f"{path}: {min(fixed)} cannot be searched; set it in params.yaml")
    settings = asdict(defaults)
    for name, options in space.items():
        is_entry = isinstance(settings.get(name.partition(".")[0]), dict)
        for value in (options.low, options.high) if isinstance(options, Range) else options:
            try:
                if name == STEPS_SHARE:
                    validated({name: value}, dict[str, Positive])
                elif is_entry:
                    validated(with_values(settings, {name: value}), schema)
                else:
                    validated({**settings, name: value}, schema)
            except ValidationError as error:
                raise OutlinevecError(f"{path}: {describe(error.errors()[0])}") from error
    return space


def read_suites(workspace: Workspace) -> dict[str, list[Expectation]]:
    folder = workspace.configs / "expectations"
    return {name: read_yaml(folder / f"{name}.yaml", list[Section[Expectation]]) for name in TABLES}


def read_gate(workspace: Workspace) -> Rules:
    schema: Any = Section[Rules]
    rules: Rules = read_yaml(workspace.configs / "gate.yaml", schema)
    return rules


def read_retraining(workspace: Workspace) -> RetrainConfig:
    return read_yaml(workspace.configs / "retrain.yaml", RetrainConfig)


def check_workspace(workspace: Workspace) -> Params:
    """Read every config file, so that a mistake stops a run at its start."""
    from outlinevec.evaluation.benchmarks import BENCHMARKS, read_own

    params = read_params(workspace)
    try:
        for name in params.benchmarks:
            if read_own(workspace.benchmarks, name) is None:
                require_known("benchmark", name, BENCHMARKS)
    except ValueError as error:
        raise OutlinevecError(f"{workspace.params}: benchmarks: {error}") from error
    for key, study in params.tune.items():
        if not read_space(workspace, key, params.models[key]) and study.trials:
            raise OutlinevecError(
                f"{workspace.configs / 'search' / key}.yaml is missing or empty; write the values "
                f"to try there, or set tune.{key}.trials to 0"
            )
    read_suites(workspace)
    _check_tolerances(workspace, params)
    read_retraining(workspace)
    return params


def _check_tolerances(workspace: Workspace, params: Params) -> None:
    from outlinevec.evaluation.benchmarks import BENCHMARKS, own
    from outlinevec.evaluation.label_free import LINKS, MASKED, SECTIONS
    from outlinevec.evaluation.results import RECENT

    listed = (own.task_name(name) for name in params.benchmarks if name not in BENCHMARKS)
    sets = [*dict.fromkeys([*listed, *BENCHMARKS]), SECTIONS, MASKED, LINKS, RECENT]
    try:
        for name in read_gate(workspace).tolerances:
            require_known("development set", name, sets)
    except ValueError as error:
        raise OutlinevecError(f"{workspace.configs / 'gate.yaml'}: tolerances: {error}") from error


def check_run(workspace: Workspace) -> Params:
    """`check_workspace` at a run's start: a suite that stops it has failed the validation."""
    try:
        read_suites(workspace)
    except OutlinevecError as error:
        write_json(workspace.validation, {"success": False, "error": str(error)})
        raise
    return check_workspace(workspace)
