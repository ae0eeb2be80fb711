"""Documents that a poll did not get. A few leave the corpus; many wait for the user's word."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from sqlmodel import Session, col, select

from outlinevec.sources.catalog import CatalogDocument
from outlinevec.sources.found import LINK_OUT, Quarantined

SEVERAL = 3
"""So many missing documents of one source raise an alarm."""


def is_large(lost: int, total: int) -> bool:
    return (
        lost >= 500 or (lost >= 5 and lost * 5 > total) or (lost >= SEVERAL and lost * 2 >= total)
    )


def to_keep(
    lost: Sequence[CatalogDocument],
    earlier: Sequence[CatalogDocument],
    listed: Collection[str],
    faults: Iterable[Quarantined],
) -> set[str]:
    """The identities of the `lost` that stay. `earlier` are all that the source had.

    `listed` are the files and the empty folders that it has now. Each is judged by itself too,
    since a share that is not mounted is an empty folder.
    """
    unread = set()
    for fault in faults:
        if fault.reason != LINK_OUT:
            unread.add(fault.path)
        if fault.reason == "damaged":  # which document a broken row was is not known
            unread.add(re.sub(r"/(?:row|line) \d+$", "", fault.path))
    kept = {one.identity for one in lost if not unread.isdisjoint(_places(one))}

    waiting = {one.identity for one in lost if one.missing}
    if SEVERAL <= len(waiting) == sum(one.missing for one in earlier):  # none has come back
        kept |= waiting
    rest = [one for one in lost if one.identity not in kept]
    if not rest or is_large(len(rest), len(earlier)):
        return kept | {one.identity for one in rest}

    def home(document: CatalogDocument) -> str | None:
        return next((place for place in _places(document) if place in listed), None)

    had, left = Counter(map(home, earlier)), Counter(map(home, rest))
    emptied = {place for place in left if place is not None and is_large(left[place], had[place])}
    return kept | {one.identity for one in rest if home(one) in emptied}


def _places(document: CatalogDocument) -> tuple[str | None, ...]:
    return (document.file, document.path, *map(str, PurePosixPath(document.path).parents), "")


def missing_documents(session: Session, sources: Collection[str]) -> Sequence[CatalogDocument]:
    theirs = col(CatalogDocument.source).in_(sources) & col(CatalogDocument.present)
    chosen = select(CatalogDocument).where(theirs, col(CatalogDocument.missing))
    return session.exec(chosen.order_by(CatalogDocument.identity)).all()


def waiting_line(source: str, count: int) -> str:
    """It may leave the machine, so it names no document."""
    what = "1 document is" if count == 1 else f"{count} documents are"
    return f"{what} missing or unreadable; {remedy(source)}"


def remedy(source: str) -> str:
    return f"mend it, or accept the loss with `outlinevec ingest --confirm-removal {source}`"
