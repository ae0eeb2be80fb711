"""Paragraphs become blocks: unstructured's classes, joined with what the XML says besides."""

import re
from collections.abc import Sequence
from dataclasses import replace

from outlinevec.document import Block
from outlinevec.reading.docx.elements import partition
from outlinevec.reading.docx.lists import mark_lists
from outlinevec.reading.docx.story import Paragraph
from outlinevec.reading.docx.styles import CODE, Format, StyleSheet
from outlinevec.reading.partitioner import Element
from outlinevec.reading.runs import is_listing, join_runs, listing_text, with_prefix

TITLES = {"title", "titel", "titre", "título", "titolo"}
CAPTIONS = re.compile(r"caption|beschriftung|légende|didascalia")
# Longer than this, a paragraph in a heading style is body text that was styled by mistake.
LONGEST_HEADING = 300


def build_blocks(paragraphs: Sequence[Paragraph], sheet: StyleSheet) -> list[Block]:
    prose = sum(len(p.text) for p in paragraphs if not is_listing(p.runs))
    typewritten = sheet.is_typewritten or prose == 0
    pairs: list[tuple[Block, Format]] = []
    blanks = 0
    for paragraph in paragraphs:
        block = _block(paragraph, typewritten)
        last = pairs[-1][0] if pairs else None
        if not block.text.strip():
            blanks += 1
            if last and block.links:
                # A note's mark that stands alone cites the text before it.
                end = len(last.text)
                marks = tuple(replace(link, start=end, end=end) for link in block.links)
                pairs[-1] = replace(last, links=last.links + marks), pairs[-1][1]
            continue
        if last and last.role == block.role == "code" and last.cell == block.cell:
            text = last.text + "\n" * (1 + min(blanks, 1)) + block.text
            pairs[-1] = replace(last, text=text, anchors=last.anchors + block.anchors), pairs[-1][1]
        else:
            long = len(block.text) > LONGEST_HEADING
            pairs.append((block, paragraph.format._replace(level=0) if long else paragraph.format))
        blanks = 0
    elements = partition(pairs, sheet)
    blocks = [_classified(block, elements[i], style) for i, (block, style) in enumerate(pairs)]
    mark_lists(blocks, [style for _, style in pairs])
    return [
        replace(block, role="table")
        if block.cell and block.role in ("body", "list_item")
        else block
        for block in blocks
    ]


def _block(paragraph: Paragraph, typewritten: bool) -> Block:
    block = replace(
        join_runs(paragraph.runs),
        anchors=tuple(paragraph.anchors),
        cell=paragraph.cell,
        page=paragraph.page,
    )
    style = paragraph.format
    if style.names[0] in TITLES:
        return replace(block, role="title", cell=None)
    if style.level:
        return block
    if not paragraph.cell and any(CAPTIONS.search(name) for name in style.names):
        return replace(block, role="caption")
    # One monospaced word in a cell or a bullet is a name, not a listing.
    by_font = not (typewritten or style.numbering or paragraph.cell) and is_listing(paragraph.runs)
    if by_font or (CODE.search(style.names[0]) and not style.numbering):
        return replace(block, role="code", text=listing_text(paragraph.runs), links=())
    return block


def _classified(block: Block, element: Element, style: Format) -> Block:
    if block.role != "body":
        return block
    if style.level:
        number = element.text.removesuffix(block.text) if element.text.endswith(block.text) else ""
        block = with_prefix(block, add=number if any(map(str.isalnum, number)) else "")
        return replace(block, role="heading", level=style.level, cell=None)
    if element.category != "ListItem":
        return block
    if style.numbering:
        return replace(block, role="list_item")
    bullet = block.text.removesuffix(element.text)
    # unstructured also takes the signs of "-5 degrees" and "*pointer" for bullets.
    if element.text and len(bullet) <= 2 and (bullet.endswith(" ") or bullet in "•▪●◦"):
        return replace(with_prefix(block, remove=len(bullet)), role="list_item")
    return block
