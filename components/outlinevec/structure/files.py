"""Annotates files and folders with no workspace. Links are resolved among the files given."""

import io
import os
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from outlinevec import tlp
from outlinevec.document import Annotation, Role
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.reading.dialogues import turns_of
from outlinevec.reading.dumps import read_collection
from outlinevec.sources.found import Quarantined
from outlinevec.sources.store import RawStore
from outlinevec.structure.isolation import annotate_files
from outlinevec.structure.links import LinkIndex

_FILES_PER_WORKER = 25  # fewer do not repay a worker's start
_MOST_WORKERS = 8
_MOST_PARTS = 1000


@dataclass(frozen=True, slots=True)
class Governor:
    """A text that gives context to a sentence.

    Attributes:
        kind: The structure that connects the two, such as `title`, `heading2`, `list` or `link`.
        text: The governor's text.
        index: The governor's own `index`, if it is a sentence of the same document.
    """

    kind: str
    text: str
    index: int | None = None


@dataclass(frozen=True, slots=True)
class AnnotatedSentence:
    """A sentence with its governors.

    Attributes:
        document: The path of the file that holds the sentence.
        index: The sentence's place in its document, counted from 0.
        role: `title`, `heading`, `body`, `list_item`, `table`, `caption`, `code` or `footnote`.
        text: The sentence.
        governors: The texts that give it context.
        marking: Its document's TLP marking, such as `TLP:AMBER`, if it has one.
    """

    document: str
    index: int
    role: Role
    text: str
    governors: tuple[Governor, ...]
    marking: str | None = None


@dataclass(frozen=True, slots=True)
class AnnotatedFiles:
    """The documents that were read and those that were not, each by its path."""

    read: dict[str, Annotation]
    unread: dict[str, UnreadableDocument]

    def documents(self) -> Iterator[list[AnnotatedSentence]]:
        """Each document's sentences."""
        for path, annotation in self.read.items():
            governors: defaultdict[int, list[Governor]] = defaultdict(list)
            for edge in annotation.dependencies:
                governors[edge.target].append(Governor(edge.kind, edge.text, edge.governor))
            yield [
                AnnotatedSentence(
                    path, s.index, s.role, s.text, tuple(governors[s.index]), annotation.marking
                )
                for s in annotation.sentences
            ]


def annotate(path: str | Path, windows: Sequence[int] = (-1,)) -> list[AnnotatedSentence]:
    """The sentences of a file, or of the files in a folder, each with its governors.

    Raises UnreadableDocument if nothing can be read. Where only some files of a folder cannot,
    each is named in a warning.
    """
    result = annotate_paths([Path(path)], windows)
    for name, error in result.unread.items():
        if not result.read:
            raise UnreadableDocument(error.reason, f"{name}: {error.detail}")
        warnings.warn(f"{name}: {error}", stacklevel=2)
    return [sentence for document in result.documents() for sentence in document]


def annotate_paths(
    paths: Sequence[Path], windows: Sequence[int] = (-1,), column: str | None = None
) -> AnnotatedFiles:
    """Read each file once, however often `paths` name it. `column` is that of a dump's text."""
    if 0 in windows:
        raise OutlinevecError("a window of 0 is the sentence itself; -1 is the one before it")
    unread: dict[str, UnreadableDocument] = {}
    files: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path, unread) if os.path.isdir(path) else [path]:  # noqa: PTH112
            files.setdefault(os.path.abspath(file), file)  # noqa: PTH100  (links stay as given)

    read: dict[str, Annotation] = {}
    index = LinkIndex()
    with tempfile.TemporaryDirectory() as scratch:
        parts = [
            part
            for location, file in files.items()
            for part in _parts(file, location, column, RawStore(Path(scratch)), unread)
        ]
        workers = min(len(parts) // _FILES_PER_WORKER + 1, os.cpu_count() or 1, _MOST_WORKERS)
        jobs = ((part.file, PurePosixPath(part.name).name) for part in parts)
        for part, outcome in zip(parts, annotate_files(jobs, windows, workers), strict=True):
            if isinstance(outcome, UnreadableDocument):
                unread[part.name] = outcome
            else:
                read[part.name] = outcome
                index.add(
                    part.name, "", part.location, outcome.title, [outcome.url], outcome.aliases
                )
    for name, annotation in read.items():
        read[name] = index.resolve(annotation, name)
    return AnnotatedFiles(read, unread)


def annotate_content(data: bytes, name: str) -> Annotation:
    """A file that is only asked about: it is neither stored nor cached.

    The documents of a dump, such as a STIX bundle's objects, are joined under the first's title.
    """
    pieces = list(islice(read_collection(io.BytesIO(data), name) or (), _MOST_PARTS + 1))
    if len(pieces) > _MOST_PARTS:
        raise UnreadableDocument("too large", f"{name} holds over {_MOST_PARTS} documents")
    files = [(one.content, one.path) for one in pieces if not isinstance(one, Quarantined)]
    jobs = ((content, PurePosixPath(path).name) for content, path in files or [(data, name)])
    outcomes = list(annotate_files(jobs, (-1,), 1))
    if not (read := [one for one in outcomes if isinstance(one, Annotation)]):
        error = next(one for one in outcomes if isinstance(one, UnreadableDocument))
        raise UnreadableDocument(error.reason, f"{name}: {error.detail}")
    sentences, edges = list(read[0].sentences), list(read[0].dependencies)
    for part in read[1:]:
        start = len(sentences)
        sentences += (replace(one, index=start + one.index) for one in part.sentences)
        for edge in part.dependencies:
            governor = None if edge.governor is None else start + edge.governor
            edges.append(replace(edge, target=start + edge.target, governor=governor))
    marking = tlp.strictest(one.marking for one in read)
    return replace(read[0], sentences=tuple(sentences), dependencies=tuple(edges), marking=marking)


@dataclass(frozen=True, slots=True)
class _Part:
    """A file, or one of the documents in it."""

    name: str
    location: str
    file: Path


def _parts(
    file: Path,
    location: str,
    column: str | None,
    store: RawStore,
    unread: dict[str, UnreadableDocument],
) -> list[_Part]:
    """A file of dialogues stays whole, since its reader keeps them apart."""
    parts: list[_Part] = []
    whole = [_Part(str(file), location, file)]
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):  # noqa: PTH113  (the worker says why)
        return whole
    with file.open("rb") as stream:
        if (pieces := read_collection(stream, file.name, column)) is None:
            return whole
        for piece in pieces:
            name, place = (os.path.join(os.path.dirname(p), piece.path) for p in (file, location))  # noqa: PTH118, PTH120
            if isinstance(piece, Quarantined):
                unread[name] = UnreadableDocument(piece.reason, piece.detail)
            elif not parts and turns_of(piece.content.decode(errors="replace")):
                return whole
            else:
                parts.append(
                    _Part(name, place, store.path(store.put(piece.content, durable=False)))
                )
    return parts


def _walk(folder: Path, unread: dict[str, UnreadableDocument]) -> list[Path]:
    """The files under `folder` in order of their paths, hidden ones left out."""

    def note(error: OSError) -> None:
        unread[error.filename] = UnreadableDocument("unreadable", error.strerror or str(error))

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += (Path(parent, name) for name in names if not name.startswith("."))
    if not files:
        unread.setdefault(str(folder), UnreadableDocument("empty", "the folder holds no files"))
    return sorted(files)
