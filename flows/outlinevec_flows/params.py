"""The schema of params.yaml."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from outlinevec.models.families import FAMILIES
from outlinevec.workspace import Workspace
from outlinevec_flows.strict_yaml import Strict, read_yaml, require_known

Share = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]


class SourceParams(Strict):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    path: Annotated[str, Field(min_length=1)]
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    exclude: list[str] = ["LICENSE", "LICENSE.*", "_LICENSE.*", "*.css", "*.js"]

    @field_validator("path")
    @classmethod
    def _local(cls, path: str) -> str:
        if "://" in path:
            raise ValueError(f"{path} is a URL; save its documents in a folder and name that")
        return path

    def location(self, workspace: Workspace) -> Path:
        return workspace.root / Path(self.path).expanduser()


class AnnotateParams(Strict):
    windows: list[int] = [-1]

    @field_validator("windows")
    @classmethod
    def _usable(cls, windows: list[int]) -> list[int]:
        if -1 not in windows or 0 in windows:
            raise ValueError("every family needs the previous sentence; include -1, and not 0")
        return sorted(set(windows))


class PrepareParams(Strict):
    dev_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.1
    test_share: Annotated[float, Field(ge=0, lt=0.5)] = 0.1
    near_copy_similarity: Annotated[float, Field(ge=0.3, le=1)] = 0.85
    max_repeats: PositiveInt = 2
    min_words: PositiveInt = 3
    max_words: PositiveInt = 30
    vocabulary_size: PositiveInt = 20000
    min_count: PositiveInt = 2
    oov_positions: PositiveInt = 4
    word_size: PositiveInt = 128
    cbow_epochs: PositiveInt = 10


class ModelParams(Strict):
    hidden_size: PositiveInt
    optimizer: Literal["adagrad", "adam"]
    learning_rate: Annotated[float, Field(gt=0, le=1e36)]  # more overflows a 32-bit float
    batch_size: PositiveInt = 64
    cell: Literal["gru", "lstm"] = "gru"
    dropout: Share = 0.0
    freeze_words: bool = False
    max_governors: PositiveInt = 8
    softmax_samples: NonNegativeInt = 512
    clip_norm: Positive = 5.0


class TuneParams(Strict):
    trials: NonNegativeInt
    steps: PositiveInt
    checks: PositiveInt = 4
    dev_targets: PositiveInt = 400


class TrainParams(Strict):
    study: str
    steps: PositiveInt
    checks: PositiveInt = 10
    dev_targets: PositiveInt = 1000


class EvaluateParams(Strict):
    loss_targets: PositiveInt = 4000


class Params(Strict):
    profile: str
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    sources: list[SourceParams]
    datasets: list[str] = []
    benchmarks: list[str]
    annotate: AnnotateParams
    prepare: PrepareParams
    models: dict[str, ModelParams]
    tune: dict[str, TuneParams]
    train: Annotated[dict[str, TrainParams], Field(min_length=1)]
    evaluate: EvaluateParams

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in self.models:
            require_known("family under `models`", key, FAMILIES)
        for key in (*self.tune, *self.train):
            require_known("key of `models` under `tune` or `train`", key, self.models)
        for key, training in self.train.items():
            require_known(f"key of `tune` in train.{key}.study", training.study, self.tune)
        names = [source.name for source in self.sources]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"sources: {min(repeated)!r} names two sources; rename one")
        return self

    @property
    def smoke_test(self) -> bool:
        return any(name.startswith("sample-") for name in self.benchmarks)


def read_params(workspace: Workspace) -> Params:
    return read_yaml(workspace.params, Params)
