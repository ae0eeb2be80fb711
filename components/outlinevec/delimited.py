"""The rows of a CSV file, as spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from outlinevec.telemetry import Shared

_SAMPLED = 50


@Shared
@contextmanager
def _any_field_size() -> Iterator[None]:
    earlier = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


@_any_field_size
def rows_of(text: str) -> list[list[str]]:
    """From the header on, without empty rows. Raises csv.Error."""
    if text.startswith("sep="):  # Excel's hint
        text = text.partition("\n")[2]

    def read(delimiter: str, most: int | None) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return list(islice((row for row in rows if any(map(str.strip, row))), most))

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in read(delimiter, _SAMPLED) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    rows = read(max(",;\t|", key=evenness), None)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_SAMPLED]]
    # A title or a comment may stand above the header.
    start = next((n for n, count in enumerate(filled) if count > 1 and rows[n][0][:1] != "#"), 0)
    return rows[start:]
