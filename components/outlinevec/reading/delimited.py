"""The rows of a CSV file, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from outlinevec.telemetry import Shared

_SAMPLED = 50
_NO_DELIMITER = "\0"
_SENTENCE = re.compile(r"(?:\S+\s+){2,}\S*[.!]|(?:\S+\s+){12,}\S+")


@Shared
@contextmanager
def _any_field_size() -> Iterator[None]:
    earlier = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


@_any_field_size
def numbered_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts.

    Raises csv.Error at a quote that is not closed, which would swallow the later rows.
    """
    lines = io.StringIO(f"{text}\n\n", newline="").readlines()  # so that it always spans lines
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    for row in reader:
        if reader.line_num > start + 1:
            try:
                list(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            except csv.Error as error:
                raise csv.Error(
                    f'line {start + 1} has a quote that is not closed; close it, and write "" for '
                    "a quote within a cell"
                ) from error
        if any(map(str.strip, row)):
            rows.append((start + 1, row))
        start = reader.line_num
    return rows


@_any_field_size
def rows_of(text: str) -> list[list[str]]:
    """From the header on, without empty rows. Raises csv.Error."""
    if text.startswith("sep="):  # Excel's hint
        text = "\n" + text.partition("\n")[2]

    def sample(delimiter: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return list(islice((row for row in rows if any(map(str.strip, row))), _SAMPLED))

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in sample(delimiter) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    delimiter = max(",;\t|", key=evenness)
    if (start := _header(sample(delimiter))) is None:
        delimiter, start = _NO_DELIMITER, _one_header(sample(_NO_DELIMITER))
    return [row for _, row in numbered_rows(text, delimiter)[start:]]


def _header(rows: list[list[str]]) -> int | None:
    """A title or comments may stand above it. None if the file has only one column."""
    for place, row in enumerate(rows):
        filled = [cell for cell in row if cell.strip()]
        unnamed_index = len(row) == 2 and not row[0].strip()  # as pandas writes it
        below = rows[place + 1 :]
        is_comment = row[0].startswith("#") and (
            re.match(r"#[\s#]+\S", row[0]) or not below or len(below[0]) != len(row)
        )
        if is_comment or (len(filled) < 2 and not unnamed_index):
            continue
        is_prose = any(_SENTENCE.fullmatch(cell.strip()) for cell in row)
        if not place or (not is_prose and 2 * sum(len(one) > 1 for one in below) >= len(below)):
            return place
        if len(rows[place - 1]) == len(row):  # a header with a `#`, or with unnamed columns
            return place - 1
        break
    first = next((n for n, row in enumerate(rows) if not row[0].startswith("# ")), 0)
    return first if rows and len(rows[first]) > 1 else None


def _one_header(rows: list[list[str]]) -> int:
    """A single column's name is the first lone word above its first sentence."""
    cells = [row[0].strip() for row in rows[:5]]
    first = next((n for n, cell in enumerate(cells) if _SENTENCE.fullmatch(cell)), 0)
    named = [n for n, cell in enumerate(cells[:first]) if re.fullmatch(r"\w+", cell)]
    return named[0] if named else 0
