"""The day on which a publisher says that a post appeared. What is not plain is unknown."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from dateutil import parser

_EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)  # generators write year 1 or 1970 for no date
_LONGEST = 100
_ZONE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?<=\d)\s*(?:GMT|UTC)?\s?[+-]\d\d:?\d\d\b(?![-/.]\d)")
_NO_DATE = re.compile(r"^(?!\d{8}$)\d*$|(?:^|\s)000[01]\b")  # dateutil reads 0001 as 2001
_YEAR_FIRST = re.compile(r"\d{4}(?:[-/.]|\d{4})")
_NUMBERS = re.compile(r"(?<![\d:])\d\d?[-/.]\d\d?[-/.]\d")
_IN_PATH = re.compile(r"(?:^|/)(\d{4})(?:-(\d\d?)-(\d\d?)(?=[-_ ./]|$)|/(\d\d)/(\d\d)(?=/))")
_IN_NAME = re.compile(r"(?<![^\W_])(\d{4})([-_. ]?)(\d\d)\2(\d\d)(?:T\d+Z?)?(?![^\W_])")

_YEAR, _WORD = r"(?:19|20)\d\d", r"(?<![^\W\d_])(?P<month>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<day>[0-3]?\d)(?: ?(?:st|nd|rd|th|er)|\.)?"
_FORMS = [
    re.compile(rf"(?<![\d.]){form}(?!\d|\.\d)", re.I)
    for form in (
        rf"{_WORD}[ -]{_DAY}(?: ?, ?|[ -])(?P<year>{_YEAR})",
        rf"(?<!:){_DAY}[ -]?(?:of |de )?{_WORD},?[ -]?(?:de )?(?P<year>{_YEAR})",
        rf"(?P<year>{_YEAR})(?:[-/.]| ?[年년] ?)(?P<month>\d\d?)(?:[-/.]| ?[月월] ?){_DAY}[日일]?",
        rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
        rf"{_WORD},?[ -]?(?:de |of )?(?P<year>{_YEAR})",
    )
]
_HAS_YEAR = re.compile(_YEAR)
_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "uk")
_ENGLISH = parser.parserinfo()


class Written(NamedTuple):
    """A date in a text. A month stands for its first day, and a doubtful date has no `day`."""

    day: datetime | None
    start: int
    end: int
    is_month: bool


def published_day(text: str | None) -> datetime | None:
    """The day in the publisher's own time zone, as its midnight in UTC."""
    text = " ".join((text or "").split())
    if ":" in text:
        text = _ZONE.sub("", text)
    if len(text) > _LONGEST or _NO_DATE.search(text):
        return None
    # dateutil fills in what a text lacks, and guesses at 03/04/2021. Both show as two answers.
    unsure = _NUMBERS.search(text) is not None and not _YEAR_FIRST.match(text)
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=dayfirst, ignoretz=True).date()
            for default, dayfirst in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 2), unsure))
        )
    except (ValueError, ArithmeticError):
        return None
    day = datetime(first.year, first.month, first.day, tzinfo=UTC)
    plausible = _EARLIEST < day < datetime.now(UTC) + timedelta(days=1)
    return day if first == second and plausible else None


def dates_in(text: str) -> list[Written]:
    """In their order. The text's white space must be collapsed."""
    found: list[Written] = []
    for form in _FORMS if _HAS_YEAR.search(text) else ():
        for one in _written(form, text):
            if all(one.end <= other.start or other.end <= one.start for other in found):
                found.append(one)
    return sorted(found, key=lambda one: one.start)


def _written(form: re.Pattern[str], text: str) -> Iterator[Written]:
    for match in form.finditer(text):
        if not (parts := match.groupdict()):
            yield Written(published_day(match[0]), *match.span(), False)
        elif month := _month(parts["month"].lower(), alone="day" not in parts):
            day = published_day(f"{parts['year']}-{month}-{parts.get('day', 1)}")
            yield Written(day, *match.span(), "day" not in parts)


def _month(word: str, *, alone: bool) -> int | None:
    """Without a day, another language's "set" or "out" would be taken for a month."""
    if known := int(word) if word.isdigit() else _ENGLISH.month(word):
        return known
    return None if alone and len(word) < 4 and word != "mai" else _foreign_months().get(word)


@cache
def _foreign_months() -> dict[str, int]:
    from dateparser.languages.loader import default_loader

    return {
        name: number
        for locale in default_loader.get_locales(languages=_LANGUAGES)
        for number, english in enumerate(_ENGLISH.MONTHS, 1)
        for name in locale.info[english[-1].lower()]
    }


def day_in_path(path: str) -> datetime | None:
    """As in _posts/2021-03-04-first-look.md, or 2021/03/04/first-look/index.html."""
    found = _IN_PATH.findall(path)
    return published_day("-".join(filter(None, found[-1]))) if found else None


def day_in_name(path: str) -> datetime | None:
    """As in vendor_2021-03-30_loader.txt or report-May2022.pdf, or else by its folders."""
    name = path.rpartition("/")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_ ]+|\.(?=[A-Za-z])", " ", name)
    # A bare number or a hash is an id, whatever its digits.
    is_id = re.fullmatch(r"[\da-f-]{8,}(?:\.\w+)*", name) and not _IN_PATH.match(name)
    numbers = [] if is_id else _IN_NAME.findall(name)
    days = {published_day(f"{year}-{month}-{day}") for year, _, month, day in numbers} - {None}
    written = [] if days or is_id else dates_in(words)
    days |= {one.day for one in written}
    if len(days) != 1 or None in days:
        return day_in_path(path)
    return exact(days.pop(), day_in_path(path))


def exact(first: datetime | None, other: datetime | None) -> datetime | None:
    """The `first`, unless that may stand for a month in which the `other` names the day."""
    if (
        first
        and other
        and first.day == 1
        and (other.year, other.month) == (first.year, first.month)
    ):
        return other
    return first or other
