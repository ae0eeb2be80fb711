"""A text file of any size, decoded a block at a time as `decode_text` would decode it whole."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from outlinevec.decoding import decode_text, encoding_of
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import MEGABYTE

MAX_LINE_BYTES = 10 * MEGABYTE
_BLOCK_BYTES = MEGABYTE
_EVIDENCE_BYTES = 50_000


def decode_blocks(stream: BinaryIO) -> Iterator[str]:
    """Whole lines, each ending in "\\n". Raises UnreadableDocument if the file is no text."""
    head = stream.read(_BLOCK_BYTES)
    chunks: Iterator[bytes] = chain([head], iter(lambda: stream.read(_BLOCK_BYTES), b""))
    if (wide := (encoding_of(head[: len(head) // 4 * 4]) or "").lower()).startswith(
        ("utf-16", "utf-32")
    ):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, wide, "replace"))
    # The first lines beyond ASCII go before every block, so that one with few gets the same guess.
    evidence, lines = b"", 0
    for block in _whole_lines(chunks):
        text = decode_text(evidence + block).split("\n", evidence.count(b"\n"))[-1]
        # Any other line began in the last chunk or two, and is short.
        if len(block) > MAX_LINE_BYTES and len(block.splitlines()[0]) > MAX_LINE_BYTES:
            raise UnreadableDocument(
                "too large", f"line {lines + 1} is longer than {MAX_LINE_BYTES // MEGABYTE} MB"
            )
        if text:
            yield text if text.endswith("\n") else f"{text}\n"
        lines += text.count("\n")
        if len(evidence) < _EVIDENCE_BYTES and not block.isascii():
            foreign = (line for line in block.splitlines() if not line.isascii())
            evidence += b"".join(_first_bytes(foreign))


def _first_bytes(lines: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for line in lines:
        if (size := size + len(line)) > _EVIDENCE_BYTES:
            return
        yield line + b"\n"


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks that end at a line's end, unless the line is too long. The last is not a small one."""
    held = b""
    for chunk in chunks:
        if len(chunk) >= _BLOCK_BYTES // 8:  # which all but the last are, even from UTF-32
            # A carriage return at the very end may have its line feed in the next chunk.
            end = 1 + max(held.rfind(b"\n"), held.rstrip(b"\r").rfind(b"\r"))
            if end or len(held.rstrip(b"\r")) > MAX_LINE_BYTES:
                yield held[: end or None]
                held = held[end:]
        held += chunk
    if held:
        yield held
