"""The families by key. Naming one does not import torch; building its network does."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from outlinevec.document import window_kind
from outlinevec.models.settings import Architecture

if TYPE_CHECKING:
    from outlinevec.models.network import Network


def _module(name: str) -> Any:
    return import_module(f"outlinevec.models.{name}")


NETWORKS: dict[str, Callable[[Architecture], "Network[Any]"]] = {
    "ours": lambda shape: _module("ours").Ours(shape),
    "ours-dep": lambda shape: _module("ours").Ours(replace(shape, kinds=(window_kind(-1),))),
    "cse1": lambda shape: _module("cse").Cse(shape, k=1),
    "cse2": lambda shape: _module("cse").Cse(shape, k=2),
    "skip-thought": lambda shape: _module("skip_thought").SkipThought(shape),
}

FAMILIES = {
    **dict.fromkeys(NETWORKS, "recurrent:RecurrentEmbedder"),
    "static": "static:StaticEmbedder",
    "transformer": "transformer:TransformerEmbedder",
    "hybrid": "transformer:TransformerEmbedder",
}
"""Each family's class, by module and name."""

BASE = "base"
CLASSES = {**FAMILIES, BASE: FAMILIES["transformer"]}
"""With the unadapted base model, which is stored and served like a family's."""
