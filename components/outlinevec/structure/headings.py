"""`heading1` to `heading6`: headings that the format marks."""

from collections.abc import Iterator

from outlinevec.document import Block, Dependency
from outlinevec.structure.outline import Outline, sections


def marked_level(block: Block) -> int:
    """The level, 1 to 6, of a heading that the format marks; 0 for any other block."""
    if block.role == "heading" or (block.role == "title" and block.level):
        return min(max(block.level, 1), 6)
    return 0


def headings(outline: Outline) -> Iterator[Dependency]:
    """A heading governs until the next heading of the same or a higher level."""
    openings = [
        outline.opening(at, level, f"heading{level}")
        for at, passage in enumerate(outline.passages)
        if (level := marked_level(passage.block))
    ]
    return sections(outline, openings)
