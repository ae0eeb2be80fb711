"""Builds the annotated corpus: read what is new, then resolve every document's links afresh."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from outlinevec.corpus.parse_cache import ParseCache
from outlinevec.corpus.shards import CorpusDocument, CorpusSummary, write_corpus
from outlinevec.document import Annotation
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.progress import counted
from outlinevec.sources.found import Quarantined
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.storage import replacing
from outlinevec.structure.isolation import annotate_files
from outlinevec.structure.links import LinkIndex

log = logging.getLogger(__name__)

# These lie with the machine, so they are not cached and the next build tries again.
_PASSING_FAULTS = ("timeout", "crashed", "needs pandoc")
_NAMED_IN_LOG = 10
_DOCUMENTS_PER_PROCESS = 100  # with fewer, a process's start costs more than it saves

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
) -> CorpusSummary:
    links = LinkIndex()
    quarantined: dict[str, Quarantined] = {}
    for entry, result in annotations(entries, store, cache, windows, workers):
        if isinstance(result, UnreadableDocument):
            quarantined[entry.identity] = Quarantined(entry.identity, result.reason, result.detail)
        else:
            urls = [url for url in (entry.url, result.url) if url]
            links.add(entry.identity, entry.source, entry.path, result.title, urls, result.aliases)

    quarantine = [quarantined[identity] for identity in sorted(quarantined)]
    for item in quarantine[:_NAMED_IN_LOG]:
        log.warning("quarantined %s: %s: %s", item.path, item.reason, item.detail)
    if len(quarantine) > _NAMED_IN_LOG:
        log.warning("%d quarantined in all; `outlinevec status` lists them", len(quarantine))
    if len(quarantine) == len(entries):
        raise OutlinevecError(
            f"the corpus is empty: none of its {len(entries)} files could be read as a document; "
            "point `sources` in params.yaml at HTML, Markdown, text, PDF or Office files"
        )

    def linked() -> Iterator[CorpusDocument]:
        for entry in entries:
            if entry.identity in quarantined:
                continue
            annotation = cache.get(entry)
            if not isinstance(annotation, Annotation):
                raise OutlinevecError("the parse cache was changed during the run; run again")
            yield CorpusDocument(entry, links.resolve(annotation, entry.identity))

    with replacing(folder) as draft:
        return write_corpus(draft, linked(), quarantine)


def annotations(
    entries: Sequence[Entry],
    store: RawStore,
    cache: ParseCache,
    windows: Sequence[int],
    workers: Workers,
) -> Iterator[tuple[Entry, Annotation | UnreadableDocument]]:
    """Those in the cache first. The others are read, and cached as they come."""
    new: list[Entry] = []
    for entry in entries:
        if (cached := cache.get(entry)) is not None:
            yield entry, cached
        elif store.path(entry.content_hash).exists():
            new.append(entry)
        else:
            raise OutlinevecError(
                f"{store.folder} lacks the bytes of {entry.identity}; "
                "restore its source and run again, or use `dvc checkout`"
            )
    log.info("%d documents to read, %d already read", len(new), len(entries) - len(new))
    if not new:
        return
    files = [(store.path(entry.content_hash), PurePosixPath(entry.path).name) for entry in new]
    if isinstance(workers, int):
        read = annotate_files(files, windows, min(workers, 1 + len(new) // _DOCUMENTS_PER_PROCESS))
    else:
        read = workers(files, windows)
    for entry, result in counted(zip(new, read, strict=True), len(new), "documents read"):
        if isinstance(result, Annotation) or result.reason not in _PASSING_FAULTS:
            cache.put(entry, result)
        yield entry, result
