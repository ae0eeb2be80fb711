"""HTML: mark the page's text with what unstructured would lose, partition it, and join the two."""

from outlinevec.document import Document
from outlinevec.reading.html.content import select_content, select_visible
from outlinevec.reading.html.joining import join_blocks
from outlinevec.reading.html.marking import mark_page
from outlinevec.reading.html.mending import (
    close_up_drop_caps,
    join_drop_caps,
    unfold,
    without_shortcodes,
)
from outlinevec.reading.html.runs import Marking, Run
from outlinevec.reading.html.toc import split_toc
from outlinevec.reading.html.tree import Page, parse_page, refuse_truncated


def read_html(html: str) -> Document:
    """Read a web page's main content."""
    refuse_truncated(html)
    page, marking = _marked(html)
    return _document(page, marking, select_content(marking, page.title))


def read_markup(html: str) -> Document:
    """Read HTML that is content throughout, such as rendered Markdown or a message's body."""
    page, marking = _marked(html)
    return _document(page, marking, select_visible(marking))


def _marked(html: str) -> tuple[Page, Marking]:
    page = parse_page(without_shortcodes(html))
    unfold(page.root, html)
    close_up_drop_caps(page.root, html)
    return page, mark_page(page)


def _document(page: Page, marking: Marking, kept: list[Run]) -> Document:
    content, toc = split_toc(marking.runs, kept)
    return Document(join_blocks(join_drop_caps(content)), page.title, page.site, page.url, toc)
