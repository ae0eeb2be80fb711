"""The pass before partitioning: notes each run of text's place, links, anchors and style."""

from collections.abc import Mapping
from itertools import count
from urllib.parse import unquote

from lxml import etree

from outlinevec.document import Cell
from outlinevec.reading.html.chrome import NAMELESS, Names, is_hidden, judge_block, read_names
from outlinevec.reading.html.draft import Draft
from outlinevec.reading.html.footnotes import Footnotes
from outlinevec.reading.html.lists import OpenLists
from outlinevec.reading.html.runs import Chrome, Marking, Place, Region, Target
from outlinevec.reading.html.tables import place_cells
from outlinevec.reading.html.tree import Node, Page, text_of
from outlinevec.reading.html.typography import STYLING_TAGS, Face, class_rules, restyle

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = frozenset({"ul", "ol", "menu", "dir", "dl"})
_BLOCKS = frozenset(
    {
        *("html", "head", "body", "main", "article", "section", "nav", "aside", "header", "footer"),
        *("div", "p", "pre", "blockquote", "center", "address", "hgroup", "hr", "form", "fieldset"),
        *("legend", "figure", "figcaption", "details", "summary", "dialog", "li", "dt", "dd"),
        *("table", "caption", "tr", "td", "th", "xmp", *_HEADINGS, *_LISTS),
    }
)
_TELLING = frozenset({"role", "hidden", "style", "itemprop", "onclick"})
_SPANS = frozenset({"colspan", "rowspan"})
_STANDING_IN = frozenset({"br", "textarea", "button", "a", "sup"})
_PLAIN = frozenset({"p", "td", "th", "li", "div", "tr", "ul", "ol"})  # whose tag says nothing
_LINKS = etree.XPath("count(descendant::a)")
_HOLDS_MORE_THAN_A_MENU = etree.XPath(
    "boolean(.//p | .//h1 | .//main | .//article | .//a[starts-with(@href, '#') and @href != '#'])"
)


def mark_page(page: Page) -> Marking:
    """Every run of text in a page, chrome included, and the elements that hold them."""
    marker = _Marker(page)
    marker.visit(page.root, Place(), Face(), None)
    marker.footnotes.assign_roles(marker.runs)
    return Marking(marker.runs, marker.regions, marker.menu_links)


class _Marker:
    def __init__(self, page: Page) -> None:
        self._draft = Draft()
        self.runs = self._draft.runs
        self.regions: list[Region] = []
        self.menu_links = 0
        self.footnotes = Footnotes(page.root)
        self._url = page.url
        self._rules = class_rules(page.stylesheet)
        self._table_ids = count()
        self._lists = OpenLists()
        self._cells: dict[Node, Cell] = {}

    def visit(self, node: Node, place: Place, face: Face, link: Target | None) -> None:
        """One frame for each level of nesting, so that the deepest page allowed fits the stack."""
        draft, tag, attributes = self._draft, str(node.tag), dict(node.items())
        is_block = tag in _BLOCKS and place.role != "code"
        if is_block and draft.pieces:
            draft.finish(place)
        # Most attributes say nothing to any rule, and then the rules are not asked.
        names, anchor, telling = NAMELESS, None, False
        if attributes:
            if "class" in attributes:
                names = read_names(attributes["class"])
            telling = names is not NAMELESS or not _TELLING.isdisjoint(attributes)
            if (anchor := attributes.get("id")) is not None:
                self._anchor(anchor)
            if tag == "a" and "name" in attributes:
                self._anchor(attributes["name"])
        if tag in STYLING_TAGS or "style" in attributes or self._rules:
            face = restyle(face, tag, attributes, self._rules)
        start, open_lists = len(self.runs), len(self._lists) if tag in _LISTS else 0
        if is_block:
            if tag == "nav" and not _HOLDS_MORE_THAN_A_MENU(node):
                self.menu_links += int(_LINKS(node))
                return
            if telling or anchor or tag not in ("div", "tr"):
                place = self._enter(node, tag, attributes, names, place)
            if tag == "dt" and place.item is None:
                face = face._replace(bold=True)
        elif telling or tag in _STANDING_IN:
            if self._stands_in(node, tag, attributes, names, place, face):
                return
            if tag == "a":
                link = self._target(attributes)
            elif names.role == "caption" and place.role == "body" and not draft.has_text():
                is_block, place = True, place._replace(role="caption")

        keeps_space = place.role == "code"
        if (text := node.text) and (draft.pieces or keeps_space or not text.isspace()):
            draft.add(text, face, link)
        for child in node[:]:
            name = child.tag
            if name == "a" and not keeps_space and (target := self._plain_link(child)):
                draft.add(target.text, face, target)
            elif name != "td" or keeps_space or link or not self._plain_cell(child, place, face):
                self.visit(child, place, face, link)
            if (text := child.tail) and (draft.pieces or keeps_space or not text.isspace()):
                draft.add(text, face, link)

        if is_block:
            if draft.pieces:
                draft.finish(place)
            if tag in _LISTS:
                self._lists.keep(open_lists)
        elif tag in _BLOCKS and draft.pieces and not draft.pieces[-1][0].endswith("\n"):
            draft.add("\n", face, None)  # a listing with an element for each line
        if (end := len(self.runs)) == start:
            return
        is_named = (anchor and read_names(anchor).chrome) or (tag == "td" and "class" in attributes)
        if telling or is_named or tag not in _PLAIN:
            self._close_region(node, tag, attributes, names, place, start)
        elif end > start + 1:
            self.regions.append(Region(start, end, tag, Chrome.NONE))

    def _plain_link(self, node: Node) -> Target | None:
        """The commonest element, if it is only a text and another page's address."""
        given, text = node.items(), node.text
        if len(given) != 1 or len(node) or not text or text.isspace():
            return None
        name, href = given[0]
        if name != "href" or not href.startswith(("/", "http")) or "#" in href:
            return None
        return Target(href.strip(), "", text)

    def _plain_cell(self, node: Node, place: Place, face: Face) -> bool:
        """Deal with the next commonest, if it is only a text or one plain link."""
        draft, cell, text, target = self._draft, self._cells.get(node), node.text, None
        if cell is None or draft.pieces or place.role == "footnote":
            return False
        if not _SPANS.issuperset(node.keys()):
            return False
        if len(node):
            child = node[0]
            if len(node) > 1 or child.tag != "a" or f"{text or ''}{child.tail or ''}".strip():
                return False
            if (target := self._plain_link(child)) is None:
                return False
            text = target.text
        if text:
            draft.add(text, face, target)
            draft.finish(Place("table", 0, None, cell))
        return True

    def _close_region(
        self,
        node: Node,
        tag: str,
        attributes: Mapping[str, str],
        names: Names,
        place: Place,
        start: int,
    ) -> None:
        chrome = judge_block(node, tag, attributes, names)
        # In a table of data, a class such as "comment" or "date" names a column.
        if chrome and chrome is not Chrome.HIDDEN:
            is_row = tag == "tr" and any(child in self._cells for child in node)
            chrome = Chrome.NONE if place.cell or is_row else chrome
        body = names.body or attributes.get("itemprop") == "articleBody"
        main = body or tag in {"main", "article"} or attributes.get("role") == "main"
        if chrome or main or names.lead or len(self.runs) > start + 1:
            self.regions.append(Region(start, len(self.runs), tag, chrome, main, body, names.lead))

    def _enter(
        self, node: Node, tag: str, attributes: Mapping[str, str], names: Names, place: Place
    ) -> Place:
        role, level, item, cell = place
        if tag in _HEADINGS or attributes.get("role") == "heading":
            if cell is None and role != "caption":
                level = _HEADINGS.get(tag) or _HEADINGS.get(f"h{attributes.get('aria-level')}", 2)
                return Place("heading", level, item)
        elif tag in {"td", "th"}:
            if node in self._cells:
                return Place(role if role == "footnote" else "table", 0, None, self._cells[node])
        elif tag in {"li", "dt", "dd"}:
            if entry := self._lists.next_item(tag):
                role = "list_item" if role in {"body", "heading"} else role
                place = Place(role, 0, entry, cell)
        elif tag in _LISTS:
            self._lists.open(node, tag, item)
        elif tag == "table":
            self._cells.update(place_cells(node, next(self._table_ids)))
        elif tag in {"pre", "xmp"}:
            return Place("code", 0, item, cell)
        elif tag in {"caption", "figcaption"}:
            return Place("caption", 0, item)
        elif tag == "p" and role == "heading" and self.runs and self.runs[-1].place == place:
            return Place("body", 0, item)  # the heading's end tag is missing
        if attributes:
            anchor = attributes.get("id")
            if anchor in self.footnotes.cited or attributes.get("role") == "doc-footnote":
                return place._replace(role="footnote")
            # A class may say that an article has captions without being one.
            if names.role and cell is None and (names.role == "footnote" or _is_short(node)):
                return place._replace(role=names.role, level=0)
        return place

    def _stands_in(
        self,
        node: Node,
        tag: str,
        attributes: Mapping[str, str],
        names: Names,
        place: Place,
        face: Face,
    ) -> bool:
        """Deal with an inline element whose own text is not part of the run."""
        if tag == "br":
            if place.role in {"code", "heading"} or face.code or self._draft.wraps_at(node):
                self._draft.add("\n", face, None)
            else:
                self._draft.finish(place)
            return True
        if tag == "textarea" or (tag == "button" and place.role != "heading"):
            return True
        if attributes and is_hidden(attributes, names):
            return next(node.iter("p", "h1"), None) is None
        if place.role == "code" or not (tag in {"a", "sup"} or "onclick" in attributes):
            return False
        href = attributes.get("href", "")
        if tag == "a" and not href.startswith(("#", "javascript:")) and "onclick" not in attributes:
            return False
        in_note = place.role == "footnote" or not self.footnotes.cited.isdisjoint(
            self._draft.anchors
        )
        if tag == "a" and self.footnotes.points_back(node, href, in_note):
            return True
        marks = self.footnotes.marks(node, tag, attributes)
        if marks is None:
            return tag == "sup" and in_note and not self._draft.has_text()
        for link in node[:]:
            self.footnotes.passed.add(link.get("id") or link.get("name", ""))
        for mark in marks:
            self._draft.pieces.append(("", face, mark))
        return True

    def _target(self, attributes: Mapping[str, str]) -> Target | None:
        href = attributes.get("href", "").strip()
        if self._url and href.startswith(f"{self._url}#"):
            href = href[len(self._url) :]
        if not href or href.startswith(("javascript:", "data:")):
            return None
        if href.startswith("#"):
            href = unquote(href)
        return Target(href, " ".join(attributes.get("title", "").split()))

    def _anchor(self, anchor: str) -> None:
        self._draft.anchors.append(anchor)
        self.footnotes.passed.add(anchor)


def _is_short(node: Node) -> bool:
    return len(text_of(node).split()) < 150
