"""Hashes that were wrapped over several lines, in prose, listings and table cells alike."""

import re
from collections.abc import Iterator, Sequence

from outlinevec.reading.pdf.page import Line, Page, drop_prefix

TAIL = re.compile(r"(?<![^\W_])([0-9a-fA-F]+)-?$")
HEAD = re.compile(r"([0-9a-fA-F]+)(?![^\W_])\S*\s*")
ALGORITHM = re.compile(r"(?i)\b(?:md|sha)[- ]?(5|1|256|384|512)\b")
DIGITS = {"5": 32, "1": 40, "256": 64, "384": 96, "512": 128}
LENGTHS = (32, 40, 64, 128)
# Lines of fewer digits than this, one under another, are offsets or checksums.
NARROWEST = 10
LOOK_AHEAD = 260  # digits


def join_hashes(pages: Sequence[Page]) -> None:
    """Move the rest of each hash up to the line on which it starts."""
    for page, following in zip(pages, [*pages[1:], None], strict=True):
        for piece in sorted(page.pieces, key=lambda piece: piece.baseline):
            tail = TAIL.search(piece.text[-200:])
            if not tail or not (below := list(_fragments(piece, page, following))):
                continue
            parts = [tail[1], *(head[1] for _, head in below)]
            if sum(map(len, parts)) < min(LENGTHS):
                continue
            for line, head in below[: _first_hash(parts, _named_length(piece, page)) - 1]:
                last = next(span for span in reversed(piece.spans) if span.text)
                last.text = last.text.removesuffix("-") + head[0].rstrip()
                drop_prefix(line, head.end())
                line.spans = [span for span in line.spans if span.text]
        page.pieces = [piece for piece in page.pieces if piece.spans]


def _fragments(
    piece: Line, page: Page, following: Page | None
) -> Iterator[tuple[Line, re.Match[str]]]:
    """The digits with which the lines under a piece begin, for as long as they hold no more."""
    seen = 0
    while seen < LOOK_AHEAD:
        below = _under(piece, page.pieces, following.pieces if following else [])
        if not below or not (head := HEAD.match(below.text)):
            return
        yield below, head
        if below.text.removesuffix("-") != head[1] or len(head[1]) < NARROWEST:
            return
        piece, seen = below, seen + len(head[1])
        if following and below.page == following.number:
            page, following = following, None


def _under(piece: Line, pieces: list[Line], overleaf: list[Line]) -> Line | None:
    size = piece.font.size
    lower = [p for p in pieces if p.spans and p.baseline > piece.baseline + size / 2]
    if not lower:
        top = min((p.baseline for p in overleaf), default=0.0)
        near = [p for p in overleaf if p.baseline < top + size and _overlap(p, piece)]
    else:
        lower = [p for p in lower if p.baseline < piece.baseline + 2.2 * size]
        # After a label and a tab, the rest may start at the margin.
        near = [p for p in lower if _overlap(p, piece)] or [
            p for p in lower if p.order == piece.order + 1 and p.left < piece.left
        ]
    return min(near, key=lambda p: (round(p.baseline), p.left), default=None)


def _overlap(one: Line, other: Line) -> bool:
    return one.left < other.right and other.left < one.right


def _named_length(piece: Line, page: Page) -> int:
    """By the algorithm that is named before the hash, in its row, or at the head of its column."""
    labels = [p for p in page.pieces if ALGORITHM.search(p.text)]
    beside = [
        p
        for p in labels
        if p.right < piece.left and -0.3 < (p.baseline - piece.baseline) / p.font.size < 0.9
    ]
    above = [p for p in labels if p.baseline < piece.baseline and _overlap(p, piece)]
    for label in (piece, *beside, *sorted(above, key=lambda p: -p.baseline)):
        if names := ALGORITHM.findall(label.text):
            is_label = label is piece or (len(names) == 1 and len(label.text) < 24)
            return DIGITS[names[-1]] if is_label else 0
    return 0


def _first_hash(parts: list[str], named: int) -> int:
    """How many of the parts make the first hash. Two MD5s are one SHA-256 only if it is named."""
    # From the end: the fewest digits that are left over, and the shortest first hash that does it.
    best = {len(parts): (0, False, 0)}
    for start in reversed(range(len(parts))):
        options = [(len(parts[start]) + best[start + 1][0], True, 1)]
        for end in range(start + 1, len(parts) + 1):
            length = sum(map(len, parts[start:end]))
            if length == named and not start:
                return end
            if length in LENGTHS and _may_be_one(parts[start:end]):
                options.append((best[end][0], False, end - start))
        best[start] = min(options)
    return best[0][2]


def _may_be_one(parts: list[str]) -> bool:
    if len(parts) == 1:
        return True
    first, *middle, last = parts
    if len(last) in LENGTHS or any(len(part) < NARROWEST for part in middle):
        return False
    # A size or a date may stand under a whole hash, and a 64-bit address under another.
    if len(first) in LENGTHS and len(last) <= NARROWEST and last.isdecimal():
        return False
    addresses = all(len(part) == 16 and len(set(part[:4])) == 1 for part in parts)
    return not addresses and not "".join(parts).isdecimal()
