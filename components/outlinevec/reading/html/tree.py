"""Parses a page within the limits, and reads what it says about itself."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from lxml import etree

from outlinevec import limits, tlp
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.partitioner import html_classes

Node = etree._Element

_NEVER_TEXT = (
    *("script", "style", "noscript", "template", "svg", "iframe", "object", "canvas", "video"),
    *("audio", "select", "datalist", "title", "meta", "link", "del", "rt", "rp", "noembed"),
    *("noframes", "xml", "annotation", "annotation-xml", "map"),
)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.I)
_SELF_CLOSED = re.compile(r"<(script|title|style|iframe|textarea)\b([^<>]{0,2000}+)(?<=/)>", re.I)
_INTERNAL_SUBSET = re.compile(r"<!doctype[^\[>]{0,300}\[.{0,20000}?\]\s*>", re.I | re.S)
_TOO_DEEP = etree.XPath("boolean(" + "/*" * (limits.MAX_NESTING + 1) + ")")
_STAMPS = etree.XPath("//img[@alt] | //svg//text | //nav//*[not(* | ancestor-or-self::a)]")


@dataclass(frozen=True, slots=True)
class Page:
    """A parsed page, without the elements that never hold its text."""

    root: Node
    title: str
    site: str
    url: str
    stylesheet: str
    marking: str | None  # the TLP marking that those elements, its pictures or its menus show


def refuse_truncated(html: str) -> None:
    """Refuse a page that stops in mid-stream. A page may omit `</html>`, so that is not enough."""
    tail = html[-2000:].rstrip()
    if tail.endswith(">") or _PAGE_END.search(html) or not re.search(r"(?i)<html\b", html[:2000]):
        return
    containers = re.findall(r"(?i)<(/?)(?:div|article|main|section|table|script|style)\b", html)
    if re.search(r"</?[a-zA-Z][^<>]*\Z", tail) or containers.count("") > containers.count("/"):
        raise UnreadableDocument("truncated", "the page stops in mid-element; fetch it again")


def parse_page(html: str) -> Page:
    """Parse as HTML always, even XHTML: this parser has no entities to declare or resolve."""
    if subset := _INTERNAL_SUBSET.search(html, 0, 22000):
        html = html[: subset.start()] + html[subset.end() :]
    html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)  # left open, it would swallow the page
    parser = etree.HTMLParser(
        encoding="utf-8",
        remove_comments=True,
        remove_pis=True,
        no_network=True,
        huge_tree=True,
        collect_ids=False,  # which would take a fifth of its time
    )
    parser.set_element_class_lookup(html_classes())
    # Browsers show what follows the closing tags, and libxml2 would drop it.
    root = etree.fromstring(_PAGE_END.sub(" ", html).encode(errors="replace") or b" ", parser)
    if root is None:
        root = parser.makeelement("html")
    if _TOO_DEEP(root):
        raise UnreadableDocument(
            "too deep", f"elements are nested more than {limits.MAX_NESTING} deep"
        )
    meta = {
        (node.get("property") or node.get("name") or "").lower(): _clean(node.get("content"))
        for node in root.iter("meta")
    }
    page = Page(
        root,
        title=_title(root) or meta.get("og:title") or meta.get("twitter:title", ""),
        site=meta.get("og:site_name") or meta.get("application-name", ""),
        url=_canonical(root, meta.get("og:url", "")),
        stylesheet="".join(node.text or "" for node in root.iter("style")),
        marking=tlp.strictest([tlp.of_fields(meta), _stamped(root)]),
    )
    etree.strip_elements(root, *_NEVER_TEXT, with_tail=False)
    return page


def _stamped(root: Node) -> str | None:
    shown = (node.get("alt") or text_of(node) for node in _STAMPS(root))
    return banners.of_margins(filter(tlp.of_label, shown))


def text_of(node: Node) -> str:
    """All the text inside an element, without the space around it."""
    if len(node):
        return etree.tostring(node, method="text", encoding="unicode", with_tail=False).strip()
    return (node.text or "").strip()


def having(root: Node, html: str, steps: dict[str, str]) -> list[Node]:
    """The elements with these attributes. A step is taken only where the source has its word."""
    paths = [f"/descendant::{step}" for word, step in steps.items() if word in html]
    return list(root.xpath(f"({' | '.join(paths)})/..")) if paths else []


def _title(root: Node) -> str:
    for node in root.iter("title"):
        if next(node.iterancestors("svg"), None) is None:
            return _clean(text_of(node))
    return ""


def _canonical(root: Node, fallback: str) -> str:
    stated = [
        _clean(node.get("href"))
        for node in root.iter("link")
        if node.get("rel", "").lower() == "canonical"
    ]
    return next((url for url in (*stated, fallback) if _is_absolute(url)), "")


def _is_absolute(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in {"http", "https"} and bool(parts.netloc)


def _clean(text: str | None) -> str:
    return " ".join((text or "").split())
