"""What every benchmark task offers."""

from typing import Final, Protocol

from outlinevec.corpus.overlap import HeldOutText
from outlinevec.models.vector_cache import Encode as Encode

Scores = dict[tuple[str, str], float]
"""By split and metric, such as ("dev", "mrr")."""

HELD_OUT: Final = ("dev", "test")


class Task(Protocol):
    def score(self, encode: Encode) -> Scores:
        """Scores by cosine alone."""

    def probe(self, encode: Encode) -> Scores:
        """Scores of a classifier that is fitted to the task's training pairs."""

    def baselines(self) -> dict[str, Scores]:
        """Scores of methods that need no trained encoder, by their name."""

    def held_out(self) -> HeldOutText: ...
