"""How much of a corpus is held out of training. In a workspace, that never grows.

A sentence or a document is held out if its hash lies within a share. A larger share than a
registered model was trained with would score that model on text that it has learned.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from outlinevec.storage import check_format, read_json, write_json

FORMAT = 1
FILE = "held_out.json"


@dataclass(frozen=True)
class HeldOut:
    """Each pair has the shares of dev and of test. Without `sentences`, only documents are."""

    documents: tuple[float, float]
    sentences: tuple[float, float] | None = None

    def within(self, earlier: "HeldOut | None") -> "HeldOut":
        """As much of this as `earlier` held out too."""
        if earlier is None:
            return self
        sentences = earlier.sentences and _least(
            self.sentences or self.documents, earlier.sentences
        )
        return HeldOut(_least(self.documents, earlier.documents), sentences)

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, {"format": FORMAT, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (path := folder / FILE).exists():
            return None
        stored = read_json(path)
        check_format(path, stored.get("format"), FORMAT)
        sentences = stored["sentences"]
        return cls(tuple(stored["documents"]), sentences and tuple(sentences))


def _least(one: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    return min(one[0], other[0]), min(one[1], other[1])
