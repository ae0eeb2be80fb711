"""Markup whose plain reading would lose or garble its text."""

import re

from lxml import etree

from outlinevec.reading.html.chrome import is_hidden, read_names
from outlinevec.reading.html.runs import Run
from outlinevec.reading.html.tree import Node, text_of

_SHORTCODE = re.compile(
    r"<(pre|code|script|textarea)\b.*?</\1>"
    r"|\[(?:wp_)?caption\b(?P<settings>[^\[\]]{0,1000})\](?P<caption>.{0,3000}?)\[/(?:wp_)?caption\]"
    r"|\[(embed|video|audio)\b[^\[\]]{0,500}\][^\[\]]{0,500}\[/\4\]"
    r"|\[(sourcecode|code(?= \w+=))\b[^\[\]]{0,200}\](?P<listing>.{0,20000}?)\[/\5\]"
    r"|\[/?(?:gallery(?= \w+=)|dropcap|(?:vc|et_pb|su|fusion)_\w+)[^\[\]]{0,1000}\]",
    re.S,
)
_ANY_SHORTCODE = re.compile(
    r"\[(?:(?:wp_)?caption|embed|video|audio|gallery|code |sourcecode|dropcap"
    r"|vc_|et_pb_|su_|fusion_)"
)
_TOGGLING = ("aria-controls", "data-target", "data-bs-target")
# Each step goes through the whole tree, so it is taken only where the page has its word.
_TOGGLES = {
    **{name: f"*/@{name}" for name in _TOGGLING},
    'data-toggle="collapse"': "a/@data-toggle[. = 'collapse']",
    'data-bs-toggle="collapse"': "a/@data-bs-toggle[. = 'collapse']",
}
_DROP_CAPS = {name: f"*/@class[contains(., '{name}')]" for name in ("dropcap", "drop-cap")}
_CLOSED = {
    "hidden": "*/@hidden | /descendant::*/@class[contains(., 'hidden')]",
    "none": "*/@style[contains(., 'none')]",
}
_WITH_ID = etree.XPath("/descendant::*/@id[contains($names, .)]/..")
_OF_A_FOLD = re.compile(r"accordion|faq|answer|collaps|spoiler|toggle-?content", re.I)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SENTENCE = re.compile(r"\w\w[.!?](?:\s|$)")
_WORDS = ("A", "I")
_CAPITAL = re.compile(r"""["“‘']?[^\W\d_]""")


def without_shortcodes(html: str) -> str:
    """WordPress leaves these in its exports, and in pages whose plug-in is gone."""

    def replaced(found: re.Match[str]) -> str:
        if found["listing"] is not None:
            return f"<pre>{found['listing']}</pre>"
        if found["caption"] is None:
            return found[0] if found[1] else ""
        stated = re.search(r"""caption=(?:"|&quot;)(.*?)(?:"|&quot;)""", found["settings"])
        return f"<figcaption>{stated[1] if stated else ''}{found['caption']}</figcaption>"

    return _SHORTCODE.sub(replaced, html) if _ANY_SHORTCODE.search(html) else html


def _having(root: Node, html: str, steps: dict[str, str]) -> list[Node]:
    paths = [f"/descendant::{step}" for word, step in steps.items() if word in html]
    return list(root.xpath(f"({' | '.join(paths)})/..")) if paths else []


def unfold(root: Node, html: str) -> None:
    """Show the answers of an accordion, and make each one's question a heading."""
    toggles = {
        name.removeprefix("#"): node
        for node in _having(root, html, _TOGGLES)
        for key in (*_TOGGLING, "href")
        for name in node.get(key, "").split()
    }
    closed = (
        n
        for n in _having(root, html, _CLOSED)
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


def close_up_drop_caps(root: Node, html: str) -> None:
    """A floated first letter shows no gap, whatever space follows it in the source."""
    for node in _having(root, html, _DROP_CAPS):
        if node.tail and _CAPITAL.fullmatch(letter := text_of(node)) and letter not in _WORDS:
            node.tail = node.tail.lstrip()


def join_drop_caps(runs: list[Run]) -> list[Run]:
    """A paragraph's large first letter may stand in a block of its own."""
    joined: list[Run] = []
    later: set[str] = set()
    for run in runs:
        if joined and len(joined[-1].text) <= 2 and _opens(joined[-1], run):
            letter, first = joined.pop().text, run.text.partition(" ")[0]
            if letter[-1] in _WORDS:  # "A" and "crew", or "A" and "ttackers"
                later = later or {word for one in runs for word in one.text.split()[1:]}
                letter += " " if first in later else ""
            run.marked, run.text = letter + run.marked, letter + run.text
        joined.append(run)
    return joined


def _opens(letter: Run, rest: Run) -> bool:
    if letter.place.role != "body" or rest.place != letter.place or letter.targets:
        return False
    is_large = (letter.style.size or 0) > 1.5 * (rest.style.size or 0)
    is_capital = _CAPITAL.fullmatch(letter.text) and letter.text.isupper()
    return bool(is_capital) and (rest.text[:1].islower() or is_large) and " " in rest.text
