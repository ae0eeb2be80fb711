"""`window-N` and `window+N`: the sentences before and after."""

from collections.abc import Iterator, Sequence

from outlinevec.document import Dependency, window_kind
from outlinevec.structure.outline import Outline, governs


def neighbours(outline: Outline, offsets: Sequence[int]) -> Iterator[Dependency]:
    """Code is stepped over, so the prose on either side of a listing stays adjacent.

    Turns of different dialogues are not neighbours.
    """
    blocks, turns = outline.document.blocks, outline.document.turns
    prose = [sentence for sentence in outline.sentences if sentence.role != "code"]
    for offset in offsets:
        kind = window_kind(offset)
        for at in range(max(0, -offset), min(len(prose), len(prose) - offset)):
            if not turns or blocks[at].page == blocks[at + offset].page:
                yield governs(prose[at + offset], prose[at], kind)
