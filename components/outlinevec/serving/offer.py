"""What a server is started with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from outlinevec.serving.searches import OpenReranker
from outlinevec.serving.served import Served
from outlinevec.tagging.entries import Catalog
from outlinevec.workspace import Workspace


@dataclass(frozen=True)
class Offer:
    """What a server has. No request can add to it."""

    models: Served
    workspace: Workspace | None = None
    catalogs: Mapping[str, Catalog] = field(default_factory=dict)
    reranker: OpenReranker | None = None
