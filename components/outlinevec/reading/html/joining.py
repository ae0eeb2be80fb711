"""Has unstructured partition the marked text, and joins each element to what its run knows."""

import re
from collections.abc import Sequence
from html import escape

from outlinevec.document import Block, Link
from outlinevec.reading.html.runs import LINK_END, LINK_START, Run, Target
from outlinevec.reading.partitioner import Element, partition_html

_MARKS = re.compile(f"[{LINK_START}{LINK_END}]")
# libxml2's default limit on one text node is ten million bytes.
_LONGEST_TEXT = 1_000_000


def join_blocks(runs: Sequence[Run]) -> tuple[Block, ...]:
    """A block for each run. The markup is flat, since unstructured drops or fuses nested shapes."""
    html = "".join(_markup(run, number) for number, run in enumerate(runs))
    blocks = (
        _block(element, runs[element.page])
        for element in partition_html(html)
        if element.page is not None
    )
    return tuple(block for block in blocks if block.text)


def _markup(run: Run, number: int) -> str:
    role = run.place.role
    tag = f"h{run.place.level}" if role == "heading" else "pre" if role == "code" else "p"
    if len(run.marked) <= _LONGEST_TEXT:
        text = escape(run.marked, quote=False)
    else:
        starts = range(0, len(run.marked), _LONGEST_TEXT)
        text = "<wbr>".join(escape(run.marked[n : n + _LONGEST_TEXT], quote=False) for n in starts)
    # The page number is the one attribute that unstructured hands back.
    return f'<{tag} data-page-number="{number}">{text}</{tag}>'


def _block(element: Element, run: Run) -> Block:
    text = element.text
    links: tuple[Link, ...] = ()
    if element.category == "CodeSnippet":
        text = _MARKS.sub("", text).strip("\n").rstrip()
    elif run.targets:
        text, links = _take_links(text, run.targets)
    level = (element.depth or 0) + 1 if element.category == "Title" else 0
    role, _, item, cell = run.place
    return Block(text, role, level, links, tuple(run.anchors), run.style, item, cell, run.page)


def _take_links(marked: str, targets: Sequence[Target]) -> tuple[str, tuple[Link, ...]]:
    """Take the marks out. Pieces alternate: outside a link, inside one, outside..."""
    text, links = "", []
    after_note = False
    for number, piece in enumerate(_MARKS.split(marked)):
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
    return text.rstrip(), tuple(link for link in links if link.href != "#")
