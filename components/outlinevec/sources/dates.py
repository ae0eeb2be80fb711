"""The day on which a publisher says that a post appeared. What is not plain is unknown."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:[a-z]+, *|(?:mon|tue|wed|thu|fri|sat|sun) )?"
_FORMS = (
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:$|[ Tz+-])",
    rf"{_WEEKDAY}(?P<day>\d\d?) +{_MONTH} +(?P<year>\d{{4}}|\d\d)(?:$| )",
    rf"{_WEEKDAY}{_MONTH} +(?P<day>\d\d?), +(?P<year>\d{{4}})(?:$| )",
)
_EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)  # generators write year 1 or 1970 for no date


def published_day(text: str | None) -> datetime | None:
    """The day in the publisher's own time zone, as its midnight in UTC."""
    matches = (re.match(form, (text or "").strip(), re.I | re.A) for form in _FORMS)
    if not (found := next(filter(None, matches), None)):
        return None
    year, month = int(found["year"]), found["month"].lower()
    if len(found["year"]) == 2:  # RFC 822
        year += 2000 if year < 69 else 1900
    number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
    try:
        day = datetime(year, number, int(found["day"]), tzinfo=UTC)
    except ValueError:
        return None
    return day if _EARLIEST < day < datetime.now(UTC) + timedelta(days=1) else None
