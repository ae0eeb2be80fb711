"""The families by key. Naming one, or reading its record, does not import torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outlinevec.families import Inputs, Learners
    from outlinevec.models.embedder import Embedder
    from outlinevec.models.network import Network
    from outlinevec.models.settings import Architecture

# Each family's record, by its module in outlinevec.families and its name there.
FAMILIES = {
    "ours": "recurrent:OURS",
    "ours-dep": "recurrent:OURS_DEP",
    "cse1": "recurrent:CSE1",
    "cse2": "recurrent:CSE2",
    "skip-thought": "recurrent:SKIP_THOUGHT",
    "static": "static:STATIC",
    "transformer": "transformer:TRANSFORMER",
    "hybrid": "hybrid:HYBRID",
}

BASE = "base"
MODELS = {**FAMILIES, BASE: "transformer:UNADAPTED"}
"""With the unadapted base model, which is stored and served like a family's."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """All that the platform knows of a family. It is either trained, or joined from `parts`."""

    key: str
    load: Callable[[Path, dict[str, Any]], "Embedder"]  # from a folder and its header
    requirements: tuple[str, ...]  # the packages that loading needs, besides numpy and safetensors
    limit: str  # for its card; {max_words} stands for prepare.max_words
    exports: bool = False  # whether its folder is a sentence-transformers model
    settings: type | None = None  # a dataclass; a field named `base` names a pretrained model
    learners: Callable[["Inputs"], "Learners"] | None = None
    network: Callable[["Architecture"], "Network[Any]"] | None = None  # of a recurrent family
    parts: tuple[str, ...] = ()
    optional_parts: tuple[str, ...] = ()  # which follow `parts` if the workspace trains them
    join: Callable[["Inputs", Sequence["Embedder"]], "Embedder"] | None = None


def family(key: str) -> Family:
    found: Family = resolve_name(f"outlinevec.families.{MODELS[key]}")
    return found


def families() -> list[Family]:
    return list(map(family, FAMILIES))


def family_module(key: str) -> str:
    return f"outlinevec.families.{MODELS[key].partition(':')[0]}"


def recurrent_keys() -> list[str]:
    return [one.key for one in families() if one.network]


def build_network(shape: "Architecture") -> "Network[Any]":
    if (network := family(shape.key).network) is None:
        raise ValueError(f"{shape.key} is not a recurrent family")
    return network(shape)
