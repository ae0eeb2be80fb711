"""The date in a text file, which needs no reader: its fields, its byline, a page's metadata."""

import email
import json
import re
from contextlib import suppress
from datetime import datetime

from outlinevec.decoding import decode_bytes, decode_text
from outlinevec.errors import OutlinevecError
from outlinevec.reading import misp
from outlinevec.reading.dating.bylines import byline_day
from outlinevec.reading.dating.web_pages import page_day
from outlinevec.reading.detection import binary_format, decompress, text_format
from outlinevec.reading.front_matter import find_front_matter
from outlinevec.reading.records import is_record
from outlinevec.sources.dates import published_day

_HEAD = 1 << 16
_HEADERS = re.compile(r"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+){3,}+")
_SAVED_PAGE = re.compile(r"(?im)^(?:Snapshot-Content-Location:|From: .?Saved by)")
_DATE_KEY = re.compile(
    r"""(?im)^(?: *")?(?:date|pub(?:lish(?:ed)?)?_?date|published(?:_at)?|created)"? *[:=]\s*"""
    r"(?:created: *)?([^\n#]*)"  # MkDocs' blogs nest it
)
_RULE_DATE = re.compile(r"""(?m)^(?:date:| *\t*date *=) *["']?([^\n#"']*)""")  # Sigma's, YARA's
_MARKUP = re.compile(r"<[^<>\n]*>|!\[[^\[\]\n]*\]|\]\([^()\n]*\)|^[#>=:\\ ]+|[*_\[\]{}]", re.M)
_LISTING = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)|^(?: {4,8}|\t)?[-*+|] [^\n]*")


class NeedsReader(OutlinevecError):
    """Only the format's reader can tell, and readers run in worker processes."""


def stated_day(content: bytes, name: str) -> datetime | None:
    """Of a text file. Raises NeedsReader for any other, or UnreadableDocument."""
    content = decompress(content)
    if binary_format(content, name):
        raise NeedsReader(name)
    return _of_text(decode_text(content), name)


def _of_text(text: str, name: str) -> datetime | None:
    head, kind = text[:_HEAD], text_format(text, name)
    if kind == "mail" and _SAVED_PAGE.search(head.partition("\n\n")[0]):
        return _of_saved_page(text)
    matter, headers = find_front_matter(head), _HEADERS.match(head)
    fields = (matter and matter.source) or (headers and headers[0]) or ""
    for value in _DATE_KEY.findall(fields):
        if day := published_day(value.strip("\"', \t")):
            return day
    match kind:
        case "json":
            return _of_json(text)
        case "html" | "confluence":
            return page_day(text)
        case "yaml" | "yara":
            days = set(map(published_day, _RULE_DATE.findall(head)))
            return days.pop() if len(days) == 1 else None
        case "csv" | "dialogue" | "mail":
            return None
    body = _LISTING.sub(_unless_labelled, head[matter.end if matter else 0 :])
    return byline_day(_MARKUP.sub("", body).split("\n"))


def _of_saved_page(text: str) -> datetime | None:
    """MHTML's own Date is the day on which it was saved."""
    parts = email.message_from_bytes(text.encode(errors="replace")).walk()
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    content = page and page.get_payload(decode=True)
    return page_day(decode_bytes(content)) if isinstance(content, bytes) else None


def _unless_labelled(listed: re.Match[str]) -> str:
    """A date in a list, a table or a listing is data, unless it is a field such as "Date: "."""
    is_field = not listed[1] and re.match(r"(?i)\W*(?:date|publi|posted|released)", listed[0])
    return listed[0].replace("|", " ") if is_field else ""


def _of_json(text: str) -> datetime | None:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if events := misp.events_in(value):
            return published_day(str(events[0].get("date")))
        if isinstance(value, list):  # a layout model's elements
            raise NeedsReader("JSON")
        if is_record(value):
            return _of_text(value["text"], "")
    return None
