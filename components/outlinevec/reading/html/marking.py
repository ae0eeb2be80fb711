"""Has unstructured cut a page into blocks, after noting what its elements do not tell.

That is each piece of text's link and type, its place in a list or a table, the ids, the footnote
marks, and what the elements around it call themselves.
"""

from collections.abc import Mapping
from itertools import count
from urllib.parse import unquote

from lxml import etree

from outlinevec.document import Cell
from outlinevec.reading.html.chrome import CHROME_TAGS, Names, is_hidden, judge_block, read_names
from outlinevec.reading.html.footnotes import Footnotes
from outlinevec.reading.html.lists import OpenLists
from outlinevec.reading.html.pieces import Piece, gather, numbered, printed
from outlinevec.reading.html.runs import Chrome, Marking, Place, Region, Target
from outlinevec.reading.html.tables import place_cells
from outlinevec.reading.html.tree import Node, Page, text_of
from outlinevec.reading.html.typography import STYLING_TAGS, Face, class_rules, restyle
from outlinevec.reading.partitioner import is_inline, partition_html
from outlinevec.reading.powers import as_power

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = frozenset({"ul", "ol", "menu", "dir", "dl"})
_WRAPPED_LINE = 55
_MANY_PIECES = 100
_WRAPPERS = etree.XPath("/descendant::*[not(text())]/*[not(text())]")  # they separate no texts
_LINKS = etree.XPath("count(descendant::a)")
_HOLDS_MORE_THAN_A_MENU = etree.XPath(
    "boolean(.//p | .//h1 | .//main | .//article | .//a[starts-with(@href, '#') and @href != '#'])"
)


def mark_page(page: Page) -> Marking:
    """Every run of text in a page, chrome included, and their regions. It uses the tree up."""
    marker = _Marker(page)
    marker.visit(page.root, Place(), Face(), None)
    # unstructured would drop some inline elements, and take two frames of the stack for each.
    etree.strip_tags(page.root, "span")
    for wrapper in _WRAPPERS(page.root):
        wrapper.tag = "span"
    etree.strip_tags(page.root, "span")
    runs, regions = gather(partition_html(page.root), marker.pieces, marker.regions)
    marker.footnotes.assign_roles(runs)
    return Marking(runs, regions, marker.menu_links)


class _Marker:
    """Puts each piece's number before its text in the tree. Its regions count pieces."""

    def __init__(self, page: Page) -> None:
        self.pieces: list[Piece] = []
        self.regions: list[Region] = []
        self.menu_links = 0
        self.footnotes = Footnotes(page.root)
        self._url = page.url
        self._rules = class_rules(page.stylesheet)
        self._table_ids = count()
        self._lists = OpenLists()
        self._cells: dict[Node, Cell] = {}
        # What came just before, by which a br, a caption or a note's label is judged.
        self._line: list[Piece] = []
        self._last_place: Place | None = None
        self._after_cited_id = False
        self._waiting = ""  # the numbers of ids that no text has followed yet

    def visit(self, node: Node, place: Place, face: Face, link: Target | None) -> None:
        """One frame for each level of nesting, so that the deepest page allowed fits the stack."""
        tag, attributes, inline = str(node.tag), dict(node.items()), is_inline(node)
        names = read_names(attributes.get("class", ""))
        if tag in STYLING_TAGS or "style" in attributes or self._rules:
            face = restyle(face, tag, attributes, self._rules)
        is_block, is_caption = not inline and place.role != "code", False
        if is_block:
            self._new_line()
        line, start = self._line, len(self.pieces)
        open_lists = len(self._lists) if tag in _LISTS else None
        is_named = "id" in attributes or "name" in attributes
        ids = self._anchors(tag, attributes, place) if is_named else ""
        if is_block and tag == "nav" and not _HOLDS_MORE_THAN_A_MENU(node):
            self.menu_links += int(_LINKS(node))
            node[:], node.text = [], None
            return
        if is_block:
            place = self._enter(node, tag, attributes, names, place)
            if tag == "dt" and place.item is None:
                face = face._replace(bold=True)
        elif tag == "br" and self._ends_line(node, place, face):
            node.text = ids
            self._break_after(node)
            self._unwrap(node)
            return
        elif (stand_in := self._stand_in(node, tag, attributes, names, place, face)) is not None:
            node[:], node.text = [], ids + stand_in
            self._unwrap(node)
            return
        elif tag == "a":
            link = self._target(attributes)
        elif names.role == "caption" and place.role == "body" and not self._has_text():
            is_caption, place = True, place._replace(role="caption")
        children = node[:]
        chrome = Chrome.NONE
        if (is_block or is_caption or children) and (attributes or tag in CHROME_TAGS):
            chrome = self._judge(node, tag, attributes, names, place)

        if (text := node.text) or ids:
            node.text = ids + self._text(text, place, face, link) or None
        for child in children:
            self.visit(child, place, face, link)
            if tail := child.tail:
                child.tail = self._text(tail, place, face, link) or None

        if open_lists is not None:
            self._lists.keep(open_lists)
        if is_block:
            self._new_line()
        else:
            self._unwrap(node)
        if is_caption:
            self._break_after(node)
        elif not (inline or is_block) and self._line and self._line[-1].text[-1:] != "\n":
            self._text("\n", place, face, None)  # a listing with an element for each line
        if self._line is not line:
            body = names.body or attributes.get("itemprop") == "articleBody"
            main = body or tag in {"main", "article"} or attributes.get("role") == "main"
            region = Region(start, len(self.pieces), tag, chrome, main, body, names.lead)
            self.regions.append(region)

    def _text(self, text: str | None, place: Place, face: Face, link: Target | None) -> str:
        if not text or (not self._line and text.isspace() and place.role != "code"):
            return ""
        if (text := printed(text)).strip():
            self._last_place = place
        return self._add(Piece(text, place, face, link))

    def _anchors(self, tag: str, attributes: Mapping[str, str], place: Place) -> str:
        """An id stays with the text before it on its line, or else waits for the next text."""
        for key in ("id", "name") if tag == "a" else ("id",):
            if (anchor := attributes.get(key)) is not None:
                self.footnotes.passed.add(anchor)
                self._after_cited_id |= anchor in self.footnotes.cited
                self._waiting += numbered("", len(self.pieces))
                self.pieces.append(Piece("", place, anchor=anchor))
        return self._take_waiting() if self._line else ""

    def _take_waiting(self) -> str:
        waiting, self._waiting = self._waiting, ""
        return waiting

    def _add(self, piece: Piece) -> str:
        self._line.append(piece)
        self.pieces.append(piece)
        return self._take_waiting() + numbered(piece.text, len(self.pieces) - 1)

    def _has_text(self) -> bool:
        return any(piece.text.strip() for piece in self._line)

    def _new_line(self) -> None:
        if self._line:
            self._after_cited_id = self._after_cited_id and not self._has_text()
            self._line = []

    def _unwrap(self, node: Node) -> None:
        """A very long line keeps some tags, since lxml joins adjacent texts in quadratic time."""
        node.tag = "span" if len(self._line) < _MANY_PIECES or len(node) else "bdi"

    def _break_after(self, node: Node) -> None:
        etree.SubElement(node, "hr")
        self._new_line()

    def _ends_line(self, line_break: Node, place: Place, face: Face) -> bool:
        """Whether a br ends a paragraph or a short line, rather than falling inside a sentence."""
        if place.role in {"code", "heading"} or face.code:
            return False
        following = (line_break.tail or "").strip()
        if not following and (sibling := line_break.getnext()) is not None:
            following = text_of(sibling)
        line = "".join(piece.text for piece in self._line[-8:]).strip()
        if not following or not line or not (line[-1].isalnum() or line[-1] in ",;"):
            return True
        is_long = len(line) >= _WRAPPED_LINE and not self._line[-1].face.bold
        return not (following[0].islower() or (is_long and following[0].isalpha()))

    def _judge(
        self, node: Node, tag: str, attributes: Mapping[str, str], names: Names, place: Place
    ) -> Chrome:
        chrome = judge_block(node, tag, attributes, names)
        if not chrome or chrome is Chrome.HIDDEN:
            return chrome
        # In a table of data, a class such as "comment" or "date" names a column.
        is_row = tag == "tr" and any(child in self._cells for child in node)
        return Chrome.NONE if place.cell or is_row else chrome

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
        elif tag in {"pre", "xmp"} or attributes.get("class", "").endswith("-pre"):
            return Place("code", 0, item, cell)
        elif tag in {"caption", "figcaption"}:
            return Place("caption", 0, item)
        elif tag == "p" and role == "heading" and self._last_place == place:
            return Place("body", 0, item)  # the heading's end tag is missing
        if attributes:
            anchor = attributes.get("id")
            if anchor in self.footnotes.cited or attributes.get("role") == "doc-footnote":
                return place._replace(role="footnote")
            # A class may say that an article has captions without being one.
            if names.role and cell is None and (names.role == "footnote" or _is_short(node)):
                return place._replace(role=names.role, level=0)
        return place

    def _stand_in(
        self,
        node: Node,
        tag: str,
        attributes: Mapping[str, str],
        names: Names,
        place: Place,
        face: Face,
    ) -> str | None:
        """What replaces an inline element whose own text is not part of the run."""
        if tag == "br":
            return self._text("\n", place, face, None)
        if tag == "textarea" or (tag == "button" and place.role != "heading"):
            return ""
        if is_hidden(attributes, names):
            return "" if next(node.iter("p", "h1"), None) is None else None
        if tag == "sup" and self._line and node.find(".//a") is None:
            before = "".join(piece.text for piece in self._line[-2:])
            if power := as_power(before, str(node.xpath("string()"))):
                return self._text(power, place, face, None)
        href = attributes.get("href", "")
        is_local = tag == "a" and href.startswith(("#", "javascript:"))
        if place.role == "code" or not (is_local or tag == "sup" or "onclick" in attributes):
            return None
        in_note = place.role == "footnote" or self._after_cited_id
        if tag == "a" and self.footnotes.points_back(node, href, in_note):
            return ""
        marks = self.footnotes.marks(node, tag, attributes)
        if marks is None:
            return "" if tag == "sup" and in_note and not self._has_text() else None
        self.footnotes.passed.update(link.get("id") or link.get("name", "") for link in node)
        return "".join(self._add(Piece("", place, face, mark)) for mark in marks)

    def _target(self, attributes: Mapping[str, str]) -> Target | None:
        href = attributes.get("href", "").strip()
        if self._url and href.startswith(f"{self._url}#"):
            href = href[len(self._url) :]
        if not href or href.startswith(("javascript:", "data:")):
            return None
        if href.startswith("#"):
            href = unquote(href)
        return Target(href, " ".join(attributes.get("title", "").split()))


def _is_short(node: Node) -> bool:
    return len(text_of(node).split()) < 150
