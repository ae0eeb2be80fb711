"""Text layers whose fonts name the wrong characters: mended by their words, or found to be lost.

Such a font gives "!nancial" for "financial". Nothing in the file tells which ligature the "!" is,
so it is the one that makes words of the places where it stands.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from spellchecker import SpellChecker

from outlinevec.reading.pdf.hashes import LENGTHS
from outlinevec.reading.pdf.page import NAMELESS, Page

LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft", "tf", "tti", "Th")
_SYMBOL = r"[^a-zA-Z\s.,:/_’\u2010-\u2015-]"
# A word, with the signs in it that may stand for letters.
WORD = re.compile(rf"(?:[a-zA-Z]|{_SYMBOL})+")
SUSPECT = re.compile(rf"{_SYMBOL}|(?<=[a-z])[A-Z](?=[a-z])")
CORE = re.compile(r"([(\[“‘]*)(.*?)([)\]”?;]*)")
LONGEST_WORD = 24
FIRST_SIGNS = f'!"#$%&{NAMELESS}'
HASH = re.compile(rf"(?<!\w)[\da-f!-&{NAMELESS}]{{16,}}(?!\w)")

# Another script, a number, or the name of a host or a file, which may well be random.
READABLE = re.compile(r"[^\W\d_a-zA-Z\xa0-\xff]|\d{3}|[a-z\d]{3}\[?\.\]?[a-z]{2,6}\b")
DIGITS = re.compile(r"\W{0,2}[\da-fA-Fx]+(?:[.,:/-][\da-fA-Fx]+)*\W{0,2}")
SYLLABLES = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]{2,}|[A-ZÀ-Þ]{2,}")
VOWELS = re.compile("(?i)[aeiouyàáäèéíóöü]")
FEWEST_JUDGED = 100


@cache
def _english() -> Mapping[str, int]:
    counts: Mapping[str, int] = SpellChecker().word_frequency.dictionary
    return counts


def _count(word: str) -> int:
    return _english().get(word.lower(), 0)


@cache
def _all_words() -> str:
    return " ".join(_english())


def mend_ligatures(pages: Sequence[Page]) -> None:
    spans = [span for page in pages for line in page.lines for span in line.spans]
    prose = " ".join(span.text for span in spans if not span.font.monospaced)
    for sign in _false_spaces(prose):
        prose = prose.replace(sign, " ")
        for span in spans:
            span.text = span.text.replace(sign, " ")
    mender = _Mender(prose)
    for at, span in enumerate(spans):
        if mender.meanings and (not span.font.monospaced or NAMELESS in span.text):
            span.text = mender.mended(span.text, " ".join(s.text for s in spans[at + 1 : at + 4]))
        span.text = span.text.replace(NAMELESS, " ")


def _false_spaces(prose: str) -> list[str]:
    """Word for macOS may give "the!loader!runs!"."""
    signs = Counter(re.findall(r"(?i)([!-&*+])(?:the|and|of|to|is)\1", prose))
    return [sign for sign, count in signs.items() if count >= max(3, prose.count(" the ") / 2)]


class _Mender:
    """`meanings` has the signs that are proved to stand for ligatures, and the votes for each."""

    def __init__(self, prose: str) -> None:
        tokens = set(re.split(r"[\s\u2010-\u2015-]+", prose))
        cores = {_core(token.rstrip(".,:"))[1] for token in tokens if len(token) <= LONGEST_WORD}
        self.own = {core.lower() for core in cores if core.isascii() and core.isalpha()}
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        longest: Counter[str] = Counter()
        for core in cores:
            found = list(SUSPECT.finditer(core))
            if len(found) != 1 or not WORD.fullmatch(core):
                continue
            head, sign, tail = core[: found[0].start()], found[0][0], core[found[0].end() :]
            inside = bool(head and tail)
            if (inside or not sign.isalnum()) and len(core) >= 4 - inside:
                fitting = self._fitting(head, tail)
                if fitting and self._is_word(head + tail):  # as in "prole" and "profile"
                    rare, common = (_count(head + s + tail) for s in ("", fitting[0]))
                    fitting = fitting if 0 < 20 * rare < common and sign != "'" else []
                votes[sign].update(fitting[:1])
                longest[sign] = max(longest[sign], len(core) * bool(fitting and inside))
        # A digit or a letter is often what it seems, so it needs more words to prove it false.
        self.meanings = {
            sign: counts
            for sign, counts in votes.items()
            if (
                max(counts.values(), default=0) >= (4 if sign.isalnum() else 2)
                or (longest[sign] >= (4 if sign in FIRST_SIGNS else 6) and not sign.isalnum())
            )
        }
        if self.meanings:  # a font that has one ligature wrong numbers the others on from it
            for sign in FIRST_SIGNS:
                self.meanings.setdefault(sign, votes[sign])

    def mended(self, text: str, following: str) -> str:
        def mend(found: re.Match[str]) -> str:
            before, core, after = _core(found[0])
            closers = re.findall(r"(?<=\S)[\"'](?!\w)", f"{text[found.start() :]} {following}")
            return before + self._word(core, closers) + after

        return WORD.sub(mend, HASH.sub(self._hash, text))

    def _hash(self, found: re.Match[str]) -> str:
        signs = set(re.findall(r"[^\da-f]", found[0]))
        if len(signs) != 1 or (sign := signs.pop()) not in self.meanings:
            return found[0]
        digits = found[0].replace(sign, "ff")
        inside = sign not in (found[0][0], found[0][-1]) and self.meanings[sign]["ff"]
        return digits if inside or len(digits) in LENGTHS else found[0]

    def _word(self, core: str, closers: list[str]) -> str:
        if len(core) > LONGEST_WORD or not re.search("[a-z]", core):
            return core
        for found in reversed(list(SUSPECT.finditer(core))):
            sign, head, tail = found[0], core[: found.start()], core[found.end() :]
            if sign not in self.meanings or (sign.isdigit() and tail in ("st", "nd", "rd", "th")):
                continue
            before, after = re.findall("[A-Z]?[a-z]*$", head)[0], re.findall("[a-z]*", tail)[0]
            # It may be what it seems: a quotation mark, a variable's sign or a sentence's end.
            doubtful = not after or (not before and sign in (*closers, "#", "$", "%"))
            core = head + (self._ligature(sign, before, after, doubtful) or sign) + tail
        return core

    def _ligature(self, sign: str, head: str, tail: str, doubtful: bool) -> str | None:
        votes = self.meanings[sign]
        # Each font of a page may give the sign another ligature.
        fitting = [
            ligature
            for ligature in self._fitting(head, tail)
            if votes[ligature] > 1 or (ligature in LIGATURES[:5] and not sign.isalnum())
        ]
        if fitting:
            best = max(fitting, key=votes.__getitem__)
            without, within = (_count(head + letters + tail) for letters in ("", best))
            short = not head and (len(tail) < 2 or (sign in "$%" and not votes[best]))
            return None if doubtful and (short or (without > within and head != "o")) else best
        # The dictionary lacks words such as "exfiltration", but has their syllables.
        if doubtful or sign.isalnum():
            return None
        likely = [one for one, _ in votes.most_common(1)] or (LIGATURES[:2] if head else [])
        return next((one for one in likely if one + tail[:3] in _all_words()), None)

    def _fitting(self, head: str, tail: str) -> list[str]:
        """The ligatures that make a word, with the commonest word first."""
        if not re.fullmatch("[a-z]*", head[1:] + tail):
            return []
        words = {one: f"{head}{one}{tail}".lower() for one in LIGATURES if not head or one != "Th"}
        known = [one for one, word in words.items() if self._is_word(word)]
        return sorted(known, key=lambda one: -_count(words[one]))

    def _is_word(self, word: str) -> bool:
        return word.lower() in self.own or word.lower() in _english()


def _core(word: str) -> tuple[str, ...]:
    found = CORE.fullmatch(word)
    return found.groups() if found else ("", word, "")


def is_garbled(page: Page) -> bool:
    """Whether most of a page's text is made of neither words nor numbers, in any language."""
    tokens = [token for line in page.pieces for token in line.text.split()]
    text = "".join(tokens)
    if text.count("•") + text.count("\ufffd") > max(40, len(text) / 2):
        return True
    prose = (line.text for line in page.pieces if not line.font.monospaced)
    judged = [token for text in prose for token in text.split() if _is_judged(token)]
    total = sum(map(len, judged))
    lost = sum(len(token) for token in judged if not _is_readable(token))
    return total >= max(FEWEST_JUDGED, len(text) / 2) and lost > 0.7 * total


def _is_judged(token: str) -> bool:
    """Leaders, formulas' signs and encoded data say nothing of the font."""
    encoded = len(token) > LONGEST_WORD and sum(map(str.isalnum, token)) > 0.85 * len(token)
    return len(set(token)) > 2 and not encoded and not re.search(r"(.)\1{4}", token)


def _is_readable(token: str) -> bool:
    """Words have vowels. A font that shifts the alphabet mostly gives capitals with few."""
    if READABLE.search(token) or DIGITS.fullmatch(token):
        return True
    spoken = (
        run
        for run in SYLLABLES.findall(token)
        if len(VOWELS.findall(run)) >= len(run) * (0.3 if run.isupper() else 0.2)
    )
    return sum(map(len, spoken)) >= 0.4 * len(token)
