"""Makes blocks of the runs that were kept, with each link at its place in the text."""

from collections.abc import Iterable, Sequence

from outlinevec.document import Block, Link
from outlinevec.reading.html.runs import LINK_END, LINK_START, Run, Target, unmarked


def blocks_of(runs: Iterable[Run]) -> tuple[Block, ...]:
    return tuple(block for block in map(_block, runs) if block.text)


def _block(run: Run) -> Block:
    role, level, item, cell = run.place
    links: tuple[Link, ...] = ()
    if role == "code":
        text = unmarked(run.marked).strip("\n").rstrip()
    else:
        text = " ".join(run.marked.split())
        if run.targets:
            text, links = _take_links(text, run.targets)
    level = level if role == "heading" else 0
    return Block(text, role, level, links, tuple(run.anchors), run.style, item, cell, run.page)


def _take_links(marked: str, targets: Sequence[Target]) -> tuple[str, tuple[Link, ...]]:
    """Take the marks out. Pieces alternate: outside a link, inside one, outside..."""
    pieces = marked.replace(LINK_END, LINK_START).split(LINK_START)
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
    return text.rstrip(), tuple(link for link in links if link.href != "#")
