"""How the corpus is validated and new documents are screened. These import no library."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from outlinevec.bounds import Count, Fraction, NonNegative


@dataclass(frozen=True)
class Expectation:
    """A Great Expectations type with its arguments. A failed `warning` does not stop the run."""

    type: str
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    severity: Literal["critical", "warning"] = "critical"


@dataclass(frozen=True)
class ScreeningSettings:
    """configs/retrain.yaml explains these."""

    known_words: Fraction = 0.6
    word_order: NonNegative = 1.15
    repetition: Fraction = 0.8
    flood_documents: Count = 10
    flood_familiarity: Fraction = 0.9
