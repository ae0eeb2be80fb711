"""The elements that unstructured writes as JSON, with any of its strategies and layout models."""

import base64
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from outlinevec import limits, tlp
from outlinevec.decoding import tidy_text
from outlinevec.document import Block, Document, Link, ListItem, Role, RunningText
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.formats import read_as

Element = dict[str, Any]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("Title", "Section-header", "Headline", "Subheadline"), "heading"),
    **dict.fromkeys(("ListItem", "List-item", "BulletedText"), "list_item"),
    **dict.fromkeys(("FigureCaption", "Caption", "Image", "Figure", "Picture"), "caption"),
    **dict.fromkeys(("CodeSnippet", "Formula"), "code"),
    "Footnote": "footnote",
}
_RUNNING = ("Header", "Footer", "Page-header", "Page-footer")


def is_element(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("type"), str):
        return False
    named = value["type"] in (*_ROLES, *_RUNNING, "NarrativeText", "UncategorizedText", "Table")
    return "text" in value and ("element_id" in value or (named and "metadata" in value))


def elements_in(text: str) -> list[Element]:
    """Those of an array or of JSON Lines. The list is empty for any other JSON."""
    first = json.JSONDecoder().raw_decode(text)[0]
    if isinstance(first, list):
        return first if first and all(map(is_element, first)) else []
    return [json.loads(row) for row in text.split("\n") if row.strip()] if is_element(first) else []


def read_elements(elements: list[Element]) -> Document:
    blocks: list[Block] = []
    running: dict[str, set[int]] = defaultdict(set)
    lists: dict[int, ListItem] = {}
    for number, element in enumerate(_unchunked(elements)):
        kind, about = element["type"], element.get("metadata") or {}
        page, depth = _whole(about.get("page_number")), _whole(about.get("category_depth")) or 0
        role, written = _ROLES.get(kind, "body"), tidy_text(element["text"] or "")
        text = written.strip("\n") if role == "code" else " ".join(written.split())
        if kind in ("PageBreak", "PageNumber") or not text:
            continue
        if kind in _RUNNING:
            running[text].update([page] if page else [])
            continue
        lists = {at: item for at, item in lists.items() if at <= depth and role == "list_item"}
        if kind.startswith("Table") and (cells := _cells(about.get("text_as_html"), number, page)):
            blocks += cells
        elif role == "list_item":
            last = lists.get(depth) or ListItem(number, -1, len(lists) + 1)
            lists[depth] = item = replace(last, number=last.number + 1)
            blocks.append(Block(text, role, links=_links(text, about), item=item, page=page))
        elif role == "heading" and banners.is_banner(text):
            blocks.append(Block(text, page=page))
        else:
            level = min(depth + 1, 6) if role == "heading" else 0
            parts = re.split(r"\n\s*\n", written) if kind == "CompositeElement" else [text]
            for part in (part if role == "code" else " ".join(part.split()) for part in parts):
                blocks.append(Block(part, role, level, _links(part, about), page=page))
    stamps = [text for text in running if banners.is_banner(text)]
    kept = (RunningText(t, frozenset(pages)) for t, pages in running.items() if t not in stamps)
    marking = tlp.strictest([banners.of_margins(stamps), banners.of_blocks(blocks)])
    return Document(tuple(blocks), running=tuple(kept), marking=marking)


def _whole(value: object) -> int | None:
    return max(value, 0) if isinstance(value, int) else None


def _unchunked(elements: list[Element]) -> Iterator[Element]:
    """A chunk carries the elements that it was made of, and one that was cut is in several."""
    room, previous = limits.MAX_FILE_BYTES, None
    for element in elements:
        if not (packed := (element.get("metadata") or {}).get("orig_elements")):
            yield element
            continue
        try:
            content = zlib.decompressobj().decompress(base64.b64decode(packed), room + 1)
            if (room := room - len(content)) < 0:
                raise UnreadableDocument("too large", "its chunks unpack past the size limit")
            inner = json.loads(content)
        except (ValueError, zlib.error, RecursionError) as error:
            raise UnreadableDocument("damaged", f"a chunk's `orig_elements`: {error}") from error
        yield from inner[inner[:1] == previous :]
        previous = inner[-1:]


def _cells(html: str | None, table: int, page: int | None) -> list[Block]:
    blocks = read_as("fragment", tidy_text(html)).blocks if html else ()
    return [replace(b, page=page, cell=b.cell and replace(b.cell, table_id=table)) for b in blocks]


def _links(text: str, about: Element) -> tuple[Link, ...]:
    pairs = [(link.get("text"), link.get("url")) for link in about.get("links") or ()]
    pairs = pairs or [
        *zip(about.get("link_texts") or (), about.get("link_urls") or (), strict=False)
    ]
    links: list[Link] = []
    for label, url in pairs:
        if label and url and (at := text.find(label, links[-1].end if links else 0)) >= 0:
            links.append(Link(at, at + len(label), str(url)))
    return tuple(links)
