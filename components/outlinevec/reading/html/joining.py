"""Has unstructured partition the marked text, and joins each element to what its run knows."""

import re
from collections.abc import Sequence
from html import escape
from itertools import count, groupby
from operator import attrgetter

from outlinevec.document import Block, Link
from outlinevec.reading.html.runs import LINK_END, LINK_START, NEXT_CELL, Run, Target
from outlinevec.reading.partitioner import partition_html

_MARKS = re.compile(f"[{LINK_START}{LINK_END}]")
# libxml2's default limit on one text node is ten million bytes.
_LONGEST_TEXT = 1_000_000


def join_blocks(runs: Sequence[Run]) -> tuple[Block, ...]:
    """A block for each run. The markup is flat, since unstructured drops or fuses nested shapes."""
    units = _units(runs)
    blocks = []
    for element in partition_html("".join(map(_markup, units, count()))):
        if element.page is not None:
            level = (element.depth or 0) + 1 if element.category == "Title" else 0
            for text, run in zip(element.text.split(NEXT_CELL), units[element.page], strict=True):
                if (block := _block(text, element.category, level, run)).text:
                    blocks.append(block)
    return tuple(blocks)


def _units(runs: Sequence[Run]) -> list[list[Run]]:
    """A table is one element, as unstructured has it, and so are the notes. Each costs time."""
    units: list[list[Run]] = []
    for role, group in groupby(runs, attrgetter("place.role")):
        alike = list(group)
        units += [alike] if role in ("table", "footnote") else [[run] for run in alike]
    return units


def _markup(unit: Sequence[Run], number: int) -> str:
    role, level, _, _ = unit[0].place
    tag = f"h{level}" if role == "heading" else "pre" if role == "code" else "p"
    marked = NEXT_CELL.join([run.marked for run in unit])
    if len(marked) <= _LONGEST_TEXT:
        text = escape(marked, quote=False)
    else:
        starts = range(0, len(marked), _LONGEST_TEXT)
        text = "<wbr>".join(escape(marked[n : n + _LONGEST_TEXT], quote=False) for n in starts)
    # The page number is the one attribute that unstructured hands back.
    return f'<{tag} data-page-number="{number}">{text}</{tag}>'


def _block(text: str, category: str, level: int, run: Run) -> Block:
    links: tuple[Link, ...] = ()
    if category == "CodeSnippet":
        text = _MARKS.sub("", text).strip("\n").rstrip()
    elif run.targets:
        text, links = _take_links(text.strip(), run.targets)
    else:
        text = text.strip()
    role, _, item, cell = run.place
    return Block(text, role, level, links, tuple(run.anchors), run.style, item, cell, run.page)


def _take_links(marked: str, targets: Sequence[Target]) -> tuple[str, tuple[Link, ...]]:
    """Take the marks out. Pieces alternate: outside a link, inside one, outside..."""
    pieces = marked.replace(LINK_END, LINK_START).split(LINK_START)
    if len(pieces) == 3 and not (pieces[0] or pieces[2]) and (text := pieces[1].strip()):
        href = targets[0].href  # one link is all that most cells and items hold
        return text, (Link(0, len(text), href, targets[0].title),) if href != "#" else ()
    text, links = "", []
    after_note = False
    for number, piece in enumerate(pieces):
        if number % 2 == 0 and after_note:
            is_last = number == len(targets) * 2
            if not is_last and not targets[number // 2].text and piece.strip() in {"", ",", "–"}:
                continue  # between two footnote marks
            if piece[:1] in ".,;:!?)":
                text = text.rstrip()
        if piece.startswith(" ") and (not text or text.endswith(" ")):
            piece = piece[1:]
        if number % 2:
            target = targets[number // 2]
            after_note = not target.text
            if words := piece.strip():
                start = len(text) + piece.startswith(" ")
                links.append(Link(start, start + len(words), target.href, target.title))
            elif after_note:
                end = len(text) - text.endswith(" ")
                links.append(Link(end, end, target.href))
        text += piece
    return text.rstrip(), tuple([link for link in links if link.href != "#"])
