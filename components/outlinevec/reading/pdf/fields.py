"""What stands under a finding's title: fields such as "Severity: High", read from their text."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]

_SCALE = (
    r"(?:(?:overall|base) )?(?:severity|risk|impact|likelihood|difficulty|criticality|priority"
    r"|exploitability|threat|rating|cvss(?: ?v?[234](?:\.\d)?)?)(?: (?:level|rating|score))?"
)
_GRADE = (
    r"(?:very )?(?:critical|high|medium|moderate|low|major|minor|info(?:rmational|rmative)?"
    r"|undetermined|negligible|none)"
)
SCALE = re.compile(rf"{_SCALE}:?", re.IGNORECASE)
GRADE = re.compile(rf"\W*{_GRADE}(?: risk| severity)?\W*(?:\d[\d.]*\W*)?", re.IGNORECASE)
RATING = re.compile(
    rf"(?:^|[\t|] ?){_SCALE}(?:\W{{1,4}}{_GRADE}\b|[:\t]\s*(?:10|\d)\.\d\b)", re.IGNORECASE
)
FIELD = re.compile(r"([^\W\d][\w /-]{0,23}[^\W\d]):\s+\S")
IDENTIFIER = r"[\[(]?[A-Z][A-Za-z0-9]{0,11}(?:[-_][A-Z0-9]{1,10}){0,3}[-_]\d{1,4}[\])]?"
TAG = re.compile(
    rf"(?:{IDENTIFIER}|\[?[A-Z]{{1,3}}\d{{1,3}}\]?|#?\d{{1,3}}(?:\.\d{{1,3}})*\)?"
    r"|(?i:finding|issue|vulnerability|observation) #?[\w.-]*\d)[.:]?(?=\s|$)"
)
# A finding's fields come within this many rows of its title.
NEAREST_ROWS = 5


def is_rated(rows: Rows) -> bool:
    """Whether the rows grade one thing. A list of findings, or a key to the grades, has many."""
    if any(RATING.search("\t".join(row)) for row in rows[:NEAREST_ROWS]):
        return True
    for column, text in enumerate(rows[0] if rows else ()):
        if SCALE.fullmatch(text):
            below = [row[column] if column < len(row) else "" for row in rows[1:3]]
            if [bool(GRADE.fullmatch(cell)) for cell in below] in ([True], [True, False]):
                return True
    return False


def field_names(rows: Rows) -> frozenset[str]:
    """The names in the opening rows that are written as "Name: value"."""
    names: set[str] = set()
    for row in rows[:NEAREST_ROWS]:
        found = [FIELD.match(" ".join(row[at : at + 2])) for at in range(len(row))]
        if not any(found):
            break
        names.update(field[1] for field in found if field)
    return frozenset(names)


def key_names(rows: Rows) -> frozenset[str]:
    """The names in the opening rows of a table that has a name and a value in each row."""
    pairs = [row for row in rows[:NEAREST_ROWS] if len(row) in (2, 4)]
    return frozenset(row[0] for row in pairs if len(row[0].split()) <= 3 and row[0][:1].isalpha())
