"""Annotations by content hash and annotator version, so that a document is read only once."""

import hashlib
import json
import shutil
import zlib
from pathlib import Path, PurePosixPath

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.manifest import Entry
from outlinevec.storage import write_bytes


class ParseCache:
    """Opening the cache for one annotator version deletes what other versions left."""

    def __init__(self, folder: Path, version: str) -> None:
        self._folder = folder / version
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in folder.iterdir():
            if other.is_dir() and other != self._folder:
                shutil.rmtree(other)

    def _path(self, entry: Entry) -> Path:
        # The file name hints at the format and is the title of last resort.
        name = PurePosixPath(entry.path).name
        key = hashlib.sha256(f"{entry.content_hash}/{name}".encode()).hexdigest()
        return self._folder / key[:2] / key

    def get(self, entry: Entry) -> Annotation | UnreadableDocument | None:
        try:
            stored = json.loads(zlib.decompress(self._path(entry).read_bytes()))
        except (FileNotFoundError, zlib.error):  # a damaged entry is as good as none
            return None
        if "reason" in stored:
            return UnreadableDocument(stored["reason"], stored["detail"])
        return Annotation(
            stored["title"],
            tuple(Sentence(*row) for row in stored["sentences"]),
            tuple(Dependency(*row) for row in stored["dependencies"]),
            stored["url"],
            tuple(stored["aliases"]),
        )

    def put(self, entry: Entry, result: Annotation | UnreadableDocument) -> None:
        stored: dict[str, object]
        if isinstance(result, UnreadableDocument):
            stored = {"reason": result.reason, "detail": result.detail}
        else:
            stored = {
                "title": result.title,
                "url": result.url,
                "aliases": result.aliases,
                "sentences": [(s.index, s.text, s.role) for s in result.sentences],
                "dependencies": [
                    (d.target, d.kind, d.text, d.governor, d.href) for d in result.dependencies
                ],
            }
        write_bytes(self._path(entry), zlib.compress(json.dumps(stored).encode(), 1))
