"""Lists. Word has none: it numbers and indents paragraphs, and the nesting is read from that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from outlinevec.document import Block, ListItem
from outlinevec.reading.docx.styles import Format
from outlinevec.reading.runs import with_prefix

TYPED_NUMBER = re.compile(r"\(?(\d{1,3}|[a-z])[.)] (?=\S)")
# Indents closer than this, in twentieths of a point, are the same.
SLACK = 100


@dataclass(slots=True)
class _OpenList:
    source: str
    level: int
    indent: int
    item: ListItem


def mark_lists(blocks: list[Block], formats: Sequence[Format]) -> None:
    """Give each `list_item`, and each paragraph that goes on with one, its place."""
    typed = _take_typed_numbers(blocks)
    identities = count(1)
    stack: list[_OpenList] = []
    for index, (block, paragraph) in enumerate(zip(blocks, formats, strict=True)):
        if block.role in ("heading", "title") or (index and blocks[index - 1].cell != block.cell):
            stack.clear()
        if block.role != "list_item" or (paragraph.unmarked and stack):
            carries_on = paragraph.unmarked or paragraph.names[0].startswith("list continue")
            kept = 1 if carries_on or block.role == "caption" else 0
            while len(stack) > kept and paragraph.indent < max(stack[-1].indent - SLACK, 1):
                stack.pop()
            if stack and block.role != "caption":
                role = "list_item" if block.role == "body" else block.role
                blocks[index] = replace(block, role=role, item=stack[-1].item)
            continue
        source, level = paragraph.numbering or (typed.get(index, "typed"), 0)
        while stack and _compare(stack[-1], source, level, paragraph) < 0:
            stack.pop()
        sibling = None
        if stack and _compare(stack[-1], source, level, paragraph) == 0:
            sibling = stack.pop()
        if sibling and sibling.source == source:
            item = replace(sibling.item, number=sibling.item.number + 1)
        else:
            item = ListItem(next(identities), 0, len(stack) + 1)
        stack.append(_OpenList(source, level, paragraph.indent, item))
        blocks[index] = replace(block, item=item)


def _compare(above: _OpenList, source: str, level: int, paragraph: Format) -> int:
    """Positive where the paragraph lies deeper than the open list, negative where outside it."""
    shift = paragraph.indent - above.indent
    by_level = above.source == source and above.level != level
    return level - above.level if by_level or abs(shift) < SLACK else shift


def _take_typed_numbers(blocks: list[Block]) -> dict[int, str]:
    """Make items of paragraphs numbered by hand, in sequence. Give each one's kind of number."""
    found: dict[int, str] = {}
    latest: dict[str, tuple[int, int]] = {}
    for index, block in enumerate(blocks):
        if block.role == "heading":
            latest.clear()
        match = TYPED_NUMBER.match(block.text)
        if match and block.role == "body" and block.style.bold < 0.9:
            kind = "digits" if match[1].isdigit() else "letters"
            ordinal = int(match[1]) if kind == "digits" else ord(match[1])
            if kind in latest and latest[kind][1] == ordinal - 1:
                found[latest[kind][0]] = found[index] = kind
            latest[kind] = index, ordinal
    for index in found:
        block = with_prefix(blocks[index], remove=blocks[index].text.index(" ") + 1)
        blocks[index] = replace(block, role="list_item")
    return found
