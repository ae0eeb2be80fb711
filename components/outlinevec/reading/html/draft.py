"""The run that the marking pass is in the middle of."""

import re
from functools import lru_cache

from outlinevec.document import Style
from outlinevec.reading.html.runs import LINK_END, LINK_START, NEXT_CELL, Place, Run, Target
from outlinevec.reading.html.tree import Node, text_of
from outlinevec.reading.html.typography import Face

_UNPRINTED = re.compile(f"[{LINK_START}{LINK_END}{NEXT_CELL}\xad\u200b\u2060\ufeff]")
_WRAPPED_LINE = 55


class Draft:
    """Pieces of text, each with its type and its link, and the anchors met since the last run."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.pieces: list[tuple[str, Face, Target | None]] = []
        self.anchors: list[str] = []

    def add(self, text: str, face: Face, link: Target | None) -> None:
        self.pieces.append((text if text.isascii() else _UNPRINTED.sub("", text), face, link))

    def has_text(self) -> bool:
        return any(piece[0].strip() for piece in self.pieces)

    def wraps_at(self, line_break: Node) -> bool:
        """Whether a br falls inside a sentence, rather than ending a paragraph or a short line."""
        following = (line_break.tail or "").strip()
        if not following and (sibling := line_break.getnext()) is not None:
            following = text_of(sibling)
        line = "".join(piece[0] for piece in self.pieces[-8:]).strip()
        if not following or not line or not (line[-1].isalnum() or line[-1] in ",;"):
            return False
        is_long = len(line) >= _WRAPPED_LINE and not self.pieces[-1][1].bold
        return following[0].islower() or (is_long and following[0].isalpha())

    def finish(self, place: Place) -> None:
        """Make a run of the pieces, if they hold any text."""
        pieces, self.pieces = self.pieces, []
        if len(pieces) == 1 and not pieces[0][1].code:  # as most are
            marked, face, link = pieces[0]
            if text := " ".join(marked.split()):
                targets = [Target(link.href, link.title, marked)] if link else []
                marked = f"{LINK_START}{marked}{LINK_END}" if link else marked
                style, linked = _uniform_style(face), len(text) if link else 0
                self.runs.append(Run(marked, text, place, targets, self.anchors, style, linked))
                self.anchors = []
                return
        parts, targets, linked = [], [], 0
        lengths: dict[Face, int] = {}
        current = None
        for text, face, link in pieces:
            if link is not current:
                if current:
                    parts.append(LINK_END)
                if link:
                    parts.append(LINK_START)
                    targets.append(Target(link.href, link.title))
                current = link
            if not text:
                continue
            parts.append(text)
            if link:
                targets[-1].text += text
            if length := len(text.strip()):
                lengths[face] = lengths.get(face, 0) + length
        if not lengths:
            self._cite_previous([target for target in targets if not target.text], place)
            return
        if current:
            parts.append(LINK_END)
        marked = "".join(parts)
        text = " ".join(marked.replace(LINK_START, "").replace(LINK_END, "").split())
        for target in targets:
            linked += len(" ".join(target.text.split()))
        if place.role == "body" and all(face.code for face in lengths):
            place = place._replace(role="code")
        style = _uniform_style(*lengths) if len(lengths) == 1 else _mixed_style(lengths)
        self.runs.append(Run(marked, text, place, targets, self.anchors, style, linked))
        self.anchors = []

    def _cite_previous(self, marks: list[Target], place: Place) -> None:
        """Marks that stand alone cite the paragraph above them, or their row's last text."""
        if not marks or not self.runs:
            return
        previous = self.runs[-1]
        here, there = place.cell, previous.place.cell
        same_row = here and there and (here.table_id, here.row) == (there.table_id, there.row)
        if same_row or previous.place == place:
            previous.marked += (LINK_START + LINK_END) * len(marks)
            previous.targets += marks


@lru_cache(maxsize=256)
def _uniform_style(face: Face) -> Style:
    return Style(round(face.size, 1), float(face.bold), float(face.italic))


def _mixed_style(lengths: dict[Face, int]) -> Style:
    total = sum(lengths.values())
    return Style(
        round(max(lengths, key=lengths.__getitem__).size, 1),
        sum(length for face, length in lengths.items() if face.bold) / total,
        sum(length for face, length in lengths.items() if face.italic) / total,
    )
