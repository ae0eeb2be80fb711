"""How list items, numbered headings and captions begin, and how sentences end."""

import re
from typing import NamedTuple

from outlinevec.reading.pdf.page import Line, baselines, join_line

BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►▶▸◆◇❖✓✔☐"
BULLET = re.compile(rf"[{BULLETS}]\s*|[-–—−*]\s+(?=\S)")
NUMBERED = re.compile(r"(\(?)(\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})([.)])\s+(?=\S)")
SECTION_NUMBER = re.compile(r"((?:[A-Z]?\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2}){0,5})\.?\s+(?=\S)")
CAPTION = re.compile(
    r"(?i:figure|fig\.|table|tab\.|listing|exhibit|chart|abbildung|tabelle|tableau|figura|tabla)"
    r"\s(?:[A-Z]{1,2}[-.]?)?[\dIVX]+(?:[-–.]\d+)*(?:\s?[:—–|]|\.\s|\s-\s|\.?$|\s(?=[A-Z]))"
)
LABEL = re.compile(
    r"(?:note|warning|caution|important|tip|hint|notice|attention|n\.?b\.?)\s?(?:[:!]|$)",
    re.IGNORECASE,
)
UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = [tens + units for tens in ("", "x", "xx") for units in UNITS][1:]
# No sentence or title ends with one of these, however short the line.
DANGLING = frozenset(
    {"a", "an", "the", "of", "to", "and", "or", "by", "from", "with", "for", "that", "as", "at"}
)
SENTENCE_END = re.compile(r"[.!?:;。！？][\"'”’)\]]{0,3}\s*$")


class Marker(NamedTuple):
    """`shape` is the bullet, or the punctuation round `label`: "#." or "(#)"."""

    shape: str
    label: str
    length: int


def list_marker(line: Line) -> Marker | None:
    text = line.text
    if match := BULLET.match(text):
        return Marker(text[0], "", match.end())
    # Word's second-level bullet is the letter o in Courier.
    if text[:2] in ("o ", "o\t") and (line.spans[0].font != line.font or text[1] == "\t"):
        return Marker("o", "", 2)
    if match := NUMBERED.match(text):
        return Marker(f"{match[1]}#{match[3]}", match[2], match.end())
    return None


def is_unfinished(line: Line) -> bool:
    return line.ems > 12 and line.text.rstrip().rpartition(" ")[2] in DANGLING


def section_depth(text: str) -> int:
    """3 for "2.1.4 Scope", and 0 where there is no section number."""
    match = SECTION_NUMBER.match(text)
    return len(match[1].removesuffix(".0").split(".")) if match else 0


def attach_markers(pieces: list[Line]) -> list[Line]:
    """Join each bullet, number or note mark to its text, so that they do not pass for columns."""
    attached: list[Line] = []
    for row in baselines(pieces):
        start = len(attached)
        for piece in row:
            if len(attached) > start and _leads(attached[-1], piece, len(row) == 2):
                attached[-1] = join_line([attached[-1], piece])
            else:
                attached.append(piece)
    return attached


def _leads(marker: Line, piece: Line, alone: bool) -> bool:
    gap = (piece.left - marker.right) / piece.font.size
    if gap < 0.3:
        return True
    label = f"{marker.text.strip()} x"
    if gap > 3.5 or len(label) > 14:
        return False
    if label[:-2].isdigit() and marker.font.size < 0.85 * piece.font.size:
        return True
    patterns = [BULLET, NUMBERED]
    if alone and marker.font[:2] == piece.font[:2]:
        patterns.append(SECTION_NUMBER)
    return label == "o x" or any(
        (match := pattern.match(label)) and match.end() == len(label) - 1 for pattern in patterns
    )
