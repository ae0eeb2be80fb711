"""Files that hold many documents. Each is cut into pieces that a reader takes one by one."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

from outlinevec import limits
from outlinevec.decoding import decode_text
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import misp, stix
from outlinevec.reading.delimited import rows_of
from outlinevec.reading.dialogues import turns_in
from outlinevec.reading.dumps import lines, mailboxes, objects, records, wikis
from outlinevec.sources.found import Found, Quarantined

Pieces = Iterator[Found | Quarantined]
Split = Callable[[IO[bytes], str], Pieces | None]

_JSON = (".txt", ".jsonl", ".ndjson", ".json")
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)
_HEAD_BYTES = 4096


def read_collection(stream: IO[bytes], path: str, column: str | None = None) -> Pieces | None:
    """None, with `stream` back at its start, if it is one document or cannot be read.

    `column` is the field that holds a row's text, if the user has named it.
    """
    packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    source: Any = gzip.GzipFile(fileobj=stream) if packed else stream
    try:
        if pieces := _pieces(source, path, column):
            return _until_damaged(pieces, path)
    except records.Unclear as error:
        return iter([Quarantined(path, "ambiguous", str(error))])
    except csv.Error as error:
        return iter([Quarantined(path, "damaged", str(error))])
    except (*_DAMAGE, UnreadableDocument, ValueError, RecursionError):
        pass  # the reader will name the damage
    stream.seek(0)
    return None


def unsplit(stream: IO[bytes], path: str) -> None:
    """For a caller that wants files as they are."""


def _pieces(source: IO[bytes], path: str, column: str | None) -> Pieces | None:
    name, head = path.lower().removesuffix(".gz"), source.read(_HEAD_BYTES)
    source.seek(0)
    if mailboxes.is_mailbox(head):
        return mailboxes.messages(source, path)
    if name.endswith(".xml") and b"<mediawiki" in head:
        return wikis.pages(source, path)
    if name.endswith((".csv", ".tsv")):
        return records.documents(records.csv_rows(rows_of(_whole(source))), path, column)
    if not name.endswith(_JSON) and not re.match(rb"\s*[{\[]", head):
        return None
    numbered = lines.numbered(source)
    start = list(islice(numbered, 2))
    if start and lines.is_document(start[0][1]):
        return lines.documents(chain(start, numbered), path)
    first = lines.parsed(start[0][1]) if len(start) == 2 else None
    if isinstance(first, dict) and not (stix.objects_in(first) or misp.events_in(first)):
        return records.documents(
            (lines.parsed(row) for _, row in chain(start, numbered)), path, column
        )
    numbered.close()
    source.seek(0)
    if not start or (start[0][1] or b"{")[:1] not in (b"{", b"["):
        return None
    text = _whole(source)
    value = (
        [json.loads(row) for row in text.split("\n") if row.strip()] if first else json.loads(text)
    )
    return _of_json(value, path, column)


def _of_json(value: Any, path: str, column: str | None) -> Pieces | None:
    if found := stix.objects_in(value):
        return objects.of_stix(found, path)
    if events := misp.events_in(value):
        return objects.of_misp(events, path) if len(events) > 1 else None
    if isinstance(value, dict) and "nbformat" in value:
        return None
    rows = value if isinstance(value, list) else [value]
    if rows and turns_in(rows[0]):
        written = (json.dumps(row, ensure_ascii=False).encode(errors="replace") for row in rows)
        return lines.documents(enumerate(written, 1), path)
    return records.documents(records.rows_in(value), path, column)


def _whole(source: IO[bytes]) -> str:
    if len(content := source.read(limits.MAX_FILE_BYTES + 1)) > limits.MAX_FILE_BYTES:
        raise ValueError("too large")
    return decode_text(content)


def _until_damaged(pieces: Pieces, path: str) -> Pieces:
    try:
        yield from pieces
    except (*_DAMAGE, SyntaxError) as error:
        yield Quarantined(path, "truncated", f"{error}; get a whole copy")
    except (LookupError, TypeError, AttributeError) as error:
        yield Quarantined(path, "damaged", f"an object has the wrong form ({error!r:.100})")
