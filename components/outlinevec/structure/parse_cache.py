"""Annotations by content hash and annotator version, so that a document is read only once."""

import hashlib
import json
import shutil
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from itertools import starmap
from pathlib import Path, PurePosixPath

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import LACKING_REASONS, OUT_OF_CPU, PASSING_REASONS
from outlinevec.sources.manifest import Entry
from outlinevec.storage import write_bytes


@dataclass(frozen=True, slots=True)
class Head:
    """What linking and sharding need of a document. It is far quicker to read than the rest."""

    title: str
    url: str
    aliases: tuple[str, ...]
    hrefs: tuple[str, ...]
    sentences: int
    marking: str | None
    unread: tuple[str, ...]
    date: str | None

    @classmethod
    def of(cls, annotation: Annotation) -> "Head":
        hrefs = dict.fromkeys(d.href for d in annotation.dependencies if d.href is not None)
        about = annotation.title, annotation.url, annotation.aliases
        found = annotation.marking, annotation.unread, annotation.date
        return cls(*about, tuple(hrefs), len(annotation.sentences), *found)


class ParseCache:
    """Opening the cache for one annotator version deletes what other versions left.

    An entry is two zlib streams of JSON: the head, and then the sentences and dependencies.
    A refusal for want of a program holds while `programs` gives the same, and one for CPU time
    holds too, but neither beyond the day. A crash or a standstill is not kept.
    """

    def __init__(self, folder: Path, version: str, programs: Callable[[], str] = str) -> None:
        self.version, self._folder, self._programs = version, folder / version, programs
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in folder.iterdir():
            if other.is_dir() and other != self._folder:
                shutil.rmtree(other)

    def _path(self, entry: Entry) -> Path:
        # The file name hints at the format and is the title of last resort.
        name = PurePosixPath(entry.path).name
        key = hashlib.sha256(f"{entry.content_hash}/{name}".encode()).hexdigest()
        return self._folder / key[:2] / key

    def head(self, entry: Entry) -> Head | UnreadableDocument | None:
        return self._read(entry)[0]

    def get(self, entry: Entry) -> Annotation | UnreadableDocument | None:
        head, rest = self._read(entry)
        if not isinstance(head, Head):
            return head
        sentences, edges = json.loads(zlib.decompress(rest))
        sentences, edges = tuple(starmap(Sentence, sentences)), tuple(starmap(Dependency, edges))
        about = head.url, head.aliases, head.marking, head.unread, head.date
        return Annotation(head.title, sentences, edges, *about)

    def _read(self, entry: Entry) -> tuple[Head | UnreadableDocument | None, bytes]:
        try:
            content = self._path(entry).read_bytes()
        except FileNotFoundError:
            return None, b""
        if len(content) <= 4 or content[-4:] != _checksum(content[:-4]):
            return None, b""  # a damaged entry is as good as none
        stream = zlib.decompressobj()
        stored = json.loads(stream.decompress(content[:-4]))
        if isinstance(stored, dict):
            holds = stored["while"] == self._circumstances(stored["reason"])
            return UnreadableDocument(stored["reason"], stored["detail"]) if holds else None, b""
        title, url, aliases, hrefs, sentences, marking, unread, date = stored
        about = title, url, tuple(aliases), tuple(hrefs), sentences, marking, tuple(unread), date
        return Head(*about), stream.unused_data

    def _circumstances(self, reason: str) -> str:
        day = time.strftime("%F") if reason in PASSING_REASONS else ""
        return day + (self._programs() if reason in LACKING_REASONS else "")

    def put(self, entry: Entry, result: Annotation | UnreadableDocument) -> None:
        parts: list[object]
        if isinstance(result, UnreadableDocument):
            reason, detail = result.reason, result.detail
            if reason in PASSING_REASONS and not (
                reason in LACKING_REASONS or OUT_OF_CPU in detail
            ):
                return
            parts = [{"reason": reason, "detail": detail, "while": self._circumstances(reason)}]
        else:
            sentences = [(s.index, s.text, s.role) for s in result.sentences]
            edges = [(d.target, d.kind, d.text, d.governor, d.href) for d in result.dependencies]
            parts = [astuple(Head.of(result)), (sentences, edges)]
        content = b"".join(zlib.compress(json.dumps(part).encode(), 1) for part in parts)
        write_bytes(self._path(entry), content + _checksum(content))

    def discard(self, entry: Entry) -> None:
        self._path(entry).unlink(missing_ok=True)

    def keep_only(self, entries: Iterable[Entry]) -> None:
        kept = {self._path(entry).name for entry in entries}
        for file in self._folder.glob("*/*"):
            if file.name not in kept:
                file.unlink()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
