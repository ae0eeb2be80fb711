"""`table`: a cell is governed by its row's key cells, its column's header and what they link to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from outlinevec.document import Cell, Dependency
from outlinevec.structure.hyperlinks import leaves_document, stand_in
from outlinevec.structure.outline import Outline, Passage

# Each bound keeps the governors of a cell few, and so the work linear in the size of the table.
_MOST_KEYS = 4
_MOST_HEADER_ROWS = 3
_MOST_LINKS = 3
_WIDEST_SPAN = 64
_LONGEST_KEY = 16  # words


@dataclass(slots=True)
class _Entry:
    """A cell's content. `labels` is what it governs with: (text, sentence index, href)."""

    cell: Cell
    passages: list[Passage]
    words: int
    labels: list[tuple[str, int | None, str | None]] | None = None

    @property
    def is_prose(self) -> bool:
        if not 3 <= self.words <= _LONGEST_KEY:
            return self.words > _LONGEST_KEY
        text = self.passages[0].block.text
        return text.endswith((".", "!", "。")) and not text.istitle()  # Example Holdings, Inc.


def tables(outline: Outline) -> Iterator[Dependency]:
    found: defaultdict[int, dict[tuple[int, int], _Entry]] = defaultdict(dict)
    for passage in outline.passages:
        if cell := passage.block.cell:
            entries, words = found[cell.table_id], passage.block.text.count(" ") + 1
            if entry := entries.get(place := (cell.row, cell.column)):
                entry.passages.append(passage)
                entry.words += words
            else:
                entries[place] = _Entry(cell, [passage], words)
    for entries in found.values():
        rows: defaultdict[int, list[_Entry]] = defaultdict(list)
        for place in sorted(entries):
            rows[place[0]].append(entries[place])
        for entry, governors in _governing_cells(list(rows.values())):
            labels = []
            for governor in governors:
                labels += _labels(outline, governor) if governor.labels is None else governor.labels
            for passage in entry.passages:
                for sentence in passage.sentences:
                    for text, index, href in labels:
                        yield Dependency(sentence.index, "table", text, index, href)


def _governing_cells(rows: Sequence[list[_Entry]]) -> Iterator[tuple[_Entry, list[_Entry]]]:
    headers: dict[int, list[_Entry]] = {}
    band: list[_Entry] = []  # a lone header cell across the table, over the rows that follow
    spanning: list[_Entry] = []
    keys: list[_Entry] = []
    in_header = False
    for number, row in enumerate(rows):
        spanning = [e for e in spanning if e.cell.row + e.cell.row_span > row[0].cell.row]
        is_header = _is_header_row(row, number, rows)
        if is_header and len(row) == 1 and row[0].cell.column_span > 1 and not in_header:
            band, keys = row, []
            continue
        if is_header:
            headers, keys = headers if in_header else {}, []
            for entry in row:
                above = headers.get(entry.cell.column, [])
                yield entry, above
                for offset in range(min(entry.cell.column_span, _WIDEST_SPAN)):
                    headers[entry.cell.column + offset] = [*above, entry][-_MOST_HEADER_ROWS:]
        else:
            whole = sorted(spanning + row, key=lambda entry: entry.cell.column)
            # Blank cells at the start of a row mean "as above".
            repeated = [key for key in keys if key.cell.column < whole[0].cell.column]
            keys = _keys(repeated + whole)
            for entry in row:
                left = [key for key in keys if key.cell.column < entry.cell.column]
                yield entry, left + band + headers.get(entry.cell.column, [])
            spanning = [entry for entry in whole if entry.cell.row_span > 1][: 2 * _MOST_KEYS]
        in_header = is_header


def _is_header_row(row: list[_Entry], number: int, rows: Sequence[list[_Entry]]) -> bool:
    if all(entry.cell.header for entry in row):
        # A row header whose value is empty or an image heads no column.
        return number == 0 or len(row) > 1 or row[0].cell.column_span > 1
    if number > 0 or len(rows) < 2 or any(entry.cell.header for entry in row):
        return False
    # Nothing is marked, as in most Word tables: a first row of bold or bare labels is the header.
    blocks = [entry.passages[0].block for entry in row]
    if all(block.style.bold > 0.9 for block in blocks):
        return True
    is_labels = not any(entry.is_prose for entry in row) and all(
        entry.words <= 4 and not block.links and not any(map(str.isdigit, block.text))
        for entry, block in zip(row, blocks, strict=True)
    )
    return is_labels and (len(row) > 2 or all(later[-1].is_prose for later in rows[1:4]))


def _keys(row: list[_Entry]) -> list[_Entry]:
    """The cells that name a row: its headers, or the short cells that come before its prose."""
    lead = row[: _MOST_KEYS + 1]
    prose = next((at for at, entry in enumerate(lead) if entry.is_prose), None)
    if prose is not None:
        return [entry for at, entry in enumerate(lead) if at < prose or entry.cell.header]
    if marked := [entry for entry in lead if entry.cell.header]:
        return marked
    longest = max(range(len(lead)), key=lambda at: lead[at].words)
    if longest and lead[longest].words > 3:
        return lead[:longest]
    # A number, an id or a cell that several rows share does not name a row on its own.
    first = lead[0]
    is_id = first.words == 1 and any(map(str.isdigit, first.passages[0].block.text))
    is_name = len(lead) > 1 and any(map(str.isalpha, lead[1].passages[0].block.text))
    return lead[: 2 if is_name and (is_id or first.cell.row_span > 1) else 1]


def _labels(outline: Outline, entry: _Entry) -> list[tuple[str, int | None, str | None]]:
    passage = entry.passages[0]
    sentence = passage.sentences[0]
    # An empty span is a citation mark: it supports the cell and does not name it.
    links = [
        link
        for link in passage.block.links
        if link.end > link.start and leaves_document(outline, link)
    ]
    entry.labels = [(stand_in(link), None, link.href) for link in links[:_MOST_LINKS]]
    # A cell such as ".003" only continues the one before it.
    if any(map(str.isalpha if sentence.text[0] == "." else str.isalnum, sentence.text)):
        entry.labels.insert(0, (sentence.text, sentence.index, None))
    return entry.labels
