"""Finds footnote marks, and the notes that they reach by a fragment or through a script."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote

from lxml import etree

from outlinevec.reading.html.runs import Place, Run, Target, unmarked
from outlinevec.reading.html.tree import Node, text_of

_LABEL = r"(?:(?:note|nb|n|fn|ref)\.? ?)?(?:\d{1,4}(?::\d{1,3})?|[a-zA-Z]|[ivx]{2,4}|[*†‡§]{1,3})"
_MARK = re.compile(rf"[\[(]?\s*{_LABEL}\s*[\])]?", re.I)
_BRACKETED = re.compile(r"(?:\[[^\[\]]{1,40}\][\s,–-]*)+")
_QUOTED = re.compile(r"""["']#?([^"'\s()]{1,200})["']""")
_NOTE_NAME = re.compile(r"foot|note|cit[ea]|fn|ftn|ref", re.I)
_NOTE_LABEL = re.compile(rf"^\s*(?:[\^↑]|\[{_LABEL}\]:?|\d{{1,3}}[.)](?=\s)|[*†‡]+)[\s,]*")

_IDS = etree.XPath("/descendant::*/@id", smart_strings=False)
_NAMES = etree.XPath("/descendant::a/@name", smart_strings=False)


class Footnotes:
    """A page's marks, met in reading order. A mark points forward, and a link back points back."""

    def __init__(self, root: Node) -> None:
        self._anchors = {*_IDS(root), *_NAMES(root)}
        self.cited: set[str] = set()
        self.passed: set[str] = set()

    def marks(self, node: Node, tag: str, attributes: Mapping[str, str]) -> list[Target] | None:
        """Where an inline element points, if it is a mark. One that points nowhere gives []."""
        text = text_of(node)
        if tag == "sup":
            return self._superscript(node, text)
        if not _MARK.fullmatch(text):
            return None
        anchor = self._destination(attributes)
        if anchor is None or not self._may_be_note(anchor):
            return None
        if text[0] in "[*†‡" or node.find(".//sup") is not None:  # it is set apart
            return [self._cite(anchor)]
        names = " ".join(attributes.get(name, "") for name in ("class", "role", "rel"))
        return [self._cite(anchor)] if _NOTE_NAME.search(names + anchor) else None

    def points_back(self, node: Node, href: str, in_note: bool) -> bool:
        """Whether a link is a note's way back to its mark, or a heading's link to itself."""
        if not href.startswith("#"):
            return False
        text = text_of(node)
        if len(text) < 4 and not any(character.isalnum() for character in text):
            return True
        returns = _MARK.fullmatch(text) or text.lower().startswith(("back", "return", "jump"))
        return in_note and bool(returns) and href[1:] not in self.cited

    def _superscript(self, node: Node, text: str) -> list[Target] | None:
        links = [link for link in node.iter("a") if _MARK.fullmatch(text_of(link))]
        if not links:
            if not _BRACKETED.fullmatch(text):
                return None  # an exponent or an ordinal
            links = [link for link in node.iter("a") if link.get("href", "").startswith("#")]
        targets = []
        for link in links:
            anchor = self._destination(dict(link.items()))
            if anchor is None:
                href = link.get("href", "")
                targets += [Target(href)] if href.startswith("http") else []
            elif self._may_be_note(anchor):
                targets.append(self._cite(anchor))
        return targets

    def _destination(self, attributes: Mapping[str, str]) -> str | None:
        href = attributes.get("href", "")
        # Whatever function a handler calls, the id among its arguments is where it leads.
        script = attributes.get("onclick", "") + (href if href.startswith("javascript:") else "")
        for name in _QUOTED.findall(script):
            if name in self._anchors:
                return str(name)
        name = unquote(href.partition("#")[2])
        return name if name and name in self._anchors else None

    def _may_be_note(self, anchor: str) -> bool:
        return anchor in self.cited or anchor not in self.passed

    def _cite(self, anchor: str) -> Target:
        self.cited.add(anchor)
        return Target(f"#{anchor}")

    def assign_roles(self, runs: list[Run]) -> None:
        """Make footnotes of the cited runs, and of the rest of a list that is mostly cited."""
        cited = {run for run in runs if run.anchors and not self.cited.isdisjoint(run.anchors)}
        items = {run.place.item for run in cited if run.place.item}
        cited_items = Counter(item.list_id for item in items)
        lengths = {run.place.item.list_id: run.place.item.number for run in runs if run.place.item}
        for run in runs:
            item, role = run.place.item, run.place.role
            listed = item and (
                item in items or cited_items[item.list_id] * 2 > lengths[item.list_id]
            )
            if role == "footnote" or ((run in cited or listed) and role not in {"heading", "code"}):
                run.place = Place("footnote", run.place.level)
                run.marked = _NOTE_LABEL.sub("", run.marked)
                run.text = unmarked(run.marked).strip()
