"""The schema of params.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from outlinevec.models.families import NETWORKS
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.source_params import SourceParams, with_listed_sources
from outlinevec_flows.strict_yaml import Strict, read_yaml, require_known

Share = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1e36)]  # more overflows a 32-bit float
Kind = Literal["link", "table", "title", "heading", "list", "window"]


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


class RecurrentParams(Strict):
    hidden_size: PositiveInt
    optimizer: Literal["adagrad", "adam"]
    learning_rate: Rate
    batch_size: PositiveInt = 64
    cell: Literal["gru", "lstm"] = "gru"
    dropout: Share = 0.0
    freeze_words: bool = False
    max_governors: PositiveInt = 8
    softmax_samples: NonNegativeInt = 512
    clip_norm: Positive = 5.0
    cuda_graphs: bool = False


class PairParams(Strict):
    base: Annotated[str, Field(min_length=1)]
    kinds: dict[Kind, Annotated[float, Field(ge=0)]]
    learning_rate: Rate
    batch_size: Annotated[int, Field(ge=2)]
    scale: Positive
    distractors: Fraction
    blend: Fraction = 1.0


class StaticParams(PairParams):
    term_documents: PositiveInt = 5


class TransformerParams(PairParams):
    top_layers: PositiveInt = 4
    max_tokens: Annotated[int, Field(ge=8)] = 64
    gpu_batch_size: Annotated[int, Field(ge=2)] = 1024
    cache_above: PositiveInt = 256


_SCHEMAS: dict[str, type[Strict]] = {
    **dict.fromkeys(NETWORKS, RecurrentParams),
    "static": StaticParams,
    "transformer": TransformerParams,
}
_MODELS: TypeAdapter[dict[str, Strict]] = TypeAdapter(
    TypedDict("Models", _SCHEMAS, total=False)  # type: ignore[operator]
)


class JoinParams(Strict):
    static_share: Annotated[float, Field(gt=0, lt=1)] = 0.5


class TuneParams(Strict):
    trials: NonNegativeInt
    steps: PositiveInt
    checks: PositiveInt = 4
    dev_targets: PositiveInt = 400
    workers: PositiveInt = 1

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.steps, self.checks, self.dev_targets)


class TrainParams(Strict):
    study: str
    steps: PositiveInt
    start_from: Annotated[str, Field(min_length=1)] | None = None
    checks: PositiveInt = 10
    dev_targets: PositiveInt = 1000
    processes: PositiveInt = 1
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.steps, self.checks, self.dev_targets)


class EvaluateParams(Strict):
    loss_targets: PositiveInt = 4000
    base_models: list[str] = []


class SearchParams(Strict):
    model: Annotated[str, Field(min_length=1)] = "champion"


class Params(Strict):
    profile: str
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    sources: list[SourceParams]
    datasets: list[str] = []
    benchmarks: list[str]
    annotate: AnnotateParams
    prepare: PrepareParams
    models: dict[str, Strict]
    tune: dict[str, TuneParams]
    train: Annotated[dict[str, TrainParams], Field(min_length=1)]
    join: dict[Literal["hybrid"], JoinParams]
    evaluate: EvaluateParams
    coreference: list[Literal["ours"]] = []
    search: SearchParams = SearchParams()

    @field_validator("models", mode="plain")
    @classmethod
    def _by_family(cls, given: Any) -> dict[str, Strict]:
        for key in given if isinstance(given, dict) else ():
            require_known("family", str(key), _SCHEMAS)
        return _MODELS.validate_python(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in (*self.tune, *self.train):
            require_known("key of `models` under `tune` or `train`", key, self.models)
        for key, training in self.train.items():
            require_known(f"key of `tune` in train.{key}.study", training.study, self.tune)
            if type(self.models[key]) is not type(self.models[training.study]):
                raise ValueError(f"train.{key}.study has other parameters; name {key}'s own")
        if self.join and not {"static", "transformer"} <= set(self.train):
            raise ValueError("join: hybrid needs static and transformer under `train`; or write {}")
        names = [source.name for source in self.sources]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"sources: {min(repeated)!r} names two sources; rename one")
        return self

    @property
    def families(self) -> list[str]:
        return [*self.train, *self.join]

    def base_of(self, key: str) -> str | None:
        model = self.models[key]
        return model.base if isinstance(model, PairParams) else None

    @property
    def base_models(self) -> list[str]:
        """Those that the families start from, and those that are only compared with."""
        bases = (self.base_of(key) for key in (*self.train, *self.tune))
        return list(dict.fromkeys([*filter(None, bases), *self.evaluate.base_models]))

    @property
    def smoke_test(self) -> bool:
        return any(name.startswith("sample-") for name in self.benchmarks)


def read_params(workspace: Workspace) -> Params:
    params = read_yaml(workspace.params, Params)
    return params.model_copy(update={"sources": with_listed_sources(workspace, params.sources)})
