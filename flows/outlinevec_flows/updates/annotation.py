"""Annotates a workspace's documents through its parse cache, here or on Dask."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from joblib import cpu_count

from outlinevec.corpus.build import Workers, annotations, build_corpus
from outlinevec.corpus.shards import CorpusSummary
from outlinevec.document import Annotation
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.manifest import Entry, read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.structure.parse_cache import ParseCache
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.config.team import DASK
from outlinevec_flows.versioning.fingerprints import digest, reader_fingerprint

_PROSE = ("body", "list_item")


def annotate_corpus(workspace: Workspace, params: Params) -> CorpusSummary:
    entries = read_manifest(workspace.manifest)
    shards = workspace.shards / "annotate"
    store = RawStore(workspace.raw)
    return build_corpus(entries, store, *_means(workspace, params), workspace.corpus, shards)


def read_annotations(
    workspace: Workspace, params: Params, entries: Sequence[Entry], store: RawStore
) -> Iterator[tuple[Entry, Annotation | UnreadableDocument]]:
    return annotations(entries, store, *_means(workspace, params))


def read_entries(
    workspace: Workspace, params: Params, entries: Sequence[Entry]
) -> dict[str, list[str]]:
    """The prose sentences of each readable entry, by identity. The stage need not read it again."""
    return {
        entry.identity: [sentence.text for sentence in result.sentences if sentence.role in _PROSE]
        for entry, result in read_annotations(workspace, params, entries, RawStore(workspace.raw))
        if isinstance(result, Annotation)
    }


def parse_cache(workspace: Workspace, params: Params) -> ParseCache:
    version = digest([], reader_fingerprint(), params.annotate.windows)
    return ParseCache(workspace.state / "parsed", version, cache(_programs))


def _programs() -> str:
    """Changes when a program that some formats need is installed or replaced."""
    from outlinevec.reading import tesseract
    from outlinevec.reading.converted import find_pandoc

    pandoc = find_pandoc()
    return digest([], pandoc and (pandoc, Path(pandoc).stat().st_ctime), tesseract.lacking())


def _means(workspace: Workspace, params: Params) -> tuple[ParseCache, list[int], Workers]:
    workers: Workers = _on_dask if os.environ.get(DASK) else cpu_count()
    return parse_cache(workspace, params), params.annotate.windows, workers


def _on_dask(
    files: Sequence[tuple[Path, str]], windows: Sequence[int]
) -> Iterator[Annotation | UnreadableDocument]:
    from outlinevec_flows.services.cluster import annotate_on_cluster

    return annotate_on_cluster(files, windows)
