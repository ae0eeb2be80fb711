"""The `search` section of params.yaml."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from outlinevec.bounds import Bounds, Name

Stored = Literal["sentence", "passage"]
Unit = Literal["sentence", "passage", "document"]


def stored_for(unit: Unit) -> Stored:
    """A document is found by its best passage."""
    return "sentence" if unit == "sentence" else "passage"


@dataclass(frozen=True)
class SearchSettings:
    model: Name = "champion"
    units: Annotated[list[Stored], Bounds(min_length=1)] = field(
        default_factory=lambda: ["sentence"]
    )
    reranker: Name = "cross-encoder/ms-marco-MiniLM-L6-v2"
