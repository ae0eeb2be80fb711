"""HTML: mark the page's text with what unstructured would lose, partition it, and join the two."""

from outlinevec.document import Document
from outlinevec.reading.html.content import select_content, select_visible
from outlinevec.reading.html.joining import join_blocks
from outlinevec.reading.html.marking import mark_page
from outlinevec.reading.html.toc import split_toc
from outlinevec.reading.html.tree import parse_page, refuse_truncated


def read_html(html: str) -> Document:
    """Read a web page's main content."""
    refuse_truncated(html)
    page = parse_page(html)
    marking = mark_page(page)
    content, toc = split_toc(marking.runs, select_content(marking, page.title))
    return Document(join_blocks(content), page.title, page.site, page.url, toc)


def read_markup(html: str) -> Document:
    """Read HTML that is content throughout, such as rendered Markdown or a message's body."""
    page = parse_page(html)
    marking = mark_page(page)
    content, toc = split_toc(marking.runs, select_visible(marking))
    return Document(join_blocks(content), page.title, page.site, page.url, toc)
