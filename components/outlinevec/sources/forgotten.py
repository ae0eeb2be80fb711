"""Tells a forgotten document when it comes again, under its old name or with its old bytes."""

import hashlib
from collections.abc import Iterable

from sqlmodel import Session, select

from outlinevec.sources.addresses import is_web, variants
from outlinevec.sources.catalog import CatalogForgotten


class Forgotten:
    def __init__(self, session: Session) -> None:
        self._marks = set(session.exec(select(CatalogForgotten.mark)))

    def has(self, names: Iterable[str | None], *contents: bytes) -> bool:
        if not self._marks:
            return False
        spelled = (one for name in filter(None, names) for one in spellings(name))
        hashes = (hashlib.sha256(content).hexdigest() for content in contents)
        return not self._marks.isdisjoint((*spelled, *hashes))


def spellings(name: str) -> list[str]:
    return variants(name) if is_web(name) else [name]
