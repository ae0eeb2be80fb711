"""Runs of formatted text, as Word and PowerPoint store them, joined into a block."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from outlinevec.document import Block, Link, Style

MONOSPACED = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|\bcode\b|typewriter", re.I)

# These survive partitioning, and say which paragraph of the source an element came from.
_TAG = re.compile("\U000f0000(\\d+)\U000f0001")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\ufeff\U000f0000\U000f0001"))
_SPACES = re.compile(r"\s+")


class Run(NamedTuple):
    """A footnote mark is a run with an `href` and no text."""

    text: str
    size: float | None = None
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    href: str = ""
    title: str = ""


def tagged(text: str, number: int) -> str:
    return f"{text}\U000f0000{number}\U000f0001"


def untagged(text: str) -> tuple[str, list[int]]:
    return _TAG.sub("", text), [int(number) for number in _TAG.findall(text)]


def is_listing(runs: Sequence[Run]) -> bool:
    """Whether all is monospaced. A lone address in that type is still a link."""
    visible = [run for run in runs if run.text.strip()]
    return bool(visible) and all(run.monospaced and not run.href for run in visible)


def listing_text(runs: Sequence[Run]) -> str:
    return "".join(run.text for run in runs).translate(_INVISIBLE).replace("\xa0", " ").rstrip()


def join_runs(runs: Sequence[Run]) -> Block:
    """A body block, with white space collapsed and each link at its place."""
    parts: list[str] = []
    links: list[Link] = []
    sizes: Counter[float | None] = Counter()
    length = bold = italic = 0
    spaced = True
    for run in runs:
        part = _SPACES.sub(" ", run.text.translate(_INVISIBLE))
        part = part.lstrip() if spaced else part
        start, length = length, length + len(part)
        if run.href and not run.text:
            links.append(Link(max(0, start - spaced), max(0, start - spaced), run.href))
        elif run.href and part.strip():
            start += part.startswith(" ")
            if links and links[-1].href == run.href and start - links[-1].end <= 1:
                start = links.pop().start
            links.append(Link(start, length - part.endswith(" "), run.href, run.title))
        parts.append(part)
        spaced = part.endswith(" ") if part else spaced
        letters = sum(map(str.isalnum, part))
        sizes[run.size] += letters
        bold, italic = bold + letters * run.bold, italic + letters * run.italic
    total = sizes.total()
    style = Style(sizes.most_common(1)[0][0], bold / total, italic / total) if total else Style()
    return Block("".join(parts).rstrip(), links=tuple(links), style=style)


def with_prefix(block: Block, remove: int = 0, add: str = "") -> Block:
    """Take a typed bullet off a block's start, or put a heading's number there."""
    shift = len(add) - remove
    links = tuple(
        replace(link, start=max(0, link.start + shift), end=max(0, link.end + shift))
        for link in block.links
    )
    return replace(block, text=add + block.text[remove:], links=links)
