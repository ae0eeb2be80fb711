"""The messages of an mbox file, which is streamed."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import IO

from outlinevec import limits
from outlinevec.sources.found import Found, Names, Pieces, Quarantined

_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S.{0,200} \d\d?:\d\d.{0,30}\d{4}.{0,10}\r?\n")
_BARE_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S{1,200} *\r?\n")  # without its date
_HEADER = re.compile(rb"[!-9;-~]+:")
_ESCAPED = re.compile(rb"^>(>*From )")
_MESSAGE_ID = re.compile(rb"(?im)^message-id:\s*(\S+)")


def is_mailbox(head: bytes) -> bool:
    found = _SEPARATOR.match(head) or _BARE_SEPARATOR.match(head)
    return bool(found and _HEADER.match(head, found.end()))


def split(source: IO[bytes], path: str) -> Pieces | None:
    """None if it has only one, which is then the file's own document."""
    if not any(opens for _, opens in islice(_lines(source), 1, None)):
        return None
    source.seek(0)
    names = Names(path)

    def piece(text: bytes) -> Found | Quarantined:
        stated = _MESSAGE_ID.search(re.split(rb"\n\r?\n", text, maxsplit=1)[0])
        name = names.of(stated and stated[1].decode("latin-1"), text.strip()) + ".eml"
        if len(text) > limits.MAX_FILE_BYTES:
            return Quarantined(name, "too large", "the message is past the limit")
        return Found(name, text)

    return map(piece, _texts(source))


def _lines(source: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each, and whether it opens a message."""
    lines = iter(lambda: source.readline(limits.MEGABYTE), b"")
    for line, following in pairwise(chain(lines, [b""])):
        is_bare = _BARE_SEPARATOR.match(line) and _HEADER.match(following)
        yield line, bool(is_bare or _SEPARATOR.match(line))


def _texts(source: IO[bytes]) -> Iterator[bytes]:
    text = bytearray()
    for line, opens in _lines(source):
        if opens:
            if text:
                yield bytes(text)
            text = bytearray()
        elif len(text) <= limits.MAX_FILE_BYTES:
            text += _ESCAPED.sub(rb"\1", line) if line.startswith(b">") else line
    yield bytes(text)
