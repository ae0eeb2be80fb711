"""Which documents a search may find."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from outlinevec import tlp
from outlinevec.errors import BadQuery

UNMARKED = "none"
_SAME = {"TLP:WHITE", "TLP:CLEAR"}  # the protocol's two versions name the open level differently


@dataclass(frozen=True)
class Scope:
    """Both dates are included, and either leaves out the undated.

    `markings` are TLP labels or their colours, and `none` for a document that has no marking.
    """

    sources: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    markings: Sequence[str] = ()
    documents: Collection[str] | None = None  # by identity; None for all

    @property
    def days(self) -> tuple[int, int] | None:
        if not (self.since or self.until):
            return None
        return (self.since or date.min).toordinal(), (self.until or date.max).toordinal()

    @property
    def labels(self) -> set[str]:
        """The `markings`, as documents have them."""
        labels = set(map(_label, set(self.markings)))
        return labels | _SAME if labels & _SAME else labels

    def check(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise BadQuery("`since` is after `until`")
        for marking in set(self.markings):
            _label(marking)


def _label(marking: str) -> str:
    if marking.lower() == UNMARKED:
        return UNMARKED
    if label := tlp.of_label(marking) or tlp.of_label(f"TLP:{marking}"):
        return label
    known = ", ".join(tlp.MARKINGS)
    raise BadQuery(f"there is no marking {marking!r:.100}; use {known} or {UNMARKED}")
