"""The manifest's documents into sentences and dependencies."""

import logging

from joblib import cpu_count

from outlinevec.corpus.build import build_corpus
from outlinevec.corpus.parse_cache import ParseCache
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.fingerprints import fingerprint
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)

_DOCUMENTS_PER_WORKER = 100  # with fewer, a worker's start costs more than it saves


def annotate(workspace: Workspace, params: Params) -> None:
    entries = read_manifest(workspace.manifest)
    windows = params.annotate.windows
    summary = build_corpus(
        entries,
        RawStore(workspace.raw),
        ParseCache(workspace.state / "parsed", fingerprint("annotate", windows)),
        windows,
        min(cpu_count(), 1 + len(entries) // _DOCUMENTS_PER_WORKER),
        workspace.corpus,
    )
    log.info(
        "%d documents, %d sentences, %d dependencies; %d quarantined",
        summary.documents,
        summary.sentences,
        sum(summary.dependencies.values()),
        len(summary.quarantine),
    )
