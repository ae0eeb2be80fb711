"""Numbers the items of the lists that the marking pass is inside."""

from dataclasses import dataclass
from itertools import count

from outlinevec.document import ListItem
from outlinevec.reading.html.tree import Node


@dataclass(slots=True)
class _OpenList:
    list_id: int
    depth: int
    items: int = 0
    definitions: "_OpenList | None" = None

    def next_item(self) -> ListItem:
        self.items += 1
        return ListItem(self.list_id, self.items - 1, self.depth)


class OpenLists:
    def __init__(self) -> None:
        self._ids = count()
        self._lists: list[_OpenList] = []

    def __len__(self) -> int:
        return len(self._lists)

    def open(self, node: Node, tag: str, item: ListItem | None) -> None:
        # A dl that lacks either terms or definitions is there to indent or to embolden.
        if tag == "dl" and (node.find(".//dt") is None or node.find(".//dd") is None):
            self._lists.append(_OpenList(-1, item.depth if item else 0))
            return
        outer = max(item.depth if item else 0, self._lists[-1].depth if self._lists else 0)
        self._lists.append(_OpenList(next(self._ids), outer + 1))

    def keep(self, outermost: int) -> None:
        """Close all but this many."""
        del self._lists[outermost:]

    def next_item(self, tag: str) -> ListItem | None:
        if not self._lists:
            return ListItem(next(self._ids), 0) if tag == "li" else None
        current = self._lists[-1]
        if current.list_id < 0:
            return None
        if tag != "dd":
            current.definitions = None
            return current.next_item()
        # A term's definitions are a list nested under it.
        if current.definitions is None:
            current.definitions = _OpenList(next(self._ids), current.depth + 1)
        return current.definitions.next_item()
