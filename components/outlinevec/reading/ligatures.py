"""Spells ligatures such as "ﬁ" out, in a document of any format."""

import re
import unicodedata
from dataclasses import replace

from outlinevec.document import Block, Document

_LIGATURE = re.compile("[\ufb00-\ufb06]")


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
