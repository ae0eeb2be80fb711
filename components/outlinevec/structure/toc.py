"""`toc`: each entry of the table of contents governs the section that it points at."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from outlinevec.document import Block, Dependency, Document, TocEntry
from outlinevec.structure.headings import marked_level
from outlinevec.structure.outline import Opening, Outline, match_key, sections

_NUMBERING = re.compile(
    r"(?:(?i:chapter|section|part|appendix|annex) \w{1,4}\b|\d{1,3}(?:\.\d{1,3}){0,5}\b"
    r"|[A-Z](?:\.\d{1,3}){1,5}|(?:[A-Z]|[IVX]{1,5})[.)])[\s.:)–—-]*"
)
_LONGEST_ENTRY = 200
_DEEPEST = 6
_NAMESAKES_TRIED = 20


def table_of_contents(outline: Outline) -> Iterator[Dependency]:
    """A section runs to the next entry of the same or a higher level."""
    openings = []
    rank_of_level: dict[int, int] = {}
    for number, at in outline.listed.items():
        entry, block = outline.document.toc[number], outline.passages[at].block
        rank = min(entry.level, _DEEPEST)
        if level := marked_level(block):
            rank_of_level.setdefault(level, rank)
        if names_block(entry, block):
            openings.append(outline.opening(at, rank, "toc"))
        else:
            openings.append(Opening(at, rank, "toc", entry.text))
    # A heading that the table leaves out still ends the listed sections of its level.
    listed = set(outline.listed.values())
    for at, passage in enumerate(outline.passages if rank_of_level else ()):
        level = marked_level(passage.block)
        ended = [rank for deeper, rank in rank_of_level.items() if deeper >= level]
        if level and ended and at not in listed:
            openings.append(Opening(at, min(ended)))
    return sections(outline, openings)


def names_block(entry: TocEntry, block: Block) -> bool:
    """Whether `block` is the heading that `entry` lists, numbering aside."""
    return _may_be_heading(block) and _key(entry.text) == _key(block.text)


def locate_entries(document: Document) -> dict[int, int]:
    """The block at which each entry's section starts: by anchor, else by text, else by page."""
    if not document.toc:
        return {}
    blocks = document.blocks
    anchored: dict[str, int] = {}
    named: defaultdict[str, list[int]] = defaultdict(list)
    for at, block in enumerate(blocks):
        for anchor in block.anchors:
            anchored.setdefault(anchor, at)
        if _may_be_heading(block):
            named[_key(block.text)].append(at)
    shift = _page_shift(document, named)

    found: dict[int, int] = {}
    start = 0
    for number, entry in enumerate(document.toc):
        anchor = (entry.anchor or "").removeprefix("#")
        place = anchored.get(anchor, anchored.get(unquote(anchor)))
        if place is None:
            page = None if entry.page is None else entry.page + shift
            place = _best_namesake(blocks, named.get(_key(entry.text), []), start, page)
        if place is not None and entry.text.strip():
            found[number] = place
            start = place + 1
    return dict(sorted((found | _by_page(document, found, shift)).items()))


def _may_be_heading(block: Block) -> bool:
    return (
        block.role in ("heading", "title", "body", "list_item")
        and block.cell is None
        and len(block.text) <= _LONGEST_ENTRY
    )


def _key(text: str) -> str:
    numbering = _NUMBERING.match(text)
    return (numbering and match_key(text[numbering.end() :])) or match_key(text)


def _page_shift(document: Document, named: dict[str, list[int]]) -> int:
    """Pages in the file less pages as printed: front matter is often not counted."""
    shifts = Counter(
        page - entry.page
        for entry in document.toc
        if entry.page is not None
        for at in named.get(_key(entry.text), [])[:_NAMESAKES_TRIED]
        if (page := document.blocks[at].page) is not None
    )
    return shifts.most_common(1)[0][0] if shifts else 0


def _best_namesake(
    blocks: Sequence[Block], namesakes: list[int], start: int, page: int | None
) -> int | None:
    """Of the blocks with an entry's text, the one on its page, or else the next heading."""

    def distance(at: int) -> int:
        found = blocks[at].page
        return 0 if page is None or found is None else abs(found - page)

    first = bisect_left(namesakes, start)
    later = [at for at in namesakes[first : first + _NAMESAKES_TRIED] if distance(at) <= 2]
    return min(
        later,
        key=lambda at: (distance(at), not marked_level(blocks[at]), blocks[at].item is not None),
        default=None,
    )


def _by_page(document: Document, found: dict[int, int], shift: int) -> dict[int, int]:
    """Start the other entries at the top of their page, or after the entry before them."""
    pages: defaultdict[int | None, list[int]] = defaultdict(list)
    for at, block in enumerate(document.blocks):
        pages[block.page].append(at)
    taken = set(found.values())
    placed = {}
    start = 0
    for number, entry in enumerate(document.toc):
        if number in found:
            start = found[number] + 1
        elif entry.page is not None and (key := _key(entry.text)):
            page = pages.get(entry.page + shift, [])
            first = bisect_left(page, start)
            free = [at for at in page[first : first + 50] if at not in taken]
            run_in = (at for at in free if _key(document.blocks[at].text[:300]).startswith(key))
            # Below another section's heading there is no telling where on the page this starts.
            place = next(run_in, page[0] if free and first == 0 else None)
            if place is not None:
                placed[number] = place
                start = place + 1
    return placed
