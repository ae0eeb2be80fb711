"""A catalog: the things that a sentence can be tagged with."""

from collections.abc import Iterable
from dataclasses import dataclass

from outlinevec.errors import BadQuery

MAX_ENTRIES = 20_000


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    description: str

    @property
    def text(self) -> str:
        return ". ".join(filter(None, (self.name, self.description)))


@dataclass(frozen=True)
class Catalog:
    """`domain` and `release` are ATT&CK's, where the file states them."""

    entries: tuple[Entry, ...]
    domain: str = "enterprise-attack"
    release: str = ""

    @classmethod
    def of(cls, origin: str, entries: Iterable[Entry], **about: str) -> "Catalog":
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
        return cls(tuple(found.values()), **about)
