"""What is put right in a document of any format."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from outlinevec.document import Block, Document

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PLAIN_WORD = re.compile(r"""["“(]?(?:[^\W\d_]+(?:[-'’][^\W\d_]+)*|[\d.]+)[)"”.,;:!?]{0,3}""")
_SENTENCE_END = re.compile(r"[a-z)][.?!](?:\s|$)")
_COMMENT = re.compile(r"""(?m)^\s*(?:#|//|/?\*|;|--|\"\"\"|REM |[$>] )""")
_PROSE_WORDS, _PROSE_SENTENCES = 6, 3


def without_ligatures(document: Document) -> Document:
    blocks = [
        _spelled(b) if not b.text.isascii() and _LIGATURE.search(b.text) else b
        for b in document.blocks
    ]
    toc = (replace(entry, text=_letters(entry.text)) for entry in document.toc)
    return replace(document, blocks=tuple(blocks), title=_letters(document.title), toc=tuple(toc))


def _letters(text: str) -> str:
    return _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _spelled(block: Block) -> Block:
    def moved(place: int) -> int:
        return len(_letters(block.text[:place]))

    links = (replace(link, start=moved(link.start), end=moved(link.end)) for link in block.links)
    return replace(block, text=_letters(block.text), links=tuple(links))


def with_fenced_prose(document: Document) -> Document:
    """Advisories and mails are often pasted into a listing whole. Those are read as plain text."""
    fenced = [block.role == "code" and _holds_prose(block) for block in document.blocks]
    if not any(fenced):
        return document
    from outlinevec.reading.text import read_text

    blocks: list[Block] = []
    level, first = 0, _next_id(document.blocks)
    for block, is_fenced in zip(document.blocks, fenced, strict=True):
        level = block.level or level
        if is_fenced:
            inner = [_within(one, level) for one in read_text(block.text).blocks]
            blocks += _renumbered([replace(inner[0], anchors=block.anchors), *inner[1:]], first)
            first += _next_id(inner)
        else:
            blocks.append(block)
    return replace(document, blocks=tuple(blocks))


def _holds_prose(block: Block) -> bool:
    if len(_SENTENCE_END.findall(block.text)) < _PROSE_SENTENCES:
        return False
    prose = (p for p in re.split(r"\n\s*\n", block.text) if _is_prose(p) and not _COMMENT.search(p))
    kept = "\n".join(prose)
    return len(_SENTENCE_END.findall(kept)) >= _PROSE_SENTENCES and len(kept) * 3 > len(block.text)


def _is_prose(text: str) -> bool:
    words = text.split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    ends = _SENTENCE_END.search(text) or text.rstrip().endswith(":")
    return bool(ends) and len(words) >= _PROSE_WORDS and plain >= 0.8 * len(words)


def _within(block: Block, level: int) -> Block:
    """Its headings go below the one that it stands under, and its commands stay code."""
    if block.level:
        return replace(block, level=min(6, block.level + max(level, 1)), role="heading")
    words = block.text.split()
    is_code = block.role == "body" and sum(bool(_PLAIN_WORD.fullmatch(w)) for w in words) * 2 < len(
        words
    )
    return replace(block, role="code", links=()) if is_code and not block.links else block


def joined(documents: Iterable[Document]) -> tuple[Block, ...]:
    """Their blocks in a row, with their lists and tables still apart."""
    blocks: list[Block] = []
    for document in documents:
        blocks += _renumbered(document.blocks, _next_id(blocks))
    return tuple(blocks)


def _renumbered(blocks: Iterable[Block], first: int) -> Iterator[Block]:
    for block in blocks:
        item = block.item and replace(block.item, list_id=block.item.list_id + first)
        cell = block.cell and replace(block.cell, table_id=block.cell.table_id + first)
        yield replace(block, item=item, cell=cell) if item or cell else block


def _next_id(blocks: Sequence[Block]) -> int:
    lists = (block.item.list_id for block in blocks if block.item)
    return 1 + max([-1, *lists, *(block.cell.table_id for block in blocks if block.cell)])
