"""Confluence's storage format: XHTML with macros, whose settings are not text."""

import re
from html import escape
from urllib.parse import quote

from lxml import etree

from outlinevec.document import Document
from outlinevec.reading.html import read_markup
from outlinevec.reading.html.tree import Node, parse_page, text_of

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_PREFIXED = re.compile(r"(</?|\s)(ac|ri):(?=[\w-]+[\s/>=])")
_EMPTY = re.compile(r"<((?:ac|ri)-[\w-]+|time)\b([^<>]{0,2000}+)(?<=/)>")
_TAGS = {
    "ac-plain-text-body": "pre",
    "ac-rich-text-body": "div",
    "ac-layout-cell": "div",
    "ac-adf-content": "div",
    "ac-task-list": "ul",
    "ac-task": "li",
    "ac-caption": "figcaption",
}
_NOT_TEXT = ("ac-parameter", "ac-placeholder", "ac-adf-attribute", "ac-adf-fallback")
_OF_A_TASK = ("ac-task-id", "ac-task-uuid", "ac-task-status")


def read_confluence(text: str) -> Document:
    pieces = _CDATA.split(text)
    pieces[::2] = [_EMPTY.sub(r"<\1\2></\1>", _PREFIXED.sub(r"\1\2-", p)) for p in pieces[::2]]
    pieces[1::2] = map(escape, pieces[1::2])
    root = parse_page("".join(pieces)).root
    for node in list(root.iter("ac-link", "ac-parameter", "time", *_TAGS)):
        if node.tag == "ac-link":
            _link(node)
        elif node.tag == "time":
            node.text = node.text or node.get("datetime")
        elif node.tag in _TAGS:
            node.tag = _TAGS[node.tag]
        elif node.get("ac-name") == "title":  # of a panel or a status, which is shown
            node.tag = "b"
    etree.strip_elements(root, *_NOT_TEXT, *_OF_A_TASK, with_tail=False)
    return read_markup(etree.tostring(root, method="html", encoding="unicode"))


def _link(node: Node) -> None:
    """A page is named by its title, which is also the link's text if it has no other."""
    named = (n.get("ri-content-title") or n.get("ri-filename") for n in node.iter())
    title, anchor = next(filter(None, named), ""), node.get("ac-anchor")
    node.tag, node.text = "a", None if text_of(node) else title
    node.set("href", quote(title, safe="") + (f"#{anchor}" if anchor else ""))
    node.set("title", title)
