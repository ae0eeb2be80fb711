"""Presentations: partitioned by unstructured, with what it loses restored from the slides.

unstructured gives the order of a slide's shapes and the depth of its paragraphs. Bullets that a
layout supplies, links, merged cells and footers come from the paragraphs that it was given.
"""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as DeflateError

import pptx
from lxml import etree
from pptx.exc import PythonPptxError

from outlinevec import limits
from outlinevec.document import Block, Cell, Document, ListItem, Role, RunningText
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.package import RELATIONSHIP_ID, Node, Package
from outlinevec.reading.partitioner import partition_pptx
from outlinevec.reading.runs import (
    MONOSPACED,
    Run,
    is_listing,
    join_runs,
    listing_text,
    tagged,
    untagged,
)

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
TITLES = ("title", "ctrTitle")
TRUE = ("1", "true")


class _Paragraph(NamedTuple):
    block: Block
    shape: int
    bulleted: bool = False


def read_pptx(data: bytes) -> Document:
    package = Package(data)
    slides = len(package.main_part("ppt/presentation.xml")[1].findall(f".//{P}sldId"))
    if slides > limits.MAX_PAGES:
        raise UnreadableDocument(
            "too many pages", f"{slides} slides, and the limit is {limits.MAX_PAGES}"
        )
    paragraphs: list[_Paragraph] = []
    running: dict[str, set[int]] = defaultdict(set)
    marked = io.BytesIO()
    try:
        presentation = pptx.Presentation(io.BytesIO(data))
        pages = {slide.part: page for page, slide in enumerate(presentation.slides, 1)}
        for slide in presentation.slides:
            _Slide(slide, pages, paragraphs, running).tag()
        layouts = {slide.slide_layout.part for slide in presentation.slides}
        templates = {*layouts, *(layout.slide_master.part for layout in layouts)}
        marking = package.marking(part.partname.lstrip("/") for part in templates)
        presentation.save(marked)
        elements = partition_pptx(marked.getvalue())
    # python-pptx has no one error for a part that lacks something which the format requires.
    except (
        AttributeError,
        PythonPptxError,
        KeyError,
        ValueError,
        BadZipFile,
        DeflateError,
        etree.XMLSyntaxError,
    ) as error:
        raise UnreadableDocument("damaged", f"the slides cannot be read ({error})") from error
    placed = [
        (paragraphs[number], element.depth or 0)
        for element in elements
        for number in untagged(element.text)[1]
    ]
    # A title heads its slide wherever it is drawn, and the speaker's notes come last.
    placed.sort(key=lambda p: (p[0].block.page, p[0].shape != 0, p[0].shape < 0))
    footers = tuple(RunningText(text, frozenset(shown)) for text, shown in running.items())
    document = Document(tuple(_blocks(placed)), package.title(), running=footers)
    return replace(document, marking=marking, unread=package.unread())


def _blocks(placed: list[tuple[_Paragraph, int]]) -> list[Block]:
    blocks: list[Block] = []
    identities = count(1)
    stack: list[tuple[int, ListItem]] = []
    previous = None
    for (block, shape, bulleted), level in placed:
        same_shape, previous = previous == (block.page, shape), (block.page, shape)
        if not same_shape or not bulleted:
            stack.clear()
        if not blocks or blocks[-1].page != block.page:
            block = replace(block, anchors=(f"slide-{block.page}",))
        if bulleted:
            while stack and stack[-1][0] > level:
                stack.pop()
            if stack and stack[-1][0] == level:
                sibling = stack.pop()[1]
                item = replace(sibling, number=sibling.number + 1)
            else:
                item = ListItem(next(identities), 0, len(stack) + 1)
            stack.append((level, item))
            block = replace(block, role="list_item", item=item)
        if same_shape and block.role == blocks[-1].role == "code":
            blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text}\n{block.text}")
        else:
            blocks.append(block)
    return blocks


class _Slide:
    """Records a slide's paragraphs, and leaves in each a tag that says which it is.

    Shapes are numbered from 1. The title is shape 0 and the speaker's notes are shape -1.
    """

    def __init__(
        self,
        slide: Any,
        pages: dict[Any, int],
        paragraphs: list[_Paragraph],
        running: dict[str, set[int]],
    ) -> None:
        self.slide, self.pages, self.paragraphs, self.running = slide, pages, paragraphs, running
        self.page = pages[slide.part]

    def tag(self) -> None:
        for number, shape in enumerate(_shapes(self.slide.shapes), 1):
            holder = shape.element.find(f"*/{P}nvPr/{P}ph")
            kind = None if holder is None else holder.get("type", "body")
            nodes = list(shape.element.iter(f"{A}p"))
            if kind == "ftr" and (text := join_runs(self._runs(nodes, self.slide.part)).text):
                self.running[text].add(self.page)
            elif kind in TITLES:
                role: Role = "title" if kind == "ctrTitle" and self.page == 1 else "heading"
                block = join_runs(self._runs(nodes, self.slide.part))
                self._record(nodes, replace(block, role=role, level=int(role == "heading")), 0)
            elif (table := shape.element.find(f".//{A}tbl")) is not None:
                self._table(table, number)
            elif kind not in ("sldNum", "dt"):
                for node in nodes:
                    self._text(node, number, self.slide.part, _is_bulleted(node, shape, kind))
        if self.slide.has_notes_slide and self.slide.notes_slide.notes_placeholder is not None:
            notes = self.slide.notes_slide
            for node in list(notes.notes_placeholder.element.iter(f"{A}p")):
                self._text(node, -1, notes.part, bulleted=False)

    def _text(self, node: Node, shape: int, part: Any, bulleted: bool) -> None:
        runs = self._runs([node], part)
        block = join_runs(runs)
        if is_listing(runs) and not bulleted:
            block = replace(block, role="code", text=listing_text(runs))
        self._record([node], block, shape, bulleted)

    def _table(self, table: Node, shape: int) -> None:
        table_id = len(self.paragraphs)
        headed = table.find(f"{A}tblPr[@firstRow='1']") is not None
        for row, cells in enumerate(table.iter(f"{A}tr")):
            for column, node in enumerate(cells.iter(f"{A}tc")):
                spans = int(node.get("rowSpan", 1)), int(node.get("gridSpan", 1))
                cell = Cell(table_id, row, column, headed and row == 0, *spans)
                for paragraph in list(node.iter(f"{A}p")):
                    block = join_runs(self._runs([paragraph], self.slide.part))
                    self._record([paragraph], replace(block, role="table", cell=cell), shape)

    def _record(self, nodes: list[Node], block: Block, shape: int, bulleted: bool = False) -> None:
        texts = [text for node in nodes for text in node.iter(f"{A}t")]
        if block.text:
            texts[-1].text = tagged(untagged(texts[-1].text or "")[0], len(self.paragraphs))
            self.paragraphs.append(_Paragraph(replace(block, page=self.page), shape, bulleted))

    def _runs(self, paragraphs: list[Node], part: Any) -> list[Run]:
        runs = []
        for paragraph in paragraphs:
            for node in paragraph.iter(f"{A}r", f"{A}fld", f"{A}br"):
                runs.append(Run("\n") if node.tag == f"{A}br" else self._run(node, part))
            runs.append(Run("\n"))
        return [run for run in runs if run.text]

    def _run(self, node: Node, part: Any) -> Run:
        run = Run(node.findtext(f"{A}t") or "")
        properties = node.find(f"{A}rPr")
        if properties is None:
            return run
        font, link = properties.find(f"{A}latin"), properties.find(f"{A}hlinkClick")
        if link is not None and (to := part.rels.get(link.get(RELATIONSHIP_ID))) is not None:
            href = to.target_ref if to.is_external else f"#slide-{self.pages.get(to.target_part)}"
            run = run._replace(href=href, title=link.get("tooltip", ""))
        return run._replace(
            size=int(properties.get("sz", 0)) / 100 or None,
            bold=properties.get("b") in TRUE,
            italic=properties.get("i") in TRUE,
            monospaced=font is not None and bool(MONOSPACED.search(font.get("typeface", ""))),
        )


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        if shape.element.tag == f"{P}grpSp":
            yield from _shapes(shape.shapes)
        else:
            yield shape


def _is_bulleted(paragraph: Node, shape: Any, kind: str | None) -> bool:
    """The nearest setting decides: the paragraph's, the shape's, the layout's or the master's."""
    own = paragraph.find(f"{A}pPr")
    level = f"{A}lvl{1 + (0 if own is None else int(own.get('lvl', 0)))}pPr"
    settings = [own, shape.element.find(f".//{A}lstStyle/{level}")]
    if kind is not None:
        layout = shape.part.slide.slide_layout
        inherited = layout.placeholders.get(idx=shape.placeholder_format.idx)
        if inherited is not None:
            settings.append(inherited.element.find(f".//{A}lstStyle/{level}"))
        settings.append(layout.slide_master.element.find(f".//{P}bodyStyle/{level}"))
    for setting in settings:
        for node in () if setting is None else setting:
            if node.tag in (f"{A}buNone", f"{A}buChar", f"{A}buAutoNum", f"{A}buBlip"):
                return node.tag != f"{A}buNone"
    return False
