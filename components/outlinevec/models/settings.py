"""What fixes a network's shape. It is stored with the weights."""

from dataclasses import dataclass
from typing import Literal

Cell = Literal["gru", "lstm"]


@dataclass(frozen=True)
class Architecture:
    key: str
    vocabulary_size: int
    word_size: int
    hidden_size: int
    max_words: int
    cell: Cell = "gru"
    dropout: float = 0.0
    kinds: tuple[str, ...] = ()  # the dependency kinds in the training data
    max_governors: int = 8  # K
    oov_positions: int = 4  # η
