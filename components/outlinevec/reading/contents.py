"""What a table of contents looks like as text: its caption, and lines with leaders."""

import re

from outlinevec.document import TocEntry

_CAPTION = re.compile(
    r"(?:(?:table of )?contents?|toc|index|outline|on this page|in this (?:article|page|post)"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice|indice|содержание):?",
    re.I,
)
_LEADERS = ".·…_ \t"
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)\.?\s")


def is_contents_caption(text: str) -> bool:
    """Whether a line announces a table of contents."""
    return len(text) < 30 and bool(_CAPTION.fullmatch(text.strip()))


def leader_entry(line: str, announced: bool = False) -> TocEntry | None:
    """Read "2.1 Delivery ..... 7". Under a caption (`announced`), a wide gap will do for dots."""
    line = line.strip()
    stem = line.rstrip("0123456789")
    if stem == line:
        stem = line.rstrip("ivx")
    page = line[len(stem) :]
    text = stem.rstrip(_LEADERS)
    leaders = stem[len(text) :].replace("…", "...")
    gap = announced and (len(leaders) > 1 or leaders == "\t")
    if not text or not 0 < len(page) < 5 or not (gap or len("".join(leaders.split())) >= 3):
        return None
    number = _NUMBER.match(text)
    level = number[1].count(".") + 1 if number else 1
    return TocEntry(" ".join(text.split()), level, page=int(page) if page.isdigit() else None)
