"""What the marking pass knows about a page: its runs of text, and the regions that hold them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from outlinevec.document import Cell, ListItem, Role, Style

# Unicode keeps these for a program's own use. They stand around each link in a run's text.
LINK_START, LINK_END = "\ufdd0", "\ufdd1"


def unmarked(text: str) -> str:
    return text.replace(LINK_START, "").replace(LINK_END, "")


class Chrome(IntEnum):
    """How surely an element's tag and names say that it is not content."""

    NONE = 0
    ON_A_SITE = 1
    LIKELY = 2
    HIDDEN = 3
    CERTAIN = 4


class Place(NamedTuple):
    """Where text stands in the page's structure."""

    role: Role = "body"
    level: int = 0
    item: ListItem | None = None
    cell: Cell | None = None


@dataclass(slots=True, eq=False)
class Target:
    """A link. `text` is empty for a footnote mark."""

    href: str
    title: str = ""
    text: str = ""


@dataclass(slots=True, eq=False)
class Run:
    """The text of one block.

    `marked` has a LINK_START and a LINK_END for each of `targets`; `text` has neither. `linked`
    counts the characters inside links.
    """

    marked: str
    text: str
    place: Place
    targets: list[Target]
    anchors: list[str]
    style: Style
    linked: int
    page: int | None = None


class Region(NamedTuple):
    """An element that holds the runs from `start` up to `end`. A parent follows its children.

    `main` is set where it calls itself the main content, and `body` where it calls itself that
    content's text, and `lead` where it calls itself an article's opening.
    """

    start: int
    end: int
    tag: str
    chrome: Chrome
    main: bool = False
    body: bool = False
    lead: bool = False

    def holds(self, number: int | None) -> bool:
        """Whether the run with this number is inside."""
        return number is not None and self.start <= number < self.end

    def contains(self, other: "Region") -> bool:
        """Whether all of another region's runs are inside."""
        return self.start <= other.start and other.end <= self.end


class Marking(NamedTuple):
    """A page's runs and regions, and how many links it has in menus that were passed over."""

    runs: list[Run]
    regions: list[Region]
    menu_links: int
