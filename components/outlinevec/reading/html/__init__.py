"""HTML: unstructured cuts a page into blocks, and the main content is chosen among them."""

import re

from outlinevec import tlp
from outlinevec.document import Block, Document, Link
from outlinevec.reading import banners
from outlinevec.reading.html.accordions import unfold
from outlinevec.reading.html.blocks import blocks_of
from outlinevec.reading.html.content import select_content, select_visible
from outlinevec.reading.html.drop_caps import close_up_drop_caps, join_drop_caps
from outlinevec.reading.html.marking import mark_page
from outlinevec.reading.html.runs import Marking, Run
from outlinevec.reading.html.shortcodes import without_shortcodes
from outlinevec.reading.html.toc import split_toc
from outlinevec.reading.html.tree import Page, parse_page, refuse_truncated

_NOSCRIPT = re.compile(r"<(/?)noscript\b", re.I)
_ASKS = re.compile(
    r"(?i)(?=.*\b(?:javascript|js|scripts|browser)\b).*(?:enable|turn on|support|requir)"
)
_SHELL, _NOTICE = 400, 60  # characters


def read_html(html: str) -> Document:
    """Read a web page's main content."""
    refuse_truncated(html)
    shown = _main_content(html)
    if _length(shown) < _SHELL and _NOSCRIPT.search(html):
        # Forums serve their posts in `noscript`, and have a script build the page.
        served = _main_content(_NOSCRIPT.sub(r"<\1div", html))
        if _length(served) > 2 * _length(shown) + _NOTICE:
            return served
    return shown


def _main_content(html: str) -> Document:
    page, marking = _marked(html)
    return _document(page, marking, select_content(marking, page.title))


def _length(document: Document) -> int:
    """Without the notices that ask for scripts."""
    texts = (block.text for block in document.blocks)
    return sum(len(text) for text in texts if len(text) > _SHELL or not _ASKS.match(text))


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
    blocks = blocks_of(join_drop_caps(content))
    marked = tlp.strictest([page.marking, _marked_in_chrome(marking, kept)])
    return Document(blocks, page.title, page.site, page.url, toc, marking=marked)


def _marked_in_chrome(marking: Marking, kept: list[Run]) -> str | None:
    """A banner is not content, so it is among the runs that were left out."""
    content, chrome = set(kept), []
    for run in (run for run in select_visible(marking) if run not in content):
        naming = (target for target in run.targets if tlp.LABEL.search(target.text or run.text))
        links = tuple(Link(0, len(run.text), target.href) for target in naming)
        chrome.append(Block(run.text, run.place.role, links=links, cell=run.place.cell))
    return banners.of_blocks(chrome, anywhere=True)
