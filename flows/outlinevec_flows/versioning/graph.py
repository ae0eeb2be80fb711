"""What a stage declares, and the dvc.yaml that is written from those records."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

KEY = "${key}"
FINGERPRINTS = "data/fingerprints"

_HEADER = """\
# The pipeline's graph. `dvc repro`, `outlinevec run` and the deployments run these same stages.
# `outlinevec upgrade` writes this file from the installed stages, and keeps your edits.
#
# Outputs persist, so a stage that fails leaves the earlier result whole; each stage replaces its
# outputs by renaming. data/fingerprints/ stands for the installed code that a stage uses.
# state/bin and .venv/bin find the command where its environment is not activated.
"""
_COMMAND = 'env PATH="$PATH:state/bin:.venv/bin:$DVC_ROOT/state/bin" outlinevec stage'


@dataclass(frozen=True, kw_only=True)
class Stage:
    """`run` takes the workspace, its params and, with `foreach`, a key. Paths are DVC's."""

    name: str
    run: Callable[..., None]
    outs: Sequence[str] = ()
    deps: Sequence[str] = ()
    params: Sequence[str] = ()
    metrics: Sequence[str] = ()
    plots: Mapping[str, Any] = field(default_factory=dict)
    foreach: Mapping[str, str] = field(default_factory=dict)  # by DVC stage, a part of params.yaml
    argument: str = KEY
    every_time: bool = False
    cached: bool = True  # whether DVC keeps copies of `outs`
    shares_code_with: str | None = None  # another stage, or KEY for the family's other stages

    @property
    def fingerprint(self) -> str | None:
        """The name of the file that stands for its code."""
        return None if self.every_time else self.shares_code_with or self.name


def graph_file(stages: Iterable[Stage]) -> str:
    entries: dict[str, Any] = {}
    plots: list[Any] = []
    for stage in stages:
        each = {n: {"foreach": f"${{{p}}}", "do": _entry(stage)} for n, p in stage.foreach.items()}
        entries |= each or {stage.name: _entry(stage)}
        plots += [{path: options} for path, options in stage.plots.items()]
    graph = {"vars": [{"stage": _COMMAND}], "stages": entries, "plots": plots}
    yaml = YAML()
    yaml.width = 100
    yaml.dump(graph, text := StringIO())
    return _HEADER + text.getvalue()


def _entry(stage: Stage) -> dict[str, Any]:
    kept = {"persist": True} if stage.cached else {"persist": True, "cache": False}
    entry = {
        "cmd": " ".join(["${stage}", stage.name, *([stage.argument] if stage.foreach else [])]),
        "always_changed": stage.every_time,
        "deps": [*stage.deps, *([f"{FINGERPRINTS}/{name}"] if (name := stage.fingerprint) else [])],
        "params": list(stage.params),
        "outs": [{path: dict(kept)} for path in stage.outs],
        "metrics": [{path: {**kept, "cache": False}} for path in stage.metrics],  # git keeps them
    }
    return {key: value for key, value in entry.items() if value}
