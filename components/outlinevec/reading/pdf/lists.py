"""Bulleted and numbered lists, nested by their indents."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from outlinevec.document import ListItem
from outlinevec.reading.pdf.markers import ROMAN, Marker, list_marker
from outlinevec.reading.pdf.page import Paragraph, drop_prefix

# How many numbered paragraphs away an item's neighbour in its own list may be.
REACH = 30


@dataclass(slots=True)
class _OpenList:
    marker: Marker
    indent: float
    item: ListItem


def mark_lists(paragraphs: Sequence[Paragraph]) -> None:
    """Give items their place, and take the bullets and numbers out of their text."""
    markers = _markers(paragraphs)
    identities = count(1)
    stack: list[_OpenList] = []
    previous: Paragraph | None = None
    shift = 0.0
    for paragraph in paragraphs:
        line = paragraph.lines[0]
        marker = markers.get(paragraph)
        if paragraph.role in ("heading", "title") or (previous and previous.cell != paragraph.cell):
            stack.clear()
        if not stack:
            shift = 0.0
        elif previous and abs(paragraph.margin - previous.margin) > 8 * line.font.size:
            # The list goes on in another column.
            shift += paragraph.margin - previous.margin
        previous = paragraph
        indent, slack = line.left - shift, 0.65 * line.font.size
        if not marker:
            indent -= _first_line_indent(paragraph)
            while stack and indent < stack[-1].indent + slack and paragraph.role != "caption":
                stack.pop()
            if stack and paragraph.role in ("body", "code"):
                _place(paragraph, stack[-1].item)
            continue
        while stack and indent < stack[-1].indent - slack and not _next(stack[-1].marker, marker):
            stack.pop()
        top = stack[-1] if stack else None
        if top and (_next(top.marker, marker) or indent < top.indent + slack):
            stack.pop()
            if top.marker.shape == marker.shape and (not marker.label or _next(top.marker, marker)):
                item = ListItem(top.item.list_id, top.item.number + 1, top.item.depth)
            else:
                item = ListItem(next(identities), 0, top.item.depth)
        else:
            item = ListItem(next(identities), 0, len(stack) + 1)
        stack.append(_OpenList(marker, indent, item))
        drop_prefix(line, marker.length)
        _place(paragraph, item)


def _first_line_indent(paragraph: Paragraph) -> float:
    """Prose indented in its first line alone does not hang under the item before it."""
    first, second = paragraph.lines[0], paragraph.lines[:2][-1]
    below = second.page == first.page and second.baseline > first.baseline
    return max(0.0, first.left - second.left) if below and paragraph.role == "body" else 0.0


def _place(paragraph: Paragraph, item: ListItem) -> None:
    paragraph.item = item
    if paragraph.role == "body":
        paragraph.role = "list_item"


def _markers(paragraphs: Sequence[Paragraph]) -> dict[Paragraph, Marker]:
    """A number or letter marks an item only beside its neighbour: "A. Turing" is a name."""
    found = [
        (paragraph, marker)
        for paragraph in paragraphs
        if paragraph.role in ("body", "table") and (marker := list_marker(paragraph.lines[0]))
    ]
    markers = {p: marker for p, marker in found if not marker.label and p.text[1:].strip()}
    numbered = [(paragraph, marker) for paragraph, marker in found if marker.label]
    for index, (paragraph, marker) in enumerate(numbered):
        for later, following in numbered[index + 1 : index + REACH]:
            if _next(marker, following):
                markers[paragraph], markers[later] = marker, following
                break
    return markers


def _next(marker: Marker, following: Marker) -> bool:
    one, other = marker.label, following.label
    if not one or marker.shape != following.shape or one.isupper() != other.isupper():
        return False
    if one.isdigit() or other.isdigit():
        return one.isdigit() and other == str(int(one) + 1)
    if one.lower() in ROMAN[:-1] and ROMAN[ROMAN.index(one.lower()) + 1] == other.lower():
        return True
    return len(one) == len(other) == 1 and ord(other) == ord(one) + 1
