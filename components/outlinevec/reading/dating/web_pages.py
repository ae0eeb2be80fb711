"""A web page's date: in its metadata, around its headline, or in its own address."""

import re
from datetime import datetime

from lxml import etree

from outlinevec.reading.dating.bylines import headline_day, likeness
from outlinevec.sources.dates import dates_in, day_in_path, exact, published_day
from outlinevec.sources.pages import Page

_UNSEEN = (
    "head",
    "script",
    "style",
    "template",
    "svg",
    "nav",
    "aside",
    "pre",
    "select",
    "figcaption",
)
_INLINE = frozenset({"a", "b", "strong", "i", "em", "span", "font", "small", "sup", "time", "abbr"})
_OTHERS = re.compile(r"(?i)(?:^|[ _-])(?:comments?|related|sidebar|recent|wm-ipp)(?![a-z])")
_ADDRESS = "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"
_TITLE = "string(//meta[@property='og:title']/@content | //title)"


def page_day(html: str) -> datetime | None:
    page = Page.of(html.encode(errors="replace"), "html")
    if page.tree is None:
        return None
    stated = page.stated_days()
    addressed = [day_in_path(str(url)) for url in page.tree.xpath(_ADDRESS)]
    shown = headline_day(*_lines(page.tree))
    # Metadata is often in UTC, where the page shows the day in its publisher's own time zone.
    if stated and not (shown and any(abs(shown - day).days <= 1 for day in stated)):
        return stated[0]
    return exact(shown, next(filter(None, addressed), None))


def _lines(tree: etree._Element) -> tuple[list[str], list[str]]:
    """The page's text above its headline, and from there on."""
    title = str(tree.xpath(_TITLE))
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)

    def score(heading: etree._Element) -> float:
        text = str(heading.xpath("string()")).strip()
        return likeness(text, title) + 0.3 * (heading.tag == "h1" and bool(text))

    headline = max(tree.iter("h1", "h2", "h3"), key=score, default=None)
    headline = headline if headline is not None and score(headline) >= 0.3 else None
    holders = set() if headline is None else {headline, *headline.iterancestors()}
    pieces: list[str] = []
    walk = etree.iterwalk(tree, ("start", "end"))
    for event, node in walk:
        pieces.append(" " if node.tag in _INLINE else "\0")
        if event == "end":
            pieces.append(node.tail or "")
        elif node not in holders and _OTHERS.search(f"{node.get('class')} {node.get('id')}"):
            walk.skip_subtree()
        elif node.tag == "time" and (day := published_day(node.get("datetime"))):
            revised = re.search("updated|modified", names := node.get("class", ""))
            label = "Updated" if revised and "published" not in names else ""
            written = dates_in(" ".join(str(node.xpath("string()")).split()))
            day = next((one.day for one in written if one.day and not one.is_month), day)
            pieces.append(f"{label} {day:%B %d, %Y}")
            walk.skip_subtree()
        else:
            pieces.append("\1" * (node is headline) + (node.text or ""))
    before, _, after = "".join(pieces).rpartition("\1")
    above, below = (
        [line for raw in part.split("\0") if (line := " ".join(raw.split()))]
        for part in (before, after)
    )
    return above, below
