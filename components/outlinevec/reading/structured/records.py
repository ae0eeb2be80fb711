"""One row of a dump, as `sources.dumps` stores it. Its text may be in any markup."""

from dataclasses import replace
from typing import Any

from outlinevec.decoding import decode_text
from outlinevec.document import Document
from outlinevec.reading.detection import markup_of
from outlinevec.reading.formats import read_as
from outlinevec.reading.mending import with_fenced_prose


def read_record(record: dict[str, Any]) -> Document:
    text = decode_text(record["text"].encode("utf-8-sig", "replace"))
    markup = record["format"] or markup_of(text)
    is_fragment = markup == "html" and "<body" not in text.lower()
    document = read_as("fragment" if is_fragment else markup, text)
    document = with_fenced_prose(document)
    if record["title"]:
        document = replace(document, title=record["title"], exact_title=True)
    return replace(document, url=record["url"] or document.url)
