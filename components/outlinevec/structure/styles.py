"""`style`: lines that are set like headings, judged against a model of the body's style."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from outlinevec.document import Block, Dependency
from outlinevec.structure.headings import marked_level
from outlinevec.structure.outline import Opening, Outline, sections

_LONGEST_HEADING = 160
_LARGER = 1.08
_WHOLLY = 0.9
_LONGEST_RUN = 3  # more lines than this in one style are a list of names or a pull quote
_MOST_RANKS = 24

_CAPTION = re.compile(
    r"(?i:figure|fig\.|table|listing|exhibit) ?[A-Z]?[-.]?\d{1,3}(?:[-.‑]\d{1,3})?[a-z]?"
    r"(?: ?[:.–—-] | [A-Z]|$)"
)
_LABEL = re.compile(
    r"\W{0,4}(?:notes?|n\.?b\.?|warning|caution|important|tip|hint|remember|update|edit|source"
    r"|credit|disclaimer|advertisement|tl;dr|related|read more|tags?|authors?|date|from|to)"
    r"\s*(?:[:!]|$)"
    r"|(?:(?:written|posted|published|updated) (?:by|on|\d\S*)|by) "
    r"|\w{3,9}\.? \d{1,2},? \d{4}$|\d{1,2} \w{3,9},? \d{4}$|\w{3,9} \d{4}$",
    re.IGNORECASE,
)
# With a colon a line labels what comes next, unless it is one of the names that sections have.
_SECTION_NAME = re.compile(
    r"(?:introduction|overview|background|conclusions?|references"
    r"|(?:\w+ )?(?:summary|analysis)) ?:",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2}){0,5})\.?\s+(?=[^\W\d])")
# Addresses, commands and hashes, and the dash or brackets of a quotation's credit.
_NOT_WORDS = re.compile(
    r"""^[/–—]|^[\["“][^]"”]*[]"”]$|www\.|://|\[\.\]|[\\={}<>|@]|[0-9a-fA-F]{16}"""
)
_FIELD = re.compile(r"\S+: ")  # TLP: WHITE
_WORD = re.compile(r"[^\W\d_]{2}")
_CLOSED = re.compile(r"""[.!?:。！？]["'”’)\]]*$""")
_MINOR_WORDS = frozenset(
    [
        "a",
        "an",
        "and",
        "as",
        "at",
        "but",
        "by",
        "for",
        "from",
        "in",
        "into",
        "of",
        "on",
        "or",
        "over",
        "the",
        "to",
        "via",
        "vs",
        "with",
        "without",
    ]
)


@dataclass(frozen=True, slots=True)
class BodyStyle:
    """The commonest font size, and the shares of text in bold, italic and capitals."""

    size: float | None
    bold: float
    italic: float
    capitals: float


class Look(NamedTuple):
    """How a line stands out from the body. A more prominent look compares greater."""

    larger: float = 0.0
    bold: bool = False
    capitals: bool = False
    upright: bool = True


_TITLE_CASE_ONLY = Look()


def styled_headings(outline: Outline) -> Iterator[Dependency]:
    """Such a line governs until one at least as prominent, or any marked or listed heading."""
    if not outline.styled:
        return iter(())
    openings = [outline.opening(at, rank, "style") for at, rank in outline.styled.items()]
    openings += [
        Opening(at, 0)
        for at, passage in enumerate(outline.passages)
        if passage.sentences[0].role == "heading" and at not in outline.styled
    ]
    return sections(outline, openings)


def is_label(text: str) -> bool:
    """Whether `text` is an aside's label, a byline or a date, and names no subject."""
    return _LABEL.match(text) is not None


def is_caption(text: str) -> bool:
    """Whether `text` opens with a label such as "Figure 3:"."""
    return _CAPTION.match(text) is not None


def body_style(blocks: Sequence[Block]) -> BodyStyle:
    prose = [block for block in blocks if block.role in ("body", "list_item", "table")]
    sizes: Counter[float] = Counter()
    total, bold, italic, capitals = 0, 0.0, 0.0, 0
    for block in prose:
        style, length = block.style, len(block.text)
        # Tables are often set small, and may outweigh the body.
        if style.size and block.cell is None:
            sizes[round(style.size, 1)] += length
        total += length
        bold += style.bold * length
        italic += style.italic * length
        capitals += length * block.text.isupper()
    size, total = sizes.most_common(1)[0][0] if sizes else None, total or 1
    return BodyStyle(size, bold / total, italic / total, capitals / total)


def find_styled_headings(blocks: Sequence[Block]) -> dict[int, int]:
    """The blocks that only look like headings, each with its rank: 1 is the most prominent."""
    lines = [at for at in range(len(blocks) - 1) if _is_short_line(blocks[at])]
    if not lines:
        return {}
    body = body_style(blocks)
    looks = {at: look for at in lines if (look := _look(blocks, at, body)) is not None}
    # Names and labels are capitalised too, so that counts only where nothing better marks sections.
    if not looks:
        return {}
    marked = sum(1 for block in blocks if marked_level(block))
    if marked + sum(look.bold or look.larger > 0 for look in looks.values()) > 1:
        looks = {
            at: look
            for at, look in looks.items()
            if look != _TITLE_CASE_ONLY or _number_depth(blocks[at].text) > 1
        }
    runs = groupby(enumerate(list(looks.items())), lambda each: (each[1][0] - each[0], each[1][1]))
    for _, members in runs:
        if len(run := list(members)) > _LONGEST_RUN:
            for _, (at, _) in run:
                del looks[at]
    return _ranks(blocks, looks)


def _ranks(blocks: Sequence[Block], looks: dict[int, Look]) -> dict[int, int]:
    """Rank by prominence, and within one look by numbering: 2.1 lies under 2."""
    depths = {at: _number_depth(blocks[at].text) for at in looks}
    shallowest: dict[Look, int] = {}
    for at, look in looks.items():
        if depths[at]:
            shallowest[look] = min(depths[at], shallowest.get(look, depths[at]))
    keys = {at: (look, -(depths[at] or shallowest.get(look, 0))) for at, look in looks.items()}
    order = sorted(set(keys.values()), reverse=True)
    # Sections nest no deeper than this, however many sizes a document uses.
    rank = {key: min(place, _MOST_RANKS) for place, key in enumerate(order, 1)}
    return {at: rank[key] for at, key in keys.items()}


def _number_depth(text: str) -> int:
    number = _NUMBER.match(text)
    return number[1].count(".") + 1 if number else 0


def _is_short_line(block: Block) -> bool:
    text = block.text
    return (
        len(text) <= _LONGEST_HEADING
        and block.role in ("body", "list_item", "title")
        and block.cell is None
        and not marked_level(block)
        and not text.endswith((".", ",", ";", "。", '."', ".”", ".)"))
        and _WORD.search(text) is not None
        and not (is_label(text) or is_caption(text) or _NOT_WORDS.search(text))
    )


def _look(blocks: Sequence[Block], at: int, body: BodyStyle) -> Look | None:
    """How the short line `at` stands out, or None if it is no heading."""
    block = blocks[at]
    text, style = block.text, block.style
    ratio = style.size / body.size if style.size and body.size else 1.0
    italic = style.italic >= _WHOLLY and body.italic < 0.5
    look = Look(
        larger=round(style.size or 0) if ratio >= _LARGER else 0.0,
        bold=style.bold >= _WHOLLY and body.bold < 0.6,
        capitals=text.isupper() and body.capitals < 0.6 and sum(map(str.isalpha, text)) > 3,
        upright=not italic,
    )
    if block.role == "title":
        return look._replace(larger=float("inf"))
    if look.larger:
        return None if text[0].islower() and _runs_on(blocks, at) else look
    if ratio < 0.88 or _is_link(block) or _in_list(blocks, at):
        return None
    if text.endswith((":", "!")) and not _SECTION_NAME.fullmatch(text):
        return None
    if look.bold:
        return None if text[0].islower() and _runs_on(blocks, at) else look
    # Capitals and italics are weak signs: the line must also sit between paragraphs.
    if ratio < 0.97 or _runs_on(blocks, at) or _FIELD.match(text):
        return None
    words = text.split()
    if look.capitals:
        is_name = len(words) == 1 and not text.rstrip(":").isalpha()
        return None if is_name or len(words) > 12 else look
    if block.item or len(words) > 10 or not _leads_to_prose(blocks, at):
        return None
    if _number_depth(text) > 1 or _is_title_case(words) or (italic and len(words) <= 5):
        return None if text[0].islower() else look
    return None


def _is_link(block: Block) -> bool:
    linked = sum(link.end - link.start for link in block.links if not link.href.startswith("#"))
    return linked >= 0.5 * len(block.text)


def _in_list(blocks: Sequence[Block], at: int) -> bool:
    """A numbered heading may have been read as a list, but then as a list of one line."""
    if blocks[at].item is None:
        return False
    return blocks[at + 1].item is not None or (at > 0 and blocks[at - 1].item is not None)


def _runs_on(blocks: Sequence[Block], at: int) -> bool:
    """Whether the line may be the end of the unfinished paragraph before it."""
    if at == 0:
        return False
    before = blocks[at - 1]
    return (
        before.role == "body"
        and before.text.count(" ") >= 8
        and not _CLOSED.search(before.text[-6:])
        and not (at == 1 and len(before.text) <= _LONGEST_HEADING and _is_headline(before.text))
    )


def _is_headline(text: str) -> bool:
    return text.isupper() or _is_title_case(text.split())


def _leads_to_prose(blocks: Sequence[Block], at: int) -> bool:
    after = blocks[at + 1]
    if _number_depth(after.text) > _number_depth(blocks[at].text) > 0:
        return True
    is_sentence = after.text.count(" ") >= 3 and _CLOSED.search(after.text[-6:]) is not None
    return after.role == "body" and (is_sentence or len(after.text) > _LONGEST_HEADING)


def _is_title_case(words: Sequence[str]) -> bool:
    major = [word for word in words if word[0].isalpha() and word not in _MINOR_WORDS]
    is_id = len(words) == 1 and not words[0].isalpha()
    return bool(major) and not is_id and all(word[0].isupper() for word in major)
