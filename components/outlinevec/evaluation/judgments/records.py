"""What people have asked and judged. Nothing here names a passage, so it outlasts any cut."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from dataclasses import astuple, dataclass
from typing import Literal

from outlinevec.corpus.splits import position

Split = Literal["train", "held_out"]
Verdict = Literal["accept", "reject", "add"]

TRAIN_SHARE = 0.5
_WORD = re.compile(r"[^\W_]+")


def folded(text: str) -> list[str]:
    """Its words, without case, punctuation and typography."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


@dataclass(frozen=True, order=True)
class Question:
    """`trained` is set for good once a run has given its judgments to the training."""

    id: str
    text: str
    split: Split
    trained: bool = False

    @classmethod
    def of(cls, text: str) -> "Question":
        """Spellings with the same words are one question, so none is in both splits."""
        name = hashlib.sha256(" ".join(folded(text)).encode()).hexdigest()[:12]
        split: Split = "train" if position(name) < TRAIN_SHARE else "held_out"
        return cls(name, " ".join(text.split()), split)


@dataclass(frozen=True, order=True)
class Judgment:
    """Whether a quote of a document answers the `question`, which is named by its id.

    An empty quote stands for the whole document.
    """

    question: str
    document: str
    quote: str
    relevant: bool


@dataclass(frozen=True, order=True)
class Correction:
    """An analyst's word on a catalog's id for a report, or for one quote of it."""

    document: str
    tag: str
    quote: str
    verdict: Verdict


@dataclass(frozen=True)
class Judged:
    questions: tuple[Question, ...] = ()
    judgments: tuple[Judgment, ...] = ()
    corrections: tuple[Correction, ...] = ()

    @classmethod
    def joined(cls, parts: Iterable["Judged"]) -> "Judged":
        every = list(parts)
        return cls(
            tuple(one for part in every for one in part.questions),
            tuple(one for part in every for one in part.judgments),
            tuple(one for part in every for one in part.corrections),
        )

    def of_questions(self, wanted: Callable[[Question], bool]) -> "Judged":
        kept = {one.id: one for one in self.questions if wanted(one)}
        return Judged(tuple(kept.values()), tuple(j for j in self.judgments if j.question in kept))

    def of_documents(self, documents: Container[str]) -> "Judged":
        return Judged(
            self.questions,
            tuple(one for one in self.judgments if one.document in documents),
            tuple(one for one in self.corrections if one.document in documents),
        )

    def digests(self) -> set[str]:
        """One for each judgment and correction, which tell what is new without its words."""
        rows = (*map(astuple, self.judgments), *map(astuple, self.corrections))
        return {hashlib.sha256(ascii(row).encode()).hexdigest()[:16] for row in rows}
