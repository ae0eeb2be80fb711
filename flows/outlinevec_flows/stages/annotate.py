"""The manifest's documents into sentences and dependencies."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from joblib import cpu_count

from outlinevec.corpus.build import Workers, annotations, build_corpus
from outlinevec.corpus.parse_cache import ParseCache
from outlinevec.document import Annotation
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.manifest import Entry, read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.fingerprints import fingerprint
from outlinevec_flows.params import Params
from outlinevec_flows.team_settings import DASK

log = logging.getLogger(__name__)

_PROSE = ("body", "list_item")


def annotate(workspace: Workspace, params: Params) -> None:
    entries = read_manifest(workspace.manifest)
    summary = build_corpus(entries, *_means(workspace, params), workspace.corpus)
    log.info(
        "%d documents, %d sentences, %d dependencies; %d quarantined",
        summary.documents,
        summary.sentences,
        sum(summary.dependencies.values()),
        len(summary.quarantine),
    )


def read_entries(
    workspace: Workspace, params: Params, entries: Sequence[Entry]
) -> dict[str, list[str]]:
    """The prose sentences of each readable entry, by identity. The stage need not read it again."""
    return {
        entry.identity: [sentence.text for sentence in result.sentences if sentence.role in _PROSE]
        for entry, result in annotations(entries, *_means(workspace, params))
        if isinstance(result, Annotation)
    }


def _means(workspace: Workspace, params: Params) -> tuple[RawStore, ParseCache, list[int], Workers]:
    windows = params.annotate.windows
    cache = ParseCache(workspace.state / "parsed", fingerprint("annotate", windows))
    workers: Workers = _on_dask if os.environ.get(DASK) else cpu_count()
    return RawStore(workspace.raw), cache, windows, workers


def _on_dask(
    files: Sequence[tuple[Path, str]], windows: Sequence[int]
) -> Iterator[Annotation | UnreadableDocument]:
    from outlinevec_flows.cluster import annotate_on_cluster

    return annotate_on_cluster(files, windows)
