"""`footnote`: a footnote, or any place that a sentence links to in its document, governs it."""

from collections.abc import Iterator
from urllib.parse import unquote

from outlinevec.document import Dependency
from outlinevec.structure.hyperlinks import fragment
from outlinevec.structure.outline import Outline, Passage, governs

_MOST_SENTENCES = 3


def footnotes(outline: Outline) -> Iterator[Dependency]:
    """A note governs with its opening sentences, any other place with its first."""
    anchored: dict[str, Passage] = {}
    for passage in outline.passages:
        for anchor in passage.block.anchors:
            anchored.setdefault(anchor, passage)
    for passage in outline.passages if anchored else ():
        for link in passage.block.links:
            name = "#" in link.href and fragment(outline, link)
            place = name and (anchored.get(name) or anchored.get(unquote(name)))
            if not place or place is passage:
                continue
            is_note = place.block.role == "footnote"
            is_mark = len(passage.block.text[link.start : link.end].strip()) <= 2
            if passage.block.role == "footnote" and is_mark and not is_note:
                continue  # the arrow back to the citing sentence
            for governor in place.sentences[: _MOST_SENTENCES if is_note else 1]:
                yield governs(governor, passage.holder(link), "footnote")
