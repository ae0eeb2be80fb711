"""A paragraph's runs, as they read with tracked changes accepted and fields worked out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from outlinevec.reading.docx.equations import M, linear_text, with_exponents
from outlinevec.reading.docx.styles import StyleSheet, W, child, is_on
from outlinevec.reading.package import (
    COMPATIBILITY,
    RELATIONSHIP_ID,
    Node,
    Relationship,
    chosen_content,
)
from outlinevec.reading.runs import Run

UNREAD = {W + name for name in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "rt")}
CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
NOTES = {f"{W}footnoteReference": "footnote", f"{W}endnoteReference": "endnote"}
PAGE_FIELDS = {"PAGE", "NUMPAGES", "SECTIONPAGES"}
FIELD_WORD = re.compile(r'"([^"]*)"|(\S+)')


@dataclass(slots=True)
class _Field:
    instruction: str = ""
    showing: bool = False

    @property
    def words(self) -> list[str]:
        return [quoted or bare for quoted, bare in FIELD_WORD.findall(self.instruction)] or [""]

    @property
    def kind(self) -> str:
        return self.words[0].upper()

    def switch(self, name: str) -> str:
        words = self.words
        return words[words.index(name) + 1] if name in words[:-1] else ""

    @property
    def href(self) -> str:
        words = self.words[1:]
        if self.kind in ("REF", "NOTEREF", "PAGEREF") and words:
            return f"#{words[0]}"
        if self.kind != "HYPERLINK":
            return ""
        valued = ("\\l", "\\o", "\\t")
        pairs = zip(["", *words], words, strict=False)
        address = next((w for before, w in pairs if before not in valued and w[:1] != "\\"), "")
        place = self.switch("\\l")
        return f"{address}#{place}" if place else address


@dataclass(slots=True)
class Content:
    """`boxes` are the text boxes anchored in it. `listed` is true in a contents field.

    `raised` holds the indices of the runs that are superscripts.
    """

    runs: list[Run] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    boxes: list[Node] = field(default_factory=list)
    raised: set[int] = field(default_factory=set)
    page_breaks: int = 0
    listed: bool = False


class InlineReader:
    """Reads the paragraphs of one part, in order: a field may run through many of them."""

    def __init__(self, sheet: StyleSheet, relationships: Mapping[str, Relationship]) -> None:
        self._sheet = sheet
        self._relationships = relationships
        self._fields: list[_Field] = []

    def read(self, paragraph: Node, style: str) -> Content:
        content = Content()
        self._walk(paragraph, style, Run(""), content)
        unlinked = {at for at in content.raised if not content.runs[at].href.startswith("#")}
        content.runs = with_exponents(content.runs, unlinked)
        # Only a table of contents is trusted to close later: any other open field is damage.
        self._fields = [open_field for open_field in self._fields if open_field.kind == "TOC"]
        return content

    def _walk(self, nodes: Iterable[Node], style: str, run: Run, content: Content) -> None:
        for node in nodes:
            tag = node.tag
            if tag in UNREAD or (tag == f"{W}sdt" and is_placeholder(node)):
                continue
            if tag == f"{W}r":
                properties = child(node, "rPr")
                if not is_on(properties, "vanish"):
                    own, start = self._sheet.run(style, properties), len(content.runs)
                    self._walk(node, style, own._replace(href=run.href, title=run.title), content)
                    if self._sheet.is_raised(properties):
                        content.raised.update(range(start, len(content.runs)))
                else:
                    self._walk(node.findall(f"{W}fldChar"), style, run, content)
            elif tag == f"{M}oMathPara":
                lines = map(linear_text, node.findall(f"{M}oMath"))
                self._add(run._replace(text=f" {'; '.join(lines)} "), content)
            elif tag == f"{M}oMath":
                self._add(run._replace(text=linear_text(node)), content)
            elif tag in (f"{W}t", f"{M}t") or tag in CHARACTERS:
                self._add(run._replace(text=CHARACTERS.get(str(tag)) or node.text or ""), content)
            elif tag == f"{W}br":
                content.page_breaks += node.get(f"{W}type") == "page"
                self._add(run._replace(text="\n"), content)
            elif tag in NOTES:
                content.runs.append(Run("", href=f"#{NOTES[str(tag)]}-{node.get(W + 'id')}"))
                if node.get(f"{W}customMarkFollows") in ("1", "true"):
                    return
            elif tag == f"{W}bookmarkStart":
                content.anchors.append(node.get(f"{W}name", ""))
            elif tag == f"{W}hyperlink":
                linked = run._replace(href=self._href(node), title=node.get(f"{W}tooltip", ""))
                self._walk(node, style, linked, content)
            elif tag == f"{W}fldSimple":
                outer = list(self._fields)
                self._fields.append(_Field(node.get(f"{W}instr", ""), showing=True))
                self._walk(node, style, run, content)
                self._fields = outer
            elif tag in (f"{W}fldChar", f"{W}instrText"):
                self._track_field(node)
            elif tag == f"{W}txbxContent":
                content.boxes.append(node)
            elif tag == f"{COMPATIBILITY}AlternateContent":
                self._walk(chosen_content(node), style, run, content)
            else:
                self._walk(node, style, run, content)

    def _href(self, link: Node) -> str:
        relationship = self._relationships.get(link.get(RELATIONSHIP_ID, ""))
        address = relationship.target if relationship and relationship.external else ""
        place = link.get(f"{W}anchor")
        return f"{address}#{place}" if place else address

    def _track_field(self, node: Node) -> None:
        event = node.get(f"{W}fldCharType")
        if event == "begin":
            self._fields.append(_Field())
        elif self._fields and event == "end":
            self._fields.pop()
        elif self._fields and event == "separate":
            self._fields[-1].showing = True
        elif self._fields:
            self._fields[-1].instruction += node.text or ""

    def _add(self, run: Run, content: Content) -> None:
        if not run.text:
            return
        for open_field in self._fields:
            kind = open_field.kind
            if not open_field.showing or kind in PAGE_FIELDS:
                return
            content.listed |= kind == "TOC"
            if href := open_field.href:
                run = run._replace(href=run.href or href, title=open_field.switch("\\o"))
            if kind == "NOTEREF":
                run = run._replace(text="")
        content.runs.append(run)


def is_placeholder(control: Node) -> bool:
    """Whether a content control only shows its prompt, such as "Click here to enter text"."""
    return is_on(child(control, "sdtPr"), "showingPlcHdr")
