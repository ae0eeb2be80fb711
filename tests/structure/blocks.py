"""Blocks made for a test, and ways to look at their annotation."""

from outlinevec.document import Block, Cell, Document, ListItem, Style
from outlinevec.structure import annotate_document

PROSE = "The loader copies itself to the startup folder and then waits for its orders."
BOLD = Style(bold=1.0)


def annotated(*blocks, name="index.html", windows=(-1,), **fields):
    return annotate_document(Document(blocks, **fields), name, windows)


def governors(annotation, text, kind):
    [index] = [sentence.index for sentence in annotation.sentences if sentence.text == text]
    return [d.text for d in annotation.dependencies if (d.target, d.kind) == (index, kind)]


def with_role(annotation, role):
    return [sentence.text for sentence in annotation.sentences if sentence.role == role]


def heading(text, level, **fields):
    return Block(text, "heading", level, **fields)


def item(text, list_id, number, depth=1):
    return Block(text, "list_item", item=ListItem(list_id, number, depth))


def cell(text, row, column, links=(), **fields):
    return Block(text, "table", links=links, cell=Cell(0, row, column, **fields))
