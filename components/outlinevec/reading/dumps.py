"""Files that hold many documents. Each is given to its format's module, which cuts it up."""

import codecs
import csv
import gzip
import hashlib
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, Any

from outlinevec import limits
from outlinevec.decoding import decode_bytes, decode_text
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import mailboxes, misp, records, stix, wikis
from outlinevec.reading.delimited import rows_of
from outlinevec.reading.dialogues import turns_in, turns_of
from outlinevec.reading.elements import is_element
from outlinevec.reading.notebooks import is_notebook
from outlinevec.reading.stix import bundles
from outlinevec.sources.found import SKIPPED, Found, Pieces, Quarantined
from outlinevec.sources.web import misp_feeds

_JSON = (".txt", ".jsonl", ".ndjson", ".json")
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)
_HEAD_BYTES = 4096


def read_collection(stream: IO[bytes], path: str, column: str | None = None) -> Pieces | None:
    """None, with `stream` back at its start, if it is one document or cannot be read.

    `column` is the field that holds a row's text, if the user has named it.
    """
    try:
        if pieces := _pieces(unpacked(stream), path, column):
            return _until_damaged(pieces, path)
    except records.Unclear as error:
        return iter([Quarantined(path, "ambiguous", str(error))])
    except csv.Error as error:
        return iter([Quarantined(path, "damaged", str(error))])
    except (*_DAMAGE, UnreadableDocument, ValueError, RecursionError):
        pass  # the reader will name the damage
    stream.seek(0)
    return None


def unpacked(stream: IO[bytes]) -> Any:
    """What it holds if it is gzip, and else itself."""
    packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    return gzip.GzipFile(fileobj=stream) if packed else stream


def _pieces(source: IO[bytes], path: str, column: str | None) -> Pieces | None:
    name, head = path.lower().removesuffix(".gz"), source.read(_HEAD_BYTES)
    source.seek(0)
    if name.endswith((".csv", ".json")) and misp_feeds.is_own_file(
        name, decode_bytes(head, "utf-8")
    ):
        return iter([Quarantined(path, SKIPPED, "it only lists the events of a MISP feed")])
    if mailboxes.is_mailbox(head):
        return mailboxes.split(source, path)
    if name.endswith(".xml") and b"<mediawiki" in head:
        return wikis.split(source, path)
    if name.endswith((".csv", ".tsv")):
        return records.split(records.csv_rows(rows_of(_whole(source))), path, column)
    if not name.endswith(_JSON) and not re.match(rb"\s*[{\[]", head):
        return None
    numbered = _numbered(source)
    start = list(islice(numbered, 2))
    if start and _is_document(start[0][1]):
        return _line_documents(chain(start, numbered), path)
    first = _parsed(start[0][1]) if len(start) == 2 else None
    if is_element(first):
        return None
    if isinstance(first, dict) and not (stix.objects_in(first) or misp.events_in(first)):
        return records.split((_parsed(row) for _, row in chain(start, numbered)), path, column)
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
        return bundles.split(found, path)
    if events := misp.events_in(value):
        return misp.split(events, path) if len(events) > 1 else None
    if is_notebook(value):
        return None
    rows = value if isinstance(value, list) else [value]
    if rows and all(map(is_element, rows)):
        return None
    if rows and turns_in(rows[0]):
        written = (json.dumps(row, ensure_ascii=False).encode(errors="replace") for row in rows)
        return _line_documents(enumerate(written, 1), path)
    return records.split(records.rows_in(value), path, column)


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


def _is_document(line: bytes | None) -> bool:
    return bool(line and (wikis.article_in(line) or turns_of(line.decode(errors="replace"))))


def _parsed(line: bytes | None) -> object:
    """None unless it is JSON."""
    try:
        return json.loads(line if line and line.isascii() else decode_text(line or b""))
    except (ValueError, RecursionError, UnreadableDocument):
        return None


def _numbered(source: IO[bytes]) -> Generator[tuple[int, bytes | None], None, None]:
    """The lines that are not blank, with their numbers. One past the size limit is None."""
    wide = source.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    source.seek(0)
    # Bytes of a legacy code page pass through, for the reader to decode.
    text = io.TextIOWrapper(source, "utf-16" if wide else "utf-8-sig", "surrogateescape")
    try:
        for number, line in enumerate(iter(lambda: text.readline(limits.MAX_FILE_BYTES), ""), 1):
            if len(line) == limits.MAX_FILE_BYTES:
                yield number, None
                return
            if line.strip():
                yield number, line.strip().encode(errors="surrogateescape")
    finally:
        if not text.closed:
            text.detach()  # the stream is the caller's to close


def _line_documents(lines: Iterator[tuple[int, bytes | None]], path: str) -> Pieces:
    seen: Counter[str] = Counter()
    for number, line in lines:
        if line is None:
            yield Quarantined(path, "too large", f"line {number} is past the limit; split it")
        elif article := wikis.article_in(line):
            # Beside the dump's other files, whose articles it links to.
            yield replace(article, path=str(PurePosixPath(path).with_name(article.path)))
        elif turns_of(line.decode(errors="replace")):
            # Named by its text, so that adding a line moves no other dialogue's split.
            seen[name := hashlib.sha256(line).hexdigest()[:12]] += 1
            yield Found(f"{path}/{name}-{seen[name]}", line)
        else:
            yield Quarantined(f"{path}/line {number}", "damaged", "neither dialogue nor article")
