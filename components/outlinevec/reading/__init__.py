"""Bytes in, a Document out. Each format's module is loaded when it is first needed."""

import importlib

from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.decoding import decode_text
from outlinevec.reading.detection import binary_format, decompress, text_format

READERS = {
    "html": "outlinevec.reading.html:read_html",
    "markdown": "outlinevec.reading.markdown:read_markdown",
    "text": "outlinevec.reading.text:read_text",
    "dialogue": "outlinevec.reading.dialogue:read_dialogue",
    "mail": "outlinevec.reading.mail:read_mail",
    "pdf": "outlinevec.reading.pdf:read_pdf",
    "docx": "outlinevec.reading.docx:read_docx",
    "pptx": "outlinevec.reading.pptx:read_pptx",
}


def read_document(data: bytes, name: str) -> Document:
    """Read a file's main content. The content decides the format; `name` is only a hint.

    Raises UnreadableDocument, with a reason under which the file can be counted.
    """
    data = decompress(data)
    source: bytes | str = data
    format_name = binary_format(data, name)
    if format_name is None:
        source = decode_text(data)
        format_name = text_format(source, name)
        if format_name == "mail":
            source = _mail_bytes(data, source)
    module, function = READERS[format_name].split(":")
    document: Document = getattr(importlib.import_module(module), function)(source)
    if not document.blocks and not document.toc:
        raise UnreadableDocument("empty", "the file holds no text")
    return document


def _mail_bytes(data: bytes, text: str) -> bytes:
    """Each part of a message names its own charset, unless an editor saved the whole anew."""
    return data if data[:8] == text[:8].encode() else text.encode()
