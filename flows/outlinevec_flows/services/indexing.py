"""Brings the search index up to date, with the Dask cluster if there is one."""

import logging
import os
from collections.abc import Iterable, Iterator

from outlinevec import searching
from outlinevec.errors import OutlinevecError
from outlinevec.loading import unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Batch, Cluster, Embedder, Vectors
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.config.team import DASK

log = logging.getLogger(__name__)


def refresh_index(workspace: Workspace) -> None:
    searching.refresh_index(workspace, _cluster())


def index_with_base(workspace: Workspace) -> None:
    """The base's one pass over the corpus. Search can then be used while the models are trained."""
    params = read_params(workspace)
    bases = list(filter(None, map(params.base_of, params.families)))
    if params.search.model != "champion" or not bases:
        return
    try:
        searching.index_with(workspace, unadapted(find_base(bases[-1], workspace.root)), _cluster())
    except OutlinevecError as error:
        log.warning("the search index will be built after the training: %s", error)
    else:
        log.info("`outlinevec search` can be used now, with the base model")


def _cluster() -> Cluster | None:
    return _on_dask if os.environ.get(DASK) else None


def _on_dask(model: Embedder, batches: Iterable[Batch]) -> Iterator[Vectors]:
    from outlinevec_flows.services.cluster_encoding import encode_on_cluster

    return encode_on_cluster(model, batches)
