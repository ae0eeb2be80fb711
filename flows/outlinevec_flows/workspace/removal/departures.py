"""Documents that have left their source, and so must leave the corpus and the index."""

import pyarrow.parquet as pq

from outlinevec.errors import OutlinevecError
from outlinevec.sources.manifest import read_manifest
from outlinevec.workspace import Workspace

STAGES = ("ingest", "annotate")
_PENDING = "departures.pending"  # outlasts a run that stops between the corpus and the index


def notice(workspace: Workspace) -> int:
    """Count those that the corpus has and the manifest no longer does."""
    listed = {entry.identity for entry in read_manifest(workspace.manifest)}
    gone = sum(
        name not in listed
        for shard in workspace.corpus.glob("documents/*.parquet")
        for name in pq.ParquetFile(shard).read(["document"])["document"].to_pylist()
    )
    if gone:
        (workspace.state / _PENDING).touch()
    return gone


def are_pending(workspace: Workspace) -> bool:
    return (workspace.state / _PENDING).exists()


def unindex(workspace: Workspace) -> list[str]:
    """Once the corpus lacks them. Returns the fault, if the next retraining must try again."""
    from outlinevec_flows.services.indexing import refresh_index

    try:
        if workspace.index.exists():
            refresh_index(workspace)
    except OutlinevecError as error:
        return [f"the search index still has removed documents: {error}"]
    (workspace.state / _PENDING).unlink()
    return []
