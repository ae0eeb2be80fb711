"""Finds prose that was pasted into a code listing, in a document of any format."""

import re
from dataclasses import replace

from outlinevec.document import Block, Document
from outlinevec.reading.concatenation import next_id, renumbered

_PLAIN_WORD = re.compile(r"""["“(]?(?:[^\W\d_]+(?:[-'’][^\W\d_]+)*|[\d.]+)[)"”.,;:!?]{0,3}""")
_SENTENCE_END = re.compile(r"[a-z)][.?!](?:\s|$)")
_COMMENT = re.compile(r"""(?m)^\s*(?:#|//|/?\*|;|--|\"\"\"|REM |[$>] )""")
_PROSE_WORDS, _PROSE_SENTENCES = 6, 3


def with_fenced_prose(document: Document) -> Document:
    """Advisories and mails are often pasted into a listing whole. Those are read as plain text."""
    fenced = [block.role == "code" and _holds_prose(block) for block in document.blocks]
    if not any(fenced):
        return document
    from outlinevec.reading.text import read_text

    blocks: list[Block] = []
    level, first = 0, next_id(document.blocks)
    for block, is_fenced in zip(document.blocks, fenced, strict=True):
        level = block.level or level
        if is_fenced:
            inner = [_within(one, level) for one in read_text(block.text).blocks]
            blocks += renumbered([replace(inner[0], anchors=block.anchors), *inner[1:]], first)
            first += next_id(inner)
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
    ends = _SENTENCE_END.search(text) or text.rstrip().endswith(":")
    return bool(ends) and len(words) >= _PROSE_WORDS and _plain(words) >= 0.8 * len(words)


def _plain(words: list[str]) -> int:
    return sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)


def _within(block: Block, level: int) -> Block:
    """Its headings go below the one that it stands under, and its commands stay code."""
    if block.level:
        return replace(block, level=min(6, block.level + max(level, 1)), role="heading")
    words = block.text.split()
    is_code = block.role == "body" and _plain(words) * 2 < len(words)
    return replace(block, role="code", links=()) if is_code and not block.links else block
