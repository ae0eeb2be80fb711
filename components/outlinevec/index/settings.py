"""The `search` section of params.yaml, and what a search may ask for."""

from dataclasses import dataclass
from typing import Literal

from outlinevec.bounds import Name

Exported = Literal["sentence", "passage"]
Unit = Literal["sentence", "passage", "document"]


@dataclass(frozen=True)
class SearchSettings:
    model: Name = "champion"
    reranker: Name = "cross-encoder/ms-marco-MiniLM-L6-v2"
