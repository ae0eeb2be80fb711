"""Characters, with their fonts and links, gathered into pieces of lines."""

import itertools
import math
import re
import unicodedata
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from ctypes import addressof, c_double, c_int, c_uint, create_string_buffer
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from outlinevec.reading.pdf.page import NAMELESS, Destination, Font, Line, Rule, Span, main_font

BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|[-,]bd", re.IGNORECASE)
NOT_BOLD = re.compile(r"regular|roman|light|book|medium|italic|arial|calibri", re.IGNORECASE)
ITALIC = re.compile(r"ital|obli|cmti|sfti|-(?:bold)?it\b", re.IGNORECASE)
MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|code|typewriter|cmtt|sftt|nimbusmon", re.IGNORECASE
)
DINGBATS = re.compile(r"wingding|webding|dingbat", re.IGNORECASE)
FIXED_PITCH, ITALIC_FLAG, FORCE_BOLD = 1, 1 << 6, 1 << 18

LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# Added to the turn of slanting text, to give one that no page is read in.
SLANTING = 4
STAMP_SIZE = 30
LINE_END_HYPHENS = {2, 0xFFFE}
WIDE_GAP = 0.95
WORD_GAP = 0.15
NO_SPACE, GUESSED, DRAWN = range(3)


class Glyph(NamedTuple):
    """`turn` counts the quarter turns of the text, and lengths are as seen when it is upright.

    `space` is what comes before it: nothing, a space that pdfium guesses at, or one that is drawn.
    """

    text: str
    font: Font
    turn: int
    left: float
    right: float
    baseline: float
    space: int
    link: str | Destination | None


class Hotspot(NamedTuple):
    """A link annotation, in the page's own coordinates."""

    left: float
    bottom: float
    right: float
    top: float
    link: str | Destination


def upright(turn: int, x: float, y: float) -> tuple[float, float]:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turn % 4]


def read_glyphs(text_page: Any, hotspots: Sequence[Hotspot]) -> list[Glyph]:
    glyphs: list[Glyph] = []
    settings: dict[int, tuple[Font, int]] = {}
    box, x, y = pdfium.FS_RECTF(), c_double(), c_double()
    space = NO_SPACE
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        text = "-" if code in LINE_END_HYPHENS else chr(min(code, 0x10FFFF))
        if text.isspace() or text == "\u200b":
            if text not in "\r\n\u200b":
                guessed = pdfium.FPDFText_IsGenerated(text_page, index)
                space = max(space, GUESSED if guessed else DRAWN)
            continue
        source = pdfium.FPDFText_GetTextObject(text_page, index)
        if not source:
            continue
        key = addressof(source.contents)
        if key not in settings:
            settings[key] = _setting(text_page, index, source)
        font, turn = settings[key]
        if not " " < text < "\x7f" or font.family == "dingbats":
            text = _readable(text, font, glyphs)
            if text in ("", "•") and _is_in_word(text_page, index, code):
                text = NAMELESS
        if not text:
            continue
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        left, right, baseline = box.left, box.right, -y.value
        if turn:
            ends = upright(turn, left, box.bottom)[0], upright(turn, right, box.top)[0]
            left, right, baseline = min(ends), max(ends), upright(turn, x.value, y.value)[1]
        if text == NAMELESS and right - left < 0.3 * font.size:
            continue
        # A font may map its one hyphen to two or three, which then share a box.
        last = glyphs[-1] if text == "-" and glyphs else None
        if last and (last.text, last.left, last.baseline) == (text, left, baseline):
            continue
        link = None
        if hotspots:
            across, up = (box.left + box.right) / 2, y.value + 0.3 * font.size
            for spot in hotspots:
                if spot.bottom <= up <= spot.top and spot.left <= across <= spot.right:
                    link = spot.link
                    break
        glyphs.append(Glyph(text, font, turn, left, right, baseline, space, link))
        space = NO_SPACE
    return glyphs


def _setting(text_page: Any, index: int, source: Any) -> tuple[Font, int]:
    matrix, flags, buffer = pdfium.FS_MATRIX(), c_int(), create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, buffer, len(buffer), flags)
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    pdfium.FPDFText_GetFillColor(text_page, index, red, green, blue, alpha)
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    # Many producers set every font at size 1, and scale it with the text matrix.
    stretch = math.hypot(matrix.a, matrix.b) or 1.0
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / stretch
    size = abs(pdfium.FPDFText_GetFontSize(text_page, index)) * scale
    bold = (
        bool(BOLD.search(name) or flags.value & FORCE_BOLD)
        or pdfium.FPDFTextObj_GetTextRenderMode(source) == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
        # The weight is a guess from stem width, so a name that tells is believed first.
        or (not NOT_BOLD.search(name) and pdfium.FPDFText_GetFontWeight(text_page, index) >= 690)
    )
    # The text layer over a scan may be wholly clear, and is not pale for that.
    opacity = alpha.value or 255
    font = Font(
        size=max(round(size, 1), 1.0) if math.isfinite(size) else 1.0,
        bold=bold,
        italic=bool(ITALIC.search(name) or flags.value & ITALIC_FLAG),
        monospaced=bool(MONOSPACED.search(name) or flags.value & FIXED_PITCH),
        family="dingbats" if DINGBATS.search(name) else re.split(r"[-,]|PS|MT", name)[0],
        colour=int.from_bytes(255 - (255 - c.value) * opacity // 255 for c in (red, green, blue)),
    )
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    # The lines of a scan may be a little askew, but large type leans only by design.
    slanting = abs(quarters - round(quarters)) > (0.05 if font.size >= STAMP_SIZE else 0.15)
    return font, round(quarters) % 4 + SLANTING * slanting


def _readable(text: str, font: Font, before: list[Glyph]) -> str:
    category = unicodedata.category(text)
    if font.family == "dingbats" or category == "Co" or text == "\x7f":
        return "•"
    if ord(text) in LIGATURES:
        return LIGATURES[ord(text)]
    if text in "\xad\u2010\u2011":
        return "-"
    if "\udc00" <= text <= "\udfff" and before and "\ud800" <= before[-1].text <= "\udbff":
        pair = (before[-1].text + text).encode("utf-16", "surrogatepass")
        before[-1] = before[-1]._replace(text=pair.decode("utf-16"))
        return ""
    return "" if category in ("Cc", "Cf", "Cn") or "\udc00" <= text <= "\udfff" else text


def _is_in_word(text_page: Any, index: int, code: int) -> bool:
    """Whether a control or private character touches a small letter, as a ligature would."""
    before, after = (pdfium.FPDFText_GetUnicode(text_page, index + step) for step in (-1, 1))
    touches = ord("a") <= before <= ord("z") or (code < 0xF000 and ord("a") <= after <= ord("z"))
    return touches and unicodedata.category(chr(min(code, 0x10FFFF))) in ("Cc", "Co")


def reading_turn(glyphs: Sequence[Glyph]) -> int:
    turns = Counter(glyph.turn for glyph in glyphs if glyph.turn < SLANTING)
    return turns.most_common(1)[0][0] if turns else 0


def gather(glyphs: Sequence[Glyph], page: int, vertical: Sequence[Rule]) -> list[Line]:
    """Cut the glyphs, in the order drawn, wherever they leave a baseline or cross a gap or rule."""
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        if runs and _follows(runs[-1][-1], glyph, vertical):
            runs[-1].append(glyph)
        elif runs and _is_late_mark(runs[-1], glyph):
            insort(runs[-1], glyph, key=lambda placed: placed.left)
        else:
            runs.append([glyph])
    # Text drawn twice, for a shadow or for want of a bold font, is read once.
    pieces: dict[tuple[str, int, int], Line] = {}
    for order, run in enumerate(runs):
        piece = _piece(run, page, order)
        pieces.setdefault((piece.text, round(piece.left / 4), round(piece.baseline / 4)), piece)
    return [piece for piece in pieces.values() if piece.text.strip()]


def _follows(last: Glyph, glyph: Glyph, vertical: Sequence[Rule]) -> bool:
    size = max(last.font.size, glyph.font.size)
    gap = glyph.left - last.right
    if glyph.turn >= SLANTING:
        step = math.hypot(glyph.left - last.left, glyph.baseline - last.baseline)
        return last.turn == glyph.turn and step < 2 * size
    if size > 2 * min(last.font.size, glyph.font.size) and last.font.is_pale != glyph.font.is_pale:
        return False
    if last.turn != glyph.turn or abs(glyph.baseline - last.baseline) > 0.6 * size:
        return False
    # The letters of a ligature share one box, and right-to-left scripts run backwards.
    if glyph.left < last.left - 0.5 * size:
        return unicodedata.bidirectional(glyph.text[0]) in ("R", "AL") and gap > -3 * size
    if gap > (1.3 if glyph.font.monospaced and last.font.monospaced else WIDE_GAP) * size:
        return False
    return gap < WORD_GAP * size or not any(
        last.right - 1 < rule.at < glyph.left + 1 and rule.start < glyph.baseline < rule.end
        for rule in vertical
    )


def _is_late_mark(run: list[Glyph], glyph: Glyph) -> bool:
    """Some producers draw a line first, and then the superscripts into the gaps left for them."""
    last = run[-1]
    return (
        glyph.turn == last.turn
        and run[0].left < glyph.left < last.left
        and glyph.font.size < 0.9 * last.font.size
        and 0 < last.baseline - glyph.baseline < 0.6 * last.font.size
    )


def _piece(run: Sequence[Glyph], page: int, order: int) -> Line:
    size, baseline = Counter((g.font.size, round(g.baseline, 1)) for g in run).most_common(1)[0][0]
    gaps = sorted(b.left - a.right for a, b in itertools.pairwise(run))
    # Letter-spaced titles have a gap after every letter. So has "a b c", but a wider one.
    tracking = min(max(0.0, gaps[len(gaps) // 4]), 0.2 * size) if len(gaps) > 5 else 0.0
    spans: list[Span] = []
    last = run[0]
    for glyph in run:
        raised = glyph.font.size < 0.9 * size and glyph.baseline < baseline - 0.15 * size
        span = spans[-1] if spans else None
        # An "f" overhangs the space after it, and there pdfium's guess helps. By a mark it errs.
        likely = glyph.space == GUESSED and not raised and span and not span.raised
        if span and (
            glyph.space == DRAWN
            or glyph.left - last.right > tracking + (0.02 if likely else WORD_GAP) * size
            # A full-width quotation mark holds the space beside it in its own box.
            or (last.text == "”" and glyph.text.isalpha() and not raised)
        ):
            if span.raised:
                spans.append(span := Span("", glyph.font))
            span.text += " "
        text = "" if "\ud800" <= glyph.text <= "\udbff" else glyph.text
        if span and span.font == glyph.font and span.link == glyph.link and span.raised == raised:
            span.text += text
        else:
            spans.append(Span(text, glyph.font, glyph.link, raised))
        last = glyph
    left, right = min(g.left for g in run), max(g.right for g in run)
    return Line(spans, page, order, left, right, baseline, main_font(spans))
