"""Page headers, footers and numbers: found by repetition, and taken off the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from outlinevec.document import RunningText
from outlinevec.reading.pdf.page import Font, Line, Page, baselines

NUMBER = r"(?:(?:[A-Z]{1,2}-)?\d{1,4}|(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3}))"
FOLIO = rf"(?:(?i:page|p\.|seite|página|pagina) ?)?{NUMBER}(?: ?(?:/|of|von|de|sur) ?\d{{1,4}})?"
ONLY_FOLIO = re.compile(rf"[-–—|\[( ]*{FOLIO}[-–—|\]) ]*(?:P ?a ?g ?e)?")
FOLIO_IN_TEXT = re.compile(
    rf"(?i:\bpage) \d{{1,4}}(?: ?(?:/|of) ?\d{{1,4}})?|^{FOLIO}(?= )|(?<= ){FOLIO}$"
)
SEPARATORS = " -–—|·•/,:"
MARGIN = 0.18
DEEPEST = 4


def take_running(pages: Sequence[Page], body: Font) -> tuple[RunningText, ...]:
    """Remove the running text from the pages, and return it."""
    found: dict[str, set[int]] = defaultdict(set)
    for from_top in (True, False):
        rows = {page.number: _inward(page, from_top) for page in pages}
        outer = {page.number: _in_margin(page, rows[page.number], from_top) for page in pages}
        pieces = [piece for margin in outer.values() for row in margin for piece in row]
        texts = _without_folios(pieces)
        repeated = _repeated(pieces, texts, body, len(pages))
        # A margin holds little but repeated text. Where other pages have body text at the same
        # height, a repeated line is a common heading or the head of a long table.
        votes: dict[int, Counter[bool]] = defaultdict(Counter)
        for page in pages:
            for row in outer[page.number]:
                for depth in _depths(page, row, from_top):
                    votes[depth][any(piece in repeated for piece in row)] += 1
        taken = _folios(pieces)
        for page in pages:
            inward, count = rows[page.number], 0
            for index, row in enumerate(outer[page.number]):
                tally = sum((votes[d] for d in _depths(page, row, from_top)), Counter[bool]())
                if not _is_running(row, index, repeated, tally, body):
                    break
                if _stands_clear(row, inward[index + 1 : index + 2], body):
                    count = index + 1
            for piece in (piece for row in inward[:count] for piece in row):
                taken.add(piece)
                if any(map(str.isalpha, texts[piece])):
                    found[texts[piece]].add(page.number)
            page.pieces = [piece for piece in page.pieces if piece not in taken]
    return tuple(RunningText(text, frozenset(numbers)) for text, numbers in found.items())


def _is_running(
    row: list[Line], index: int, repeated: set[Line], tally: Counter[bool], body: Font
) -> bool:
    if not index and len(row) == 1 and row[0] in repeated and ONLY_FOLIO.fullmatch(row[0].text):
        return True
    if any(piece not in repeated and piece.font.size > 1.15 * body.size for piece in row):
        return False
    if all(piece.font.monospaced and piece not in repeated for piece in row):
        return False
    needed = 0.6 if not index and any(piece in repeated for piece in row) else 0.85
    return tally[True] >= max(1, needed * tally.total())


def _stands_clear(row: list[Line], inner: list[list[Line]], body: Font) -> bool:
    """Running text is set apart from the body, and further if it could be a sentence of it."""
    sentence = row[0].font == body and row[0].text.endswith(".")
    if not inner:
        return not sentence
    distance = abs(inner[0][0].baseline - row[0].baseline) / body.size
    return distance > (3.0 if sentence else 1.7 if row[0].font == body else 1.2)


def _folios(pieces: list[Line]) -> set[Line]:
    """Lone numbers that keep their place and count up with the pages, whatever is beside them."""
    series: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for piece in pieces:
        if piece.text.isdecimal() and len(piece.text) < 5:
            series[int(piece.text) - piece.page, round(piece.baseline)].append(piece)
    pages = len({piece.page for piece in pieces})
    return {piece for run in series.values() if len(run) > max(3, pages / 2) for piece in run}


def _inward(page: Page, from_top: bool) -> list[list[Line]]:
    rows = baselines(page.pieces)
    return rows if from_top else rows[::-1]


def _in_margin(page: Page, rows: list[list[Line]], from_top: bool) -> list[list[Line]]:
    edge, reach = page.top if from_top else page.bottom, MARGIN * (page.bottom - page.top)
    return list(takewhile(lambda row: abs(row[0].baseline - edge) < reach, rows[:DEEPEST]))


def _depths(page: Page, row: list[Line], from_top: bool) -> range:
    edge = page.top if from_top else page.bottom
    near, far = sorted((abs(row[0].top - edge), abs(row[0].bottom - edge)))
    return range(int(near / 2), int(min(far, near + 100) / 2) + 1)


def _without_folios(pieces: list[Line]) -> dict[Line, str]:
    """Each piece's text without the number that changes from page to page. A year stays."""
    plain = {piece: " ".join(piece.text.split()) for piece in pieces}
    counts = Counter(plain.values())
    texts = {}
    for piece, text in plain.items():
        if ONLY_FOLIO.fullmatch(text):
            text = ""
        elif counts[text] == 1:
            matches = list(FOLIO_IN_TEXT.finditer(text))
            if matches:
                folio = min(matches, key=lambda match: _distance(match[0], piece.page))
                text = f"{text[: folio.start()]} {text[folio.end() :]}"
        texts[piece] = " ".join(text.split()).strip(SEPARATORS)
    return texts


def _distance(folio: str, page: int) -> int:
    digits = re.search(r"\d+", folio)
    return abs(int(digits[0]) - page) if digits else 0


def _repeated(pieces: list[Line], texts: dict[Line, str], body: Font, pages: int) -> set[Line]:
    alike: dict[str, list[Line]] = defaultdict(list)
    for piece in pieces:
        alike[texts[piece]].append(piece)
    repeated: set[Line] = set()
    for text, group in alike.items():
        count = len({piece.page for piece in group})
        identical = len({piece.text for piece in group}) == 1
        heights = Counter(round(piece.baseline) for piece in group)
        for piece in group:
            level = sum(heights[round(piece.baseline) + step] for step in range(-2, 3))
            # A line of a listing may well come up twice, but a header keeps its place.
            steady = count > pages / 2 or (level >= 2 and not piece.font.monospaced)
            # "Chapter 1" and "Chapter 2" differ only by a number too, but they stand out.
            modest = piece.font.size <= 1.15 * body.size and (
                identical or not piece.font.bold or piece.font.size < body.size
            )
            if not any(map(str.isalpha, text)):
                if piece.font.size <= 1.6 * body.size and ONLY_FOLIO.fullmatch(piece.text):
                    repeated.add(piece)
            elif count >= 2 and steady and (modest or (identical and count > pages / 2)):
                repeated.add(piece)
    return repeated
