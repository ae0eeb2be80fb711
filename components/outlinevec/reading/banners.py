"""Tells a TLP label that marks a document from one that is mentioned, or explained in a legend."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from outlinevec import tlp
from outlinevec.document import Block, Document

_COVER_BLOCKS, _LAST_BLOCKS = 15, 4
_LEGEND = 3  # colours; a list needs one fewer, and lone labels between paragraphs one more
_NEAR = 80  # characters on either side of a label that decide what it is
_RANKS = dict(zip(tlp.MARKINGS, (0, 0, 1, 2, 2, 3), strict=True))

_DECLARED = re.compile(
    r"(?i)(?:^|[.:!\])] )(?:this|the (?:contents? of|information (?:contained )?in) this) "
    r"(?:\w+ )?(?:document|report|advisory|alert|bulletin|brief(?:ing)?|note|memo|message|e-?mail"
    r"|product|information|presentation|page|file|assessment|analysis|publication|paper)"
    r"(?: and (?:its|all|any) \w+)? (?:is|are|has been|carries)"
    r"(?: (?:marked|classified|labell?ed|designated|released|shared|distributed|provided|issued"
    r"|rated|as|under|at|with|the|a|marking))*:? [\"“'\[]?$"
)
_FIELD = (
    r"(?:classification|classified|distribution|sensitivity|confidentiality|dissemination"
    r"|(?:marking|sharing|handling)(?=:| level)|confidential|restricted|internal|secret)(?: level)?"
)
_ALONE = re.compile(rf"(?i)(?:[\W\d_]|{_FIELD}|page|of|pap\W{{1,2}}\w+)*+")
_SEPARATOR = r"[|/·•–—\[(\t]"
_OPENED = re.compile(rf"(?i)(?:{_SEPARATOR}| -|\. |{_FIELD}\W{{0,2}})\s*$")
_SPOKEN_OF = re.compile(
    r"(?i)\b(?:what|why|how|when|never)\b|[\"“'‘`]$|\b(?:of|about|to|with|without|on|for|as|at|by"
    r"|in|from|under|than|and|or|not|no|non|is|are|the|an?|vs|versus|mark(?:ed|ing)?|use|using"
    r"|understanding|handling|sharing|introducing|explaining)\W*$"
)
_GOES_ON = re.compile(r"(?i)\W*(?:is|are|means|explained|what|why|how|when|vs|versus|and|or)\b")
_CLOSED = re.compile(
    rf"[)\]*]*\s*(?:$|{_SEPARATOR}|[-:=#*!]|[A-Z\d]"
    r"|[,;]? ?(?i:do not|not for|restricted|confidential|limited|for .{0,40}only))"
)
_COLOURS = re.compile(r"\b(?:RED|AMBER|GREEN|CLEAR|WHITE)\b")
_THE_PROTOCOL = re.compile(r"(?i)/tlp/?$|traffic.light|^#")

Form = Literal["alone", "opening", "declared", "portion", "within"]


class _Label(NamedTuple):
    marking: str
    form: Form


def of_document(document: Document, *, in_listings: bool = False) -> str | None:
    """The strictest marking that its reader, its title, its margins or its text gives.

    A label in a listing is an example, unless `in_listings`: in plain text, a banner is indented.
    """
    margins = of_margins([document.title]), of_margins(one.text for one in document.running)
    text = of_blocks(document.blocks, in_listings=in_listings)
    return tlp.strictest((document.marking, *margins, text, _of_columns(document.blocks)))


def is_banner(text: str) -> bool:
    """Whether the text is a label, with at most a word such as "Classification" beside it."""
    return len(text) < _NEAR and any(one.form == "alone" for one in _labels(text, loose=False))


def of_margins(texts: Iterable[str]) -> str | None:
    """Of headers, footers, stamps or a subject, where a label may stand among other words."""
    labels = (label for text in texts for label in _labels(" ".join(text.split()), loose=True))
    return tlp.strictest(label.marking for label in _outside_legends(list(labels), _LEGEND))


def of_blocks(
    blocks: Sequence[Block], *, in_listings: bool = False, anywhere: bool = False
) -> str | None:
    """A label inside a line or a heading counts only near the ends of the document or a page."""
    alike: defaultdict[tuple[str, Form], list[tuple[_Label, bool]]] = defaultdict(list)
    for place, block in enumerate(blocks):
        for text in _lines(blocks, place, in_listings):
            for label in _labels(text, loose=False):
                weak = label.form == "within" or (label.form, block.role) == ("opening", "heading")
                counts = anywhere or not weak
                alike[block.role, label.form].append((label, counts or _at_an_end(blocks, place)))
    found = []
    for (role, form), rows in alike.items():
        fewest = _LEGEND - (role == "list_item") + ((role, form) == ("body", "alone"))
        legend = _in_legends([label for label, _ in rows], fewest)
        found += [one.marking for n, (one, counts) in enumerate(rows) if counts and n not in legend]
    return tlp.strictest(found)


def _lines(blocks: Sequence[Block], place: int, in_listings: bool) -> list[str]:
    block = blocks[place]
    if block.role == "code":
        return block.text.splitlines() if in_listings or not place else []
    if place and len(block.text) < _NEAR and tlp.NAME.fullmatch(blocks[place - 1].text):
        cell, named = block.cell, blocks[place - 1].cell
        if not (cell and named) or cell.row == named.row:  # a field's name, and then its value
            return [f"TLP:{block.text}"]
    elsewhere = (link for link in block.links if not _THE_PROTOCOL.search(link.href))
    linked = any(tlp.LABEL.search(block.text, link.start, link.end) for link in elsewhere)
    return [] if linked else [block.text]


def _at_an_end(blocks: Sequence[Block], place: int) -> bool:
    if place < _COVER_BLOCKS or place >= len(blocks) - _LAST_BLOCKS or blocks[place].page == 1:
        return True
    return blocks[place - 2].page != blocks[place + 2].page


def _labels(text: str, *, loose: bool) -> Iterator[_Label]:
    matches = list(tlp.LABEL.finditer(text))
    colours = {_RANKS[tlp.named(found)] for found in matches}
    colours |= {_RANKS[f"TLP:{word}"] for word in _COLOURS.findall(text)} if matches else set()
    for found in matches:
        before = text[max(0, found.start() - 2 * _NEAR) : found.start()]
        after = text[found.end() : found.end() + _NEAR]
        if _DECLARED.search(before):
            yield _Label(tlp.named(found), "declared")
        elif len(colours) < _LEGEND and (form := _form(before, after, loose)):
            yield _Label(tlp.named(found), form)


def _form(before: str, after: str, loose: bool) -> Form | None:
    """None for a label that is part of a sentence."""
    if before.endswith(tuple("\"“'‘`")) or after.startswith("?"):
        return None
    opens = _ALONE.fullmatch(before)
    if opens and _ALONE.fullmatch(after):
        return "alone"
    if re.fullmatch(r"[\[(]", before) or (loose and before.endswith("[")):
        return "portion"
    if _GOES_ON.match(after) or not (_CLOSED.match(after) or (opens and after.startswith("."))):
        return None
    if opens:
        return "opening"
    among_fields = loose or re.search(r"\w: ", before)
    set_off = _OPENED.search(before) or among_fields
    return "within" if set_off and not _SPOKEN_OF.search(before.rstrip("[( ")) else None


def _outside_legends(labels: Sequence[_Label], fewest: int) -> list[_Label]:
    legend = _in_legends(labels, fewest)
    return [label for place, label in enumerate(labels) if place not in legend]


def _in_legends(labels: Sequence[_Label], fewest: int) -> set[int]:
    """A legend has the colours in their order. A banner beside it repeats one, or breaks that."""
    listed = [n for n, label in enumerate(labels) if label.form not in ("declared", "portion")]
    places: set[int] = set()
    for start in range(len(listed)):
        for run in (listed[start : start + size] for size in range(fewest, fewest + 3)):
            markings = [labels[place].marking for place in run]
            ranks = [_RANKS[marking] for marking in markings]
            steps = {a < b for a, b in pairwise(ranks) if a != b}
            if len(set(markings)) == len(run) and len(set(ranks)) >= fewest and len(steps) == 1:
                places.update(run)
    return places


def _of_columns(blocks: Sequence[Block]) -> str | None:
    """A table may mark each row. Where that is its first column, it may be a legend."""
    columns: dict[tuple[int, int], list[_Label]] = {}
    for text, cell in ((block.text, block.cell) for block in blocks if block.cell):
        if cell.row == 0 and tlp.NAME.fullmatch(text):
            columns[cell.table_id, cell.column] = []
        elif (cell.table_id, cell.column) in columns and (marking := tlp.of_value(text)):
            columns[cell.table_id, cell.column].append(_Label(marking, "alone"))
    return tlp.strictest(
        label.marking
        for (_, column), labels in columns.items()
        for label in (labels if column else _outside_legends(labels, _LEGEND))
    )
