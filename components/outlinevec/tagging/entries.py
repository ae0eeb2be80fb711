"""A catalog: the things that a sentence can be tagged with, and what it shows of them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from outlinevec.errors import BadQuery

MAX_ENTRIES, MAX_EXAMPLES = 20_000, 200_000


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    description: str

    @property
    def text(self) -> str:
        return ". ".join(filter(None, (self.name, self.description)))


class Example(NamedTuple):
    """`general` is its text without the actor's name. `source` is the report that it cites."""

    entry: str
    text: str
    general: str
    source: str = ""


class Profile(NamedTuple):
    """What is said of an actor or a program, and the entries that it uses."""

    text: str
    entries: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Catalog:
    """`domain` and `release` are ATT&CK's. `file_hash` is empty if it was not read from a file."""

    entries: tuple[Entry, ...]
    examples: tuple[Example, ...] = ()
    profiles: tuple[Profile, ...] = ()
    asides: tuple[str, ...] = ()  # its sentences that describe no entry, such as advice
    successors: Mapping[str, str] = field(default_factory=dict)  # by revoked id
    domain: str = "enterprise-attack"
    release: str = ""
    file_hash: str = ""

    @classmethod
    def of(cls, origin: str, entries: Iterable[Entry], **more: Any) -> "Catalog":
        found: dict[str, Entry] = {}
        for entry in entries:
            if not (entry.id.strip() and entry.text.strip()):
                raise BadQuery(f"{origin}: entry {len(found) + 1} lacks an id or any text")
            if found.setdefault(entry.id, entry) != entry:
                raise BadQuery(f"{origin}: two entries have the id {entry.id[:100]!r}")
            if len(found) > MAX_ENTRIES:
                raise BadQuery(f"{origin} has more than {MAX_ENTRIES:,} entries; split it")
        if not found:
            raise BadQuery(f"{origin} has no entries")
        if len(more.get("examples", ())) > MAX_EXAMPLES:
            raise BadQuery(f"{origin} has more than {MAX_EXAMPLES:,} examples; keep the best")
        return cls(tuple(found.values()), **more)

    @cached_property
    def digest(self) -> str:
        return self.file_hash or hashlib.sha256(ascii(self).encode()).hexdigest()

    @cached_property
    def places(self) -> dict[str, int]:
        """Of the entries, by id. A revoked id has its successor's."""
        own = {entry.id: place for place, entry in enumerate(self.entries)}
        return {old: own[new] for old, new in self.successors.items() if new in own} | own

    @cached_property
    def heads(self) -> list[int]:
        """The places of the entries that have no parent. T1059 is the parent of T1059.001."""
        return sorted(set(map(self._head, range(len(self.entries)))))

    @cached_property
    def groups(self) -> list[int]:
        """By entry, the number of its group, which is one of the `heads` with all below it."""
        numbers = {head: number for number, head in enumerate(self.heads)}
        return [numbers[self._head(place)] for place in range(len(self.entries))]

    def _head(self, place: int) -> int:
        parts = self.entries[place].id.split(".")
        above = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
        return next(self.places[n] for n in above if n in self.places and n not in self.successors)
