"""What a server is started with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from outlinevec.serving.served import Served
from outlinevec.tagging.entries import Catalog
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker


@dataclass(frozen=True)
class Offer:
    """What a server has. No request can add to it."""

    models: Served
    workspace: Workspace | None = None
    catalogs: Mapping[str, Catalog] = field(default_factory=dict)
    reranker: "Reranker | None" = None
