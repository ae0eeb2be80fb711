"""Writes a workspace's corpus with a model's vectors, for a vector store."""

import logging
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.index.changes import read_held
from outlinevec.index.encoding import Former
from outlinevec.index.exporting import Export, Written, write_vectors
from outlinevec.index.header import read_header
from outlinevec.index.settings import Exported
from outlinevec.index.withdrawals import read_withdrawn
from outlinevec.loading import find_model
from outlinevec.models.vector_cache import VectorCache
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)


def export_vectors(
    workspace: Workspace, name: str, unit: Exported | None, out: Path, since: Path | None = None
) -> Written:
    """The default `unit` is that of the earlier file, `since`, or else the sentence.

    Passages take their vectors from the index if it has that model, and else from the cache.
    """
    earlier = read_held(since) if since else None
    unit = unit or (earlier.unit if earlier else "sentence")
    if earlier and earlier.unit != unit:
        raise OutlinevecError(f"{since} has a row for each {earlier.unit}, not each {unit}")
    found, had = find_model(name, workspace.root), Former()
    header = read_header(workspace.index) if unit == "passage" else None
    if header and header.model == found.identity():
        had = Former.open(workspace.index / header.name, header.dimension)
    if unit == "passage" and not had.vectors:
        model = found.load_whole().for_bulk(VectorCache(workspace.vectors))
    else:
        model = found.load()
    if earlier and earlier.model != model.version:
        log.warning(
            "every row changes, since %s is not %s; name that with --model to stay with it",
            model.version,
            earlier.model,
        )
    without = read_withdrawn(workspace).documents
    return write_vectors(workspace.corpus, model, out, Export(unit, without, had, earlier))
