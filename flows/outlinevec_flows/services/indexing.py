"""Brings the search index up to date, with the Dask cluster if there is one."""

import os

from outlinevec import searching
from outlinevec.index.settings import Stored
from outlinevec.workspace import Workspace
from outlinevec_flows.config.team import DASK


def refresh_index(workspace: Workspace, *more: Stored) -> None:
    cluster = None
    if os.environ.get(DASK):
        from outlinevec_flows.services.cluster_encoding import encode_on_cluster as cluster
    searching.refresh_index(workspace, *more, cluster=cluster)
