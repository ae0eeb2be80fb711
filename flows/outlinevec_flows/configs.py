"""The schemas of the files in a workspace's configs/ folder."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params, read_params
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
    min_gain: Annotated[float, Field(ge=0)] = 0.0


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
    return params
