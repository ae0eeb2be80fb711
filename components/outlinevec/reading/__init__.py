"""Bytes in, a Document out."""

from dataclasses import replace

from outlinevec.decoding import decode_text
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.detection import binary_format, decompress, text_format
from outlinevec.reading.formats import read_as
from outlinevec.reading.ligatures import without_ligatures
from outlinevec.reading.listings import with_fenced_prose

_OF_CODE = ("yaml", "yara", "json")  # whose listings are code whatever they look like


def read_document(data: bytes, name: str) -> Document:
    """Read a file's main content. The content decides the format; `name` is only a hint.

    Raises UnreadableDocument, with a reason under which the file can be counted.
    """
    from outlinevec.reading.dating.covers import with_date  # which outlinevec-skinny cannot import

    data = decompress(data)
    source: bytes | str = data
    format_name = binary_format(data, name)
    if format_name is None:
        source = decode_text(data)
        format_name = text_format(source, name)
        if format_name == "mail":
            source = _mail_bytes(data, source)
    document = read_as(format_name, source)
    if not document.blocks and not document.toc:
        raise UnreadableDocument("empty", "the file holds no text")
    document = document if format_name in _OF_CODE else with_fenced_prose(document)
    if format_name not in ("mail", "xlsx") and (source is data or data.lstrip()[:1] == b"["):
        document = with_date(document, data)  # ingest dates the other text files by itself
    marking = banners.of_document(document, in_listings=format_name == "text")
    return without_ligatures(replace(document, marking=marking))


def _mail_bytes(data: bytes, text: str) -> bytes:
    """Each part of a message names its own charset, unless an editor saved the whole anew."""
    return data if data[:8] == text[:8].encode() else text.encode()
