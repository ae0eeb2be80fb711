"""Brings the search index up to date, with the Dask cluster if there is one."""

import os
from collections.abc import Iterable, Iterator

from outlinevec import searching
from outlinevec.index.settings import Stored
from outlinevec.models.embedder import Batch, Embedder, Vectors
from outlinevec.workspace import Workspace
from outlinevec_flows.config.team import DASK


def refresh_index(workspace: Workspace, *more: Stored) -> None:
    searching.refresh_index(workspace, *more, cluster=_on_dask if os.environ.get(DASK) else None)


def _on_dask(model: Embedder, batches: Iterable[Batch]) -> Iterator[Vectors]:
    from outlinevec_flows.services.cluster_encoding import encode_on_cluster

    return encode_on_cluster(model, batches)
