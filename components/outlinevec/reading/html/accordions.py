"""Shows the answers of an accordion, and makes each one's question a heading."""

import re

from lxml import etree

from outlinevec.reading.html.chrome import is_hidden, read_names
from outlinevec.reading.html.tree import Node, having, text_of

_TOGGLING = ("aria-controls", "data-target", "data-bs-target")
_TOGGLES = {
    **{name: f"*/@{name}" for name in _TOGGLING},
    'data-toggle="collapse"': "a/@data-toggle[. = 'collapse']",
    'data-bs-toggle="collapse"': "a/@data-bs-toggle[. = 'collapse']",
}
_CLOSED = {
    "hidden": "*/@hidden | /descendant::*/@class[contains(., 'hidden')]",
    "none": "*/@style[contains(., 'none')]",
}
_WITH_ID = etree.XPath("/descendant::*/@id[contains($names, .)]/..")
_OF_A_FOLD = re.compile(r"accordion|faq|answer|collaps|spoiler|toggle-?content", re.I)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SENTENCE = re.compile(r"\w\w[.!?](?:\s|$)")


def unfold(root: Node, html: str) -> None:
    toggles = {
        name.removeprefix("#"): node
        for node in having(root, html, _TOGGLES)
        for key in (*_TOGGLING, "href")
        for name in node.get(key, "").split()
    }
    closed = (
        n
        for n in having(root, html, _CLOSED)
        if is_hidden(dict(n.items()), read_names(n.get("class", "")))
    )
    panels = {node: node.getprevious() for node in closed if _is_named_fold(node)}
    for node in _WITH_ID(root, names=" ".join(toggles)) if toggles else ():
        if (toggle := toggles.pop(node.get("id"), None)) is not None:
            panels[node] = toggle
    for panel, question in panels.items():
        text = text_of(panel)
        linked = sum(len(text_of(link)) for link in panel.iter("a"))
        if panel.get("role") in ("dialog", "tooltip") or not _SENTENCE.search(text):
            continue
        if linked * 2 > len(text) or "modal" in panel.get("class", ""):
            continue
        for key in ("hidden", "style"):
            panel.attrib.pop(key, None)
        panel.set("class", " ".join(c for c in panel.get("class", "").split() if c != "hidden"))
        if question is not None:
            _head(question)


def _is_named_fold(node: Node) -> bool:
    near = [node, *list(node.iterancestors())[:2]]
    if (before := node.getprevious()) is not None:
        if before.get("aria-expanded") is not None:
            return True
        near += [before] if text_of(before).endswith("?") or before.tag == "button" else []
    return any(_OF_A_FOLD.search(one.get("class", "")) for one in near)


def _head(question: Node) -> None:
    text = text_of(question)
    has_heading = any(
        True for _ in (*question.iterancestors(*_HEADINGS), *question.iter(*_HEADINGS))
    )
    is_short = text.count(" ") < 2 and not text.endswith("?")  # such as "Show more"
    is_label = is_short or question.get("role") == "tab"
    if not has_heading and not is_label and len(text) < 200:
        question.tag = "h3"
        question.attrib.clear()
