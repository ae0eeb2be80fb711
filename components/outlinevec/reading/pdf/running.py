"""Page headers, footers and numbers: found by repetition, and taken off the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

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
        rows = {page.number: _outer_rows(page, from_top) for page in pages}
        pieces = [piece for outer in rows.values() for row in outer for piece in row]
        texts = _without_folios(pieces)
        repeated = _repeated(pieces, texts, body, len(pages))
        # A margin holds little but repeated text. Where other pages have body text at the same
        # height, a repeated line is a common heading or the head of a long table.
        votes: dict[int, Counter[bool]] = defaultdict(Counter)
        for page in pages:
            for row in rows[page.number]:
                for depth in _depths(page, row, from_top):
                    votes[depth][any(piece in repeated for piece in row)] += 1
        for page in pages:
            for row in rows[page.number]:
                tally = sum((votes[d] for d in _depths(page, row, from_top)), Counter[bool]())
                if not _is_running(row, repeated, tally, body):
                    break
                page.pieces = [piece for piece in page.pieces if piece not in row]
                for piece in row:
                    if any(map(str.isalpha, texts[piece])):
                        found[texts[piece]].add(page.number)
    _drop_watermarks(pages)
    return tuple(RunningText(text, frozenset(numbers)) for text, numbers in found.items())


def _is_running(row: list[Line], repeated: set[Line], tally: Counter[bool], body: Font) -> bool:
    if len(row) == 1 and row[0] in repeated and ONLY_FOLIO.fullmatch(row[0].text):
        return True
    if any(piece not in repeated and piece.font.size > 1.15 * body.size for piece in row):
        return False
    needed = 0.6 if any(piece in repeated for piece in row) else 0.8
    return tally[True] >= needed * tally.total() > 0


def _outer_rows(page: Page, from_top: bool) -> list[list[Line]]:
    reach = MARGIN * (page.bottom - page.top)
    if from_top:
        return baselines(p for p in page.pieces if p.top < page.top + reach)[:DEEPEST]
    return baselines(p for p in page.pieces if p.bottom > page.bottom - reach)[::-1][:DEEPEST]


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
        for piece in group:
            # "Chapter 1" and "Chapter 2" differ only by a number too, but they stand out.
            modest = piece.font.size <= 1.15 * body.size and (
                identical or not piece.font.bold or piece.font.size < body.size
            )
            if not text:
                if piece.font.size <= 1.6 * body.size:
                    repeated.add(piece)
            elif count >= 2 and (modest or (identical and count > pages / 2)):
                repeated.add(piece)
    return repeated


def _drop_watermarks(pages: Sequence[Page]) -> None:
    counts = Counter(text for page in pages for text in {line.text for line in page.turned})
    for page in pages:
        page.turned = [line for line in page.turned if counts[line.text] < 2]
