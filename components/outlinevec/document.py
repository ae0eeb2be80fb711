"""The types that everything else shares: what a reader gives, and what the rules make of it.

None is changed once it is made. Those that a page has by the hundred are not declared frozen, since
a frozen dataclass takes three times as long to make.
"""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["title", "heading", "body", "list_item", "table", "caption", "code", "footnote"]
ROLES: tuple[Role, ...] = get_args(Role)

STRUCTURE_KINDS = (
    "title",
    *(f"heading{level}" for level in range(1, 7)),
    "toc",
    "header_footer",
    "style",
    "list",
    "inline_list",
    "link",
    "footnote",
    "table",
)


def window_kind(offset: int) -> str:
    """Name the dependency on the sentence `offset` places away: -1 is `window-1`."""
    return f"window{offset:+d}"


@dataclass(slots=True, unsafe_hash=True)
class Link:
    """A span of a block's text that points elsewhere.

    `href` is as the document wrote it; "#name" points at the block with that anchor. A footnote
    mark is taken out of the text and leaves an empty span where it stood.
    """

    start: int
    end: int
    href: str
    title: str = ""


@dataclass(slots=True, unsafe_hash=True)
class Style:
    """How a block is set: font size in points where known, and shares of its characters."""

    size: float | None = None
    bold: float = 0.0
    italic: float = 0.0


_PLAIN = Style()


@dataclass(slots=True, unsafe_hash=True)
class ListItem:
    """The formatted list item that holds a block. Blocks of one item carry equal values.

    `list_id` tells a document's lists apart (a nested list has its own), `number` counts that
    list's items from 0, and `depth` is 1 for an outermost list.
    """

    list_id: int
    number: int
    depth: int = 1


@dataclass(slots=True, unsafe_hash=True)
class Cell:
    """The table cell that holds a block. Rows and columns count from 0, with spans resolved."""

    table_id: int
    row: int
    column: int
    header: bool = False
    row_span: int = 1
    column_span: int = 1


@dataclass(slots=True, unsafe_hash=True)
class Block:
    """A paragraph, heading, cell or listing. White space is collapsed, except in code.

    A reader gives the role `heading`, with a `level` from 1 to 6, only where the format marks one
    (a tag, a paragraph style, a bookmark). Headings that only look like headings are left as
    `body` with their `style`, for the rules to find. `page` counts from 1.
    """

    text: str
    role: Role = "body"
    level: int = 0
    links: tuple[Link, ...] = ()
    anchors: tuple[str, ...] = ()
    style: Style = _PLAIN
    item: ListItem | None = None
    cell: Cell | None = None
    page: int | None = None


@dataclass(frozen=True, slots=True)
class TocEntry:
    """A line of a table of contents, without its leaders. `page` is the number as printed."""

    text: str
    level: int = 1
    anchor: str | None = None
    page: int | None = None


@dataclass(frozen=True, slots=True)
class RunningText:
    """A repeated page header or footer, without its page number. No `pages` means all of them."""

    text: str
    pages: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Document:
    """The main content of one file, in reading order.

    `title` is the metadata title as stored, junk included; `site` and `url` are the site name and
    canonical address that the file states. Tables of contents and running text are not in `blocks`.
    With `turns` the blocks are the turns of dialogues, and each dialogue is a `page`.
    """

    blocks: tuple[Block, ...]
    title: str = ""
    site: str = ""
    url: str = ""
    toc: tuple[TocEntry, ...] = ()
    running: tuple[RunningText, ...] = ()
    turns: bool = False
    exact_title: bool = (
        False  # its author gave it in a field of its own, so no site's name is in it
    )
    aliases: tuple[str, ...] = ()  # other paths or names by which links reach it
    marking: str | None = None  # one of `tlp.MARKINGS`
    unread: tuple[str, ...] = ()  # the parts whose text is missing, such as "2 charts"
    date: str | None = None  # YYYY-MM-DD, where no other than its reader can tell


@dataclass(slots=True, unsafe_hash=True)
class Sentence:
    """One sentence. `index` counts from 0 through the document."""

    index: int
    text: str
    role: Role


@dataclass(slots=True, unsafe_hash=True)
class Dependency:
    """The sentence at index `target` is governed by `text`.

    `governor` is that text's index where it is a sentence of the same document. Where `href` is
    set the governor is another document's title: `text` is a stand-in, perhaps empty, until links
    are resolved, and `linked` is then that document's identity if the corpus has it.
    """

    target: int
    kind: str
    text: str
    governor: int | None = None
    href: str | None = None
    linked: str | None = None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A document's sentences and what governs them. `url` is its stated canonical address."""

    title: str
    sentences: tuple[Sentence, ...]
    dependencies: tuple[Dependency, ...]
    url: str = ""
    aliases: tuple[str, ...] = ()
    marking: str | None = None
    unread: tuple[str, ...] = ()
    date: str | None = None
