"""Builds the annotated corpus: read what is new, resolve all links, and remake changed shards."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TypeVar

from outlinevec.corpus.cache import Files, ShardCache, shard_cache
from outlinevec.corpus.shards import (
    CorpusDocument,
    CorpusSummary,
    in_shards,
    shard_files,
    write_shards,
)
from outlinevec.document import Annotation, Dependency
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.progress import counted
from outlinevec.sources.found import Quarantined
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.storage import replacing
from outlinevec.structure.isolation import annotate_files
from outlinevec.structure.links import LinkIndex
from outlinevec.structure.parse_cache import Head, ParseCache

log = logging.getLogger(__name__)

_NAMED_IN_LOG = 10
_DOCUMENTS_PER_PROCESS = 100  # with fewer, a process's start costs more than it saves

_Read = TypeVar("_Read", Head, Annotation)
Workers = (
    int
    | Callable[
        [Sequence[tuple[Path, str]], Sequence[int]], Iterator[Annotation | UnreadableDocument]
    ]
)
"""The most processes to use here, or what does the work of `annotate_files` elsewhere."""


def build_corpus(
    entries: Sequence[Entry],
    store: RawStore,
    cache: ParseCache,
    windows: Sequence[int],
    workers: Workers,
    folder: Path,
    shards: Path | None = None,
) -> CorpusSummary:
    """`shards` is a folder in which to keep the shards for the next build."""
    links = LinkIndex()
    quarantined: dict[str, Quarantined] = {}
    unread: dict[str, str] = {}
    for entry, result in _cached_or_read(entries, store, cache, cache.head, windows, workers):
        if isinstance(result, UnreadableDocument):
            quarantined[entry.identity] = Quarantined(entry.identity, result.reason, result.detail)
        else:
            urls = [url for url in (entry.url, result.url) if url]
            links.add(entry.identity, entry.source, entry.path, result.title, urls, result.aliases)
            if result.unread:
                unread[entry.identity] = "; ".join(result.unread)

    quarantine = [quarantined[identity] for identity in sorted(quarantined)]
    for item in quarantine[:_NAMED_IN_LOG]:
        log.warning("quarantined %s: %s: %s", item.path, item.reason, item.detail)
    if len(quarantine) > _NAMED_IN_LOG:
        log.warning("%d quarantined in all; `outlinevec status` lists them", len(quarantine))
    if unread:
        log.warning(
            "%d documents were read only in part; `outlinevec status` names them", len(unread)
        )
    if len(quarantine) == len(entries):
        raise OutlinevecError(
            f"the corpus is empty: none of its {len(entries)} files could be read as a document; "
            "point `sources` in params.yaml at HTML, Markdown, text, PDF or Office files"
        )

    readable = (entry for entry in entries if entry.identity not in quarantined)
    heads = ((entry, _still_there(cache.head(entry))) for entry in readable)
    runs = in_shards(heads, lambda item: (item[0].identity, item[1].sentences))
    with shard_cache(shards, cache.version) as kept, replacing(folder) as draft:
        made = (_shard(run, links, cache, kept) for run in runs)
        summary = write_shards(draft, made, quarantine, dict(sorted(unread.items())))
    log.info(
        "wrote %d of the corpus's %d shards; any others were up to date", kept.made, len(kept.used)
    )
    cache.keep_only(entries)
    return summary


def _shard(
    run: list[tuple[Entry, Head]], links: LinkIndex, cache: ParseCache, kept: ShardCache
) -> Files:
    def linked(entry: Entry) -> CorpusDocument:
        return CorpusDocument(entry, links.resolve(_still_there(cache.get(entry)), entry.identity))

    inputs = [(entry, _destinations(head, entry.identity, links)) for entry, head in run]
    return kept.get(inputs, lambda: shard_files([linked(entry) for entry, _ in run]))


def _destinations(head: Head, identity: str, links: LinkIndex) -> object:
    """Where each of a document's links leads now, which a new document can change."""
    edges = tuple(Dependency(n, "link", "?", None, href) for n, href in enumerate(head.hrefs))
    resolved = links.resolve(Annotation(head.title, (), edges, head.url), identity)
    return [(edge.target, edge.linked, edge.text) for edge in resolved.dependencies]


def _still_there(found: _Read | UnreadableDocument | None) -> _Read:
    if found is None or isinstance(found, UnreadableDocument):
        raise OutlinevecError("the parse cache was changed during the run; run again")
    return found


def annotations(
    entries: Sequence[Entry],
    store: RawStore,
    cache: ParseCache,
    windows: Sequence[int],
    workers: Workers,
) -> Iterator[tuple[Entry, Annotation | UnreadableDocument]]:
    return _cached_or_read(entries, store, cache, cache.get, windows, workers)


def _cached_or_read(
    entries: Sequence[Entry],
    store: RawStore,
    cache: ParseCache,
    look_up: Callable[[Entry], _Read | UnreadableDocument | None],
    windows: Sequence[int],
    workers: Workers,
) -> Iterator[tuple[Entry, _Read | Annotation | UnreadableDocument]]:
    """Those in the cache first. The others are read, and cached as they come."""
    new: list[Entry] = []
    for entry in entries:
        if (cached := look_up(entry)) is not None:
            yield entry, cached
        elif store.path(entry.content_hash).exists():
            new.append(entry)
        else:
            raise OutlinevecError(
                f"{store.folder} lacks the bytes of {entry.identity}; "
                "restore its source and run again, or use `dvc checkout`"
            )
    log.info("documents: %d to read, %d already read", len(new), len(entries) - len(new))
    if not new:
        return
    files = [(store.require_whole(one.content_hash), PurePosixPath(one.path).name) for one in new]
    if isinstance(workers, int):
        read = annotate_files(files, windows, min(workers, 1 + len(new) // _DOCUMENTS_PER_PROCESS))
    else:
        read = workers(files, windows)
    for entry, result in counted(zip(new, read, strict=True), len(new), "documents read"):
        cache.put(entry, result)
        yield entry, result
