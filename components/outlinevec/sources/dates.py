"""The day on which a publisher says that a post appeared. What is not plain is unknown."""

import re
from datetime import UTC, datetime, timedelta

from dateutil import parser

_EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)  # generators write year 1 or 1970 for no date
_LONGEST = 100
_ZONE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?<=\d)\s*(?:GMT|UTC)?\s?[+-]\d\d:?\d\d\b(?![-/.]\d)")
_NO_DATE = re.compile(r"^(?!\d{8}$)\d*$|(?:^|\s)000[01]\b")  # dateutil reads 0001 as 2001
_YEAR_FIRST = re.compile(r"\d{4}(?:[-/.]|\d{4})")
_NUMBERS = re.compile(r"(?<![\d:])\d\d?[-/.]\d\d?[-/.]\d")
_IN_PATH = re.compile(r"(?:^|/)(\d{4})(?:-(\d\d?)-(\d\d?)(?=[-_ ./])|/(\d\d)/(\d\d)(?=/))")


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


def day_in_path(path: str) -> datetime | None:
    """As in _posts/2021-03-04-first-look.md, or 2021/03/04/first-look/index.html."""
    found = _IN_PATH.findall(path)
    return published_day("-".join(filter(None, found[-1]))) if found else None
