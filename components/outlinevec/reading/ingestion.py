"""What ingest asks of a file before any reader sees it. None of it loads a reader."""

import gzip
import io
import re
import zipfile
import zlib
from datetime import datetime

from outlinevec import limits
from outlinevec.decoding import decode_bytes, tidy_text
from outlinevec.reading.dumps import read_collection
from outlinevec.reading.front_matter import find_front_matter
from outlinevec.reading.records import text_of
from outlinevec.reading.wanted import by_name, wanted_documents
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Formats
from outlinevec.sources.pages import Page

_HEAD = 1 << 18
_HEADERS = re.compile(r"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+){3,}+")
_DATE_KEY = re.compile(
    r"(?im)^(?:date|pub(?:lish(?:ed)?)?_?date|published(?:_at)?|created) *[:=]\s*"
    r"(?:created: *)?([^\n#]*)"  # MkDocs' blogs nest it
)


def stated_day(content: bytes) -> datetime | None:
    """The date in a saved page's metadata, a file's front matter or a message's header."""
    head = tidy_text(decode_bytes(content[:_HEAD], "utf-8"))
    matter, headers = find_front_matter(head), _HEADERS.match(head)
    if fields := (matter and matter.source) or (headers and headers[0]):
        days = (published_day(text.strip("\"' \t")) for text in _DATE_KEY.findall(fields))
        return next(filter(None, days), None)
    return Page.of(head.encode(), "").published() if "ublished" in head else None


def lacks_its_end(content: bytes) -> bool:
    if content.startswith(b"%PDF-"):
        return content.rfind(b"%%EOF") <= content.rfind(b"endobj")
    if content.startswith(b"PK\x03\x04"):
        return not zipfile.is_zipfile(io.BytesIO(content))
    if content.startswith(b"\x1f\x8b"):
        try:
            gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.MAX_FILE_BYTES)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return True
    return False


FORMATS = Formats(read_collection, wanted_documents, by_name, text_of, stated_day, lacks_its_end)
