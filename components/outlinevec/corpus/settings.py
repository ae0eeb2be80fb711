"""How the corpus is validated, prepared and screened. Reading these imports no library."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from outlinevec.bounds import Bounds, Count, CountOrZero, Fraction, NonNegative


@dataclass(frozen=True)
class Expectation:
    """A Great Expectations type with its arguments. A failed `warning` does not stop the run."""

    type: str
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    severity: Literal["critical", "warning"] = "critical"


@dataclass(frozen=True, kw_only=True)
class PrepareSettings:
    dev_share: Annotated[float, Bounds(gt=0, lt=0.5)] = 0.1
    test_share: Annotated[float, Bounds(ge=0, lt=0.5)] = 0.1
    dev_sentences: CountOrZero = 0  # at most about this many; 0 holds out whole documents
    train_on_labels: bool = False
    near_copy_similarity: Annotated[float, Bounds(ge=0.3, le=1)] = 0.85
    max_repeats: Count = 2
    min_words: Count = 3
    max_words: Count = 30
    vocabulary_size: Count = 20000
    min_count: Count = 2
    oov_positions: Count = 4
    word_size: Count = 128
    cbow_epochs: Count = 10


@dataclass(frozen=True)
class ScreeningSettings:
    """configs/retrain.yaml explains these."""

    known_words: Fraction = 0.6
    word_order: NonNegative = 1.15
    repetition: Fraction = 0.8
    flood_documents: Count = 10
    flood_familiarity: Fraction = 0.9
