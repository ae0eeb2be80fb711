"""Plain text: structure is read from underlines, numbers, bullets, indents and page breaks."""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from outlinevec.document import Block, Cell, Document, ListItem, Role, Style, TocEntry
from outlinevec.reading.contents import is_contents_caption, leader_entry
from outlinevec.reading.html.blocks import blocks_of
from outlinevec.reading.html.runs import LINK_END, LINK_START, Place, Run, Target
from outlinevec.reading.text.pages import split_lines
from outlinevec.reading.text.paragraphs import Paragraph, split_paragraphs

_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.?")
_SIGNED = re.compile(r"(?m)^-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash: .*\n)*")
_SIGNATURE = re.compile(r"(?m)^-----BEGIN PGP SIGNATURE-----\n(?:[^-\n].*\n|\n)*+-----END PGP.*")
_REFERENCE = re.compile(
    r"(?P<url>\bhttps?://[^\s<>\"]*[^\s<>\".,;:!?)\]'’”])"
    r"|\[\^?(?P<notes>\*+|\d{1,3}(?:, ?\d{1,3}){0,20})\]"
)
_LONGEST_HEADING = 80


def read_text(text: str) -> Document:
    """Read plain text."""
    unprinted = "[\ufdd0-\ufdd2\xad\u200b]"
    lines, running = split_lines(re.sub(unprinted, "", _unsigned(text)))
    paragraphs, toc = _split_toc(split_paragraphs(lines))
    notes = {paragraph.label for paragraph in paragraphs if paragraph.kind == "note"}
    blocks = blocks_of(_runs(paragraphs, notes))
    return Document(blocks, opening_title(blocks), toc=toc, running=running)


def opening_title(blocks: Sequence[Block]) -> str:
    """A first line that is no sentence and stands above the top-level headings."""
    if sum(block.level == 1 for block in blocks) < 2 or blocks[0].role != "body":
        return ""
    line = blocks[0].text
    return line if len(line) <= 160 and line[-1] not in ".:,;" else ""


def _split_toc(paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], tuple[TocEntry, ...]]:
    kept: list[Paragraph] = []
    entries: list[TocEntry] = []
    for index, paragraph in enumerate(paragraphs):
        line = paragraph.lines[0]
        entry = leader_entry(line.text, announced=True) if paragraph.kind == "contents" else None
        near = paragraphs[max(index - 1, 0) : index + 2]
        if entry is None or sum(other.kind == "contents" for other in near) < 2:
            kept.append(paragraph)
            continue
        if not entries:
            margin = line.indent
            if kept and is_contents_caption(kept[-1].text):
                kept.pop()
        indented = line.indent > margin and not entry.text[0].isdigit()
        entries.append(TocEntry(entry.text, 2 if indented else entry.level, page=entry.page))
    return kept, tuple(entries)


def _runs(paragraphs: Sequence[Paragraph], notes: Collection[str]) -> Iterator[Run]:
    underlines: list[str] = []
    lists = _Lists()
    table, row = 0, 0
    for index, paragraph in enumerate(paragraphs):
        text, first = paragraph.text, paragraph.lines[0]
        if paragraph.kind == "rule":
            continue
        if paragraph.kind == "row":
            ruled = [other.kind for other in paragraphs[index + 1 : index + 2]] == ["rule"]
            for column, cell in enumerate(text[1:-1].split("|")):
                place = Place("table", cell=Cell(table, row, column, header=row == 0 and ruled))
                yield _run(cell.strip(), place, notes, first.page)
            row += 1
            continue
        table, row = table + (row > 0), 0
        if paragraph.kind == "underlined":
            underlines += [] if paragraph.label in underlines else [paragraph.label]
            place = Place("heading", min(underlines.index(paragraph.label) + 1, 6))
        elif _is_numbered_heading(paragraphs, index):
            # Under an underlined title, the numbered sections begin a level down.
            level = paragraph.label.rstrip(".").count(".") + 1 + bool(underlines)
            text, place = f"{paragraph.label} {text}", Place("heading", min(level, 6))
        elif paragraph.kind == "code":
            listing = "\n".join(" " * line.indent + line.text for line in paragraph.lines)
            text, place = textwrap.dedent(listing), Place("code")
        elif paragraph.kind == "note":
            place = Place("footnote")
        elif paragraph.kind == "item" and paragraph.label.isdigit():
            text, place = f"{paragraph.label} {text}", Place()  # "25 March 2019"
        else:
            item = lists.place(paragraph)
            role: Role = "list_item" if item else "body"
            place = Place(role, item=item)
        if place.role == "heading":
            lists.close()
        run = _run(text, place, notes, first.page)
        if paragraph.kind == "note":
            run.anchors.append(f"note-{paragraph.label}")
        yield run


def _is_numbered_heading(paragraphs: Sequence[Paragraph], index: int) -> bool:
    """A short numbered line is a heading where no line numbered like it stands beside it."""
    paragraph = paragraphs[index]
    if paragraph.kind != "item" or not _SECTION_NUMBER.fullmatch(paragraph.label):
        return False
    text = paragraph.text
    if len(text) > _LONGEST_HEADING or text[-1] in ".,;" or text[0].islower():
        return False
    if index + 1 == len(paragraphs) or re.search(r"^\w+ \d{4}$", text):
        return False
    *section, number = (int(part) for part in paragraph.label.rstrip(".").split("."))
    for step in (-1, 1):
        at = index + step
        # A list's items may have lists of their own between them.
        while 0 <= at < len(paragraphs) and abs(at - index) < 50 and paragraphs[at].kind == "item":
            if paragraphs[at].label.rstrip(".") == ".".join(map(str, [*section, number + step])):
                return False
            if paragraphs[at].lines[0].indent <= paragraph.lines[0].indent:
                break
            at += step
    return True


class _Lists:
    """The lists that are open, each with its indent, its kind of label and its latest item."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str, ListItem]] = []
        self._ids = count()

    def close(self) -> None:
        self._open.clear()

    def place(self, paragraph: Paragraph) -> ListItem | None:
        indent = paragraph.lines[0].indent
        if paragraph.kind != "item":
            self._open = [entry for entry in self._open if entry[0] < indent]
            return self._open[-1][2] if self._open else None
        kind = re.sub(r"[a-z]+", "a", re.sub(r"\d+", "1", paragraph.label))
        # Right-aligned numbers shift by one column between 9 and 10.
        self._open = [entry for entry in self._open if entry[0] <= indent + 1]
        for depth, (outer, outer_kind, last) in enumerate(self._open):
            if abs(outer - indent) <= 1 and outer_kind == kind:
                item = ListItem(last.list_id, last.number + 1, last.depth)
                self._open[depth:] = [(indent, kind, item)]
                return item
        item = ListItem(next(self._ids), 0, len(self._open) + 1)
        self._open.append((indent, kind, item))
        return item


def _unsigned(text: str) -> str:
    """Advisories are signed. PGP's armour is no text, and it escapes the dashes that are."""
    if not _SIGNED.search(text):
        return text
    return re.sub(r"(?m)^- (?=-)", "", _SIGNATURE.sub("", _SIGNED.sub("", text)))


def _run(text: str, place: Place, notes: Collection[str], page: int | None) -> Run:
    targets: list[Target] = []

    def mark(match: re.Match[str]) -> str:
        if url := match["url"]:
            targets.append(Target(url, text=url))
            return f"{LINK_START}{url}{LINK_END}"
        labels = [label.strip() for label in match["notes"].split(",")]
        if not all(label in notes for label in labels):
            return match[0]
        targets.extend(Target(f"#note-{label}") for label in labels)
        return (LINK_START + LINK_END) * len(labels)

    marked = text if place.role == "code" else _REFERENCE.sub(mark, text)
    return Run(marked, text, place, targets, [], Style(), 0, page)
