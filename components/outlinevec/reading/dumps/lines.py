"""Files with a document on each line: dialogues, and Wikimedia's HTML dumps. They are streamed."""

import codecs
import hashlib
import io
import json
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO

from outlinevec import limits
from outlinevec.decoding import decode_text
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.dialogues import turns_of
from outlinevec.sources.found import Found, Quarantined, printable


def is_document(line: bytes | None) -> bool:
    return bool(line and (_article(line) or turns_of(line.decode(errors="replace"))))


def parsed(line: bytes | None) -> object:
    """None unless it is JSON."""
    try:
        return json.loads(line if line and line.isascii() else decode_text(line or b""))
    except (ValueError, RecursionError, UnreadableDocument):
        return None


def numbered(source: IO[bytes]) -> Generator[tuple[int, bytes | None], None, None]:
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


def documents(
    lines: Iterator[tuple[int, bytes | None]], path: str
) -> Iterator[Found | Quarantined]:
    seen: Counter[str] = Counter()
    for number, line in lines:
        if line is None:
            yield Quarantined(path, "too large", f"line {number} is past the limit; split it")
        elif article := _article(line):
            # Beside the dump's other files, whose articles it links to.
            yield replace(article, path=str(PurePosixPath(path).with_name(article.path)))
        elif turns_of(line.decode(errors="replace")):
            # Named by its text, so that adding a line moves no other dialogue's split.
            seen[name := hashlib.sha256(line).hexdigest()[:12]] += 1
            yield Found(f"{path}/{name}-{seen[name]}", line)
        else:
            yield Quarantined(f"{path}/line {number}", "damaged", "neither dialogue nor article")


def _article(line: bytes) -> Found | None:
    if not line.startswith(b"{") or b'"article_body"' not in line:
        return None
    try:
        record = json.loads(line)
        name, html, url = record["name"], record["article_body"]["html"], record.get("url")
        file = printable(name.replace(" ", "_").replace("/", "%2F")) + ".html"
        return Found(
            file, html.encode(errors="replace"), printable(url) if isinstance(url, str) else None
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
