"""How the corpus is prepared. Reading this imports no library."""

from dataclasses import dataclass
from typing import Annotated

from outlinevec.bounds import Bounds, Count, CountOrZero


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
