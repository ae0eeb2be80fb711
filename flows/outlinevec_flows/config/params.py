"""The schema of params.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
    with_config,
)
from typing_extensions import TypedDict

from outlinevec.bounds import Count, CountOrZero, Name, NonNegative, Positive
from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.splits import Split
from outlinevec.index.settings import SearchSettings
from outlinevec.models.families import families, family
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.config.sources import SourceParams, with_listed_sources
from outlinevec_flows.config.strict_yaml import STRICT, Section, Strict, read_yaml, require_known


class AnnotateParams(Strict):
    windows: list[int] = [-1]

    @field_validator("windows")
    @classmethod
    def _usable(cls, windows: list[int]) -> list[int]:
        if -1 not in windows or 0 in windows:
            raise ValueError("every family needs the previous sentence; include -1, and not 0")
        return sorted(set(windows))


def _by_family(given: Any, schemas: Mapping[str, type | None]) -> dict[str, Any]:
    """Each key's value is checked against its own family's settings."""
    usable: Any = {key: Section[schema] for key, schema in schemas.items() if schema}  # type: ignore[valid-type, misc]
    for key in given if isinstance(given, dict) else ():
        require_known("family", str(key), usable)
    keyed = TypedDict("Families", usable, total=False)  # type: ignore[misc]
    return dict(TypeAdapter(with_config(STRICT)(keyed)).validate_python(given))


@dataclass(frozen=True)
class _Scheduled(Schedule):
    @property
    def schedule(self) -> Schedule:
        return Schedule(self.steps, self.checks, self.dev_targets)


@dataclass(frozen=True, kw_only=True)
class TuneParams(_Scheduled):
    trials: CountOrZero
    checks: Count = 4
    dev_targets: Count = 400
    workers: Count = 1
    seconds: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class TrainParams(_Scheduled):
    study: str
    start_from: Name | None = None
    processes: Count = 1
    checkpoint_seconds: NonNegative = 60


class EvaluateParams(Strict):
    loss_targets: Count = 4000
    base_models: list[str] = []


class TaggingParams(Strict):
    catalog: Name | None = None

    def file(self, workspace: Workspace) -> Path | None:
        return workspace.root / Path(self.catalog).expanduser() if self.catalog else None


class RetentionParams(Strict):
    rollbacks: CountOrZero = 2
    newest: Count = 1
    days: NonNegative = 30


class Params(Strict):
    profile: str
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    sources: list[SourceParams]
    allow_tlp_red: bool = False
    datasets: list[str] = []
    benchmarks: list[str]
    annotate: AnnotateParams
    prepare: Section[PrepareSettings]
    models: dict[str, Any]
    tune: dict[str, Section[TuneParams]]
    train: Annotated[dict[str, Section[TrainParams]], Field(min_length=1)]
    join: dict[str, Any]
    evaluate: EvaluateParams
    coreference: list[Literal["ours"]] = []
    tagging: TaggingParams = TaggingParams()
    search: Section[SearchSettings] = SearchSettings()
    # Here and not in configs/, which an upgrade fills in: only its owner may turn it on.
    retention: RetentionParams | None = None

    @field_validator("models", mode="plain")
    @classmethod
    def _trained(cls, given: Any) -> dict[str, Any]:
        if isinstance(given, dict) and isinstance(given.get("static"), dict):
            given["static"].pop("term_documents", None)  # which stored settings may hold
        return _by_family(given, {one.key: one.settings for one in families() if one.learners})

    @field_validator("join", mode="plain")
    @classmethod
    def _joined(cls, given: Any) -> dict[str, Any]:
        return _by_family(given, {one.key: one.settings for one in families() if one.join})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in (*self.tune, *self.train):
            require_known("key of `models` under `tune` or `train`", key, self.models)
        for key, training in self.train.items():
            require_known(f"key of `tune` in train.{key}.study", training.study, self.tune)
            if type(self.models[key]) is not type(self.models[training.study]):
                raise ValueError(f"train.{key}.study has other parameters; name {key}'s own")
        for key in self.join:
            if not set(parts := family(key).parts) <= set(self.train):
                needs = " and ".join(parts)
                raise ValueError(f"join: {key} needs {needs} under `train`; or write {{}}")
        if self.tagging.catalog and not self.base_models:
            raise ValueError("tagging.catalog needs a base model; name one in evaluate.base_models")
        names = [source.name for source in self.sources]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"sources: {min(repeated)!r} names two sources; rename one")
        return self

    @property
    def families(self) -> list[str]:
        return [*self.train, *self.join]

    @property
    def splits(self) -> dict[str, Split]:
        """Of the sources that go into one split whole."""
        return {source.name: source.split for source in self.sources if source.split}

    @property
    def recurrent(self) -> bool:
        """Whether a recurrent family is trained or tuned."""
        return any(family(key).network for key in (*self.train, *self.tune))

    def parts_of(self, key: str) -> list[str]:
        """The trained families that a joined one is made of."""
        joined = family(key)
        return [*joined.parts, *(part for part in joined.optional_parts if part in self.train)]

    def base_of(self, key: str) -> str | None:
        """The pretrained model that a family starts from, if any."""
        if key in self.join:
            return self.base_of(family(key).parts[0])
        return getattr(self.models[key], "base", None)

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
