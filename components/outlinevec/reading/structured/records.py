"""One row of a dump, as `sources.dumps` stores it. Its text may be in any markup."""

import re
from dataclasses import replace
from html import unescape
from typing import Any

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.reading.detection import is_confluence, markup_of
from outlinevec.reading.formats import read_as
from outlinevec.reading.mending import with_fenced_prose

_EMPHASIS = re.compile(r"</?(?:b|i|em|strong|code|span|mark)>")


def read_record(record: dict[str, Any]) -> Document:
    text = record["text"]
    markup = record["format"] or ("confluence" if is_confluence(text) else markup_of(text))
    is_fragment = markup == "html" and "<body" not in text.lower()
    document = read_as("fragment" if is_fragment else markup, text)
    document = with_fenced_prose(document)
    # A blog's export has its titles as HTML. "<script>" in a plain one is its subject.
    if title := unescape(_EMPHASIS.sub("", record["title"])).strip():
        document = replace(document, title=title, exact_title=True)
    marking = tlp.strictest([document.marking, tlp.of_label(record.get("tlp"))])
    return replace(document, url=record["url"] or document.url, marking=marking)
