"""Structured formats are written out as HTML, so that they share its reader."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from outlinevec.document import Document
from outlinevec.reading.formats import read_as


def element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>" if text else ""


def paragraphs(text: object) -> str:
    return "".join(element("p", " ".join(p.split())) for p in str(text or "").split("\n\n"))


def link(href: str, text: str) -> str:
    return f'<a href="{escape(href)}">{escape(text)}</a>'


def section(heading: object, body: str, level: int = 2) -> str:
    """Nothing, if it has no body."""
    return element(f"h{level}", heading) + body if body else ""


def bullets(items: Iterable[str]) -> str:
    """The items are HTML."""
    listed = "".join(f"<li>{item}</li>" for item in items if item)
    return f"<ul>{listed}</ul>" if listed else ""


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header."""
    written = (
        "".join(element(tag, cell) or f"<{tag}></{tag}>" for cell in row)
        for number, row in enumerate(rows)
        for tag in ["td" if number else "th"]
    )
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in written) + "</table>" if rows else ""


def titled(title: object, html: str, url: str = "", aliases: Sequence[str] = ()) -> Document:
    """The title is also the first heading, so that a document may have nothing else."""
    name = " ".join(str(title or "").split())
    document = read_as("fragment", element("h1", name) + html)
    return replace(document, title=name, exact_title=True, url=url, aliases=tuple(aliases))
