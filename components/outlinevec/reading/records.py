"""Rows of CSV or JSON that each hold a document's text, perhaps with a title, date and address."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from html import unescape
from itertools import chain, islice
from typing import Any

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.reading.detection import is_confluence, markup_of
from outlinevec.reading.formats import read_as
from outlinevec.reading.listings import with_fenced_prose
from outlinevec.sources.addresses import canonical, is_web
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Found, Names, Pieces, Quarantined

log = logging.getLogger(__name__)

Row = Mapping[str, object]

_TEXT = ("text", "content", "body", "html", "markdown", "fulltext", "article", "pagecontent")
_FORMS = ("contenthtml", "contenttext", "bodyhtml", "bodytext", "postcontent")  # of one text
_TITLE = ("title", "headline", "subject", "name", "posttitle", "value")
_DATE = (
    "date",
    "published",
    "datepublished",
    "publishedat",
    "pubdate",
    "postdate",
    "createdat",
    "created",
)
_URL = ("url", "link", "permalink", "canonicalurl", "sourceurl")
_ID = ("id", "uuid", "guid")
_NAMED = 5  # columns in a message
_SURPLUS = "\0"  # marks a row with more cells than the header, and is no column's name
_EMPHASIS = re.compile(r"</?(?:b|i|em|strong|code|span|mark)>")
_SAMPLED, _PROSE_WORDS = 200, 8


class Unclear(Exception):
    """The user must name the text's column."""


def rows_in(value: Any) -> list[Any]:
    """An array's items; or an object's one array of objects, unless it has a text of its own."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    arrays = [
        v for v in _flat(value).values() if isinstance(v, list) and v and isinstance(v[0], dict)
    ]
    own_text = any(_meaning(key) in _TEXT and isinstance(v, str) for key, v in value.items())
    return arrays[0] if len(arrays) == 1 and not own_text else [value]


def csv_rows(rows: Sequence[Sequence[str]]) -> Iterator[dict[str, str]]:
    """Each by the names in the first. Two columns of one name stay two."""
    header: list[str] = []
    for name in rows[0] if rows else ():
        while name.strip() in header:
            name = f"{name.strip()}_"
        header.append(name.strip())
    for row in rows[1:]:
        if row != rows[0]:  # files that were joined repeat it
            surplus = {_SURPLUS: ""} if "".join(row[len(header) :]).strip() else {}
            yield dict(zip(header, row, strict=False)) | surplus


def split(rows: Iterable[object], path: str, column: str | None) -> Pieces | None:
    """None if no column holds prose. Raises Unclear if several do."""
    flat = (_flat(row) if isinstance(row, dict) else None for row in rows)
    sample = list(islice(flat, _SAMPLED))
    texts = _text_columns([row for row in sample if row], column)
    return _documents(chain(sample, flat), path, texts) if texts else None


def piece(
    path: str,
    title: str,
    text: str,
    day: object,
    url: str | None,
    markup: str | None = None,
    marking: str | None = None,
) -> Found:
    record = {"outlinevec": "record", "title": title, "text": text, "url": url, "format": markup}
    record |= {"tlp": marking} if marking else {}
    return Found(path, json.dumps(record).encode(), url, published=_day(day))


def is_record(value: Row) -> bool:
    return value.get("outlinevec") == "record"


def read_record(record: dict[str, Any]) -> Document:
    """Its text may be in any markup."""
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


def text_of(content: bytes) -> bytes:
    """A piece's text, if it is a row's, and else all of it."""
    with suppress(ValueError):
        if content.startswith(b'{"outlinevec": "record"'):
            return str(json.loads(content)["text"]).encode(errors="replace")
    return content


def _documents(rows: Iterable[Row | None], path: str, texts: Sequence[str]) -> Pieces:
    names, taken, warned = Names(path), set[str | None](), False
    for number, row in enumerate(rows, 1):
        if row is None:
            yield Quarantined(f"{path}/row {number}", "damaged", "it is no JSON object")
        elif _SURPLUS in row:
            detail = "it has more cells than the header; quote its text"
            yield Quarantined(f"{path}/row {number}", "damaged", detail)
        elif not (text := next(filter(None, (_text(row.get(name)) for name in texts)), "")):
            yield Quarantined(f"{path}/row {number}", "empty", f"it has no `{texts[0]}`")
        else:
            others = {name: value for name, value in row.items() if name not in texts}
            title, stated = (str(_field(others, kind) or "").strip() for kind in (_TITLE, _URL))
            url = canonical(stated) if is_web(stated) else None
            name = names.of(_field(others, _ID), title or text)
            day = _field(others, _DATE)
            found = piece(
                name, title, text, day, None if url in taken else url, marking=tlp.of_fields(others)
            )
            if day and not found.published and not warned:
                log.warning("%s: row %d: %r is no plain date; write YYYY-MM-DD", path, number, day)
                warned = True
            yield found
            taken.add(url)


def _text_columns(rows: Sequence[Row], chosen: str | None) -> list[str]:
    """The text's column, or those of its several forms, best first."""
    words: dict[str, list[int]] = {}
    for row in rows:
        for name, value in row.items():
            if text := _text(value):
                words.setdefault(name, []).append(len(text.split()))
    if named := [name for name in words if chosen and name.lower() == chosen.lower()]:
        return named[:1]
    if forms := [name for form in _FORMS for name in words if _meaning(name) == form]:
        return forms
    prose = [name for name, counts in words.items() if sum(counts) >= _PROSE_WORDS * len(counts)]
    prose = [name for name in prose if _meaning(name) not in _TITLE]
    likely = [name for name, counts in words.items() if _meaning(name) in _TEXT and max(counts) > 1]
    if len(found := [name for name in likely if name in prose] or likely or prose) > 1:
        listed = " or ".join(f"`{name:.60}`" for name in found[:_NAMED])
        listed += f" or {len(found) - _NAMED} more" if len(found) > _NAMED else ""
        raise Unclear(
            f"its text may be in {listed}; set `text_column` for its source, or give `annotate` "
            "--text-column"
        )
    # With no title beside it, a column of remarks belongs to a table.
    return found if likely or any(_meaning(name) in _TITLE + _ID for name in words) else []


def _flat(row: Mapping[Any, Any], depth: int = 3) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in row.items():
        if isinstance(value, dict) and depth:
            flat |= {f"{key}.{name}": inner for name, inner in _flat(value, depth - 1).items()}
        else:
            flat[str(key).strip()] = value
    return flat


def _meaning(name: str) -> str:
    """As of WordPress's `content.rendered`, Confluence's `body.storage.value`, `_source.text`."""
    name = name.removesuffix(".rendered").removesuffix(".storage.value")
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].lower())


def _field(row: Row, kinds: Sequence[str]) -> object:
    """Of several, the outermost: `author.name` is no title."""
    own = {n: v for n, v in row.items() if isinstance(v, str | int | float) and v != ""}
    outer = [
        n for n in own if re.fullmatch(r"(?:_source\.|meta(?:data)?\.)?[^.]*(?:\.rendered)?", n)
    ]
    return next((own[name] for kind in kinds for name in outer if _meaning(name) == kind), None)


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _day(value: object) -> datetime | None:
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", text := str(value or "")):  # seconds since 1970
        text = datetime.fromtimestamp(int(text[:10]), UTC).isoformat()
    return published_day(text)
