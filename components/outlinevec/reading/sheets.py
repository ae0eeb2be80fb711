"""Spreadsheets, and CSV files that are no dump of documents: each sheet is a table."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from html import unescape

import openpyxl

from outlinevec import limits, tlp
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.delimited import rows_of
from outlinevec.reading.html import read_markup
from outlinevec.reading.package import Package
from outlinevec.reading.writing import element, section, table

_MARGINS = re.compile(rb"<(?:\w+:)?headerFooter\b.{0,20000}headerFooter>", re.S)
_CODES = re.compile(r'&(?:"[^"]*"|K\w{2}[\w+-]\w{3}|\d+|\w)|_x000[AaDd]_')  # of fonts and places


def read_csv(text: str) -> Document:
    try:
        return read_markup(_sheet(_counted(rows_of(text))))
    except csv.Error as error:
        raise UnreadableDocument("damaged", f"it is not well-formed CSV ({error})") from error


def read_xlsx(data: bytes) -> Document:
    """Visible sheets, with each formula's last value."""
    package = Package(data)  # refuses one that is locked or too large
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {}
            for sheet in (one for one in book.worksheets if one.sheet_state == "visible"):
                sheet.reset_dimensions()  # which writers often state wrongly
                sheets[sheet.title] = _sheet(_counted(sheet.iter_rows(values_only=True)))
    except (KeyError, ValueError, TypeError, OSError, SyntaxError) as error:
        raise UnreadableDocument("damaged", f"it is no sound workbook ({error!s:.200})") from error
    several = sum(map(bool, sheets.values())) > 1
    html = "".join(section(name if several else "", body) for name, body in sheets.items())
    printed = banners.of_margins([*sheets, *_margins(package)])
    marking = tlp.strictest([package.marking(), printed])
    return replace(read_markup(html), title=book.properties.title or "", marking=marking)


def _margins(package: Package) -> Iterator[str]:
    """The sheets' headers and footers, which openpyxl does not give while it only reads."""
    for link in package.relationships("xl/workbook.xml").values():
        if link.kind == "worksheet" and (found := _MARGINS.search(package.content(link.target))):
            for text in re.findall(r">([^<]+)", found[0].decode(errors="replace")):
                yield _CODES.sub(" | ", unescape(text))


def _counted(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    kept, cells = [], 0
    for row in rows:
        texts = list(map(_shown, row))
        while texts and not texts[-1]:
            texts.pop()
        if (cells := cells + len(texts)) > limits.MAX_CELLS:
            raise UnreadableDocument("too large", f"over {limits.MAX_CELLS:,} cells; split it")
        kept.append(texts)
    return kept


def _shown(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return (
        "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    )


def _sheet(rows: list[list[str]]) -> str:
    """Lone cells above the header are a title or a note."""
    rows = [row for row in rows if row]
    margin = min((next(n for n, cell in enumerate(row) if cell) for row in rows), default=0)
    start = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    above = "".join(element("p", row[-1]) for row in rows[:start])
    return above + table([row[margin:] for row in rows[start:]])
