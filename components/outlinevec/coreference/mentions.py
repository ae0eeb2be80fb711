"""Sentences as tokens, and the names and references that are found in them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from outlinevec.coreference.words import EntityType
from outlinevec.document import Sentence
from outlinevec.tokens import tokenize

Gender = Literal["he", "she"]
POSSESSIVE = ("'s", "’s")
_LONGEST_SENTENCE = 1000  # tokens


class Span(NamedTuple):
    """Tokens `start` to `end` of a sentence. Spans sort in reading order."""

    sentence: int
    start: int
    end: int


class Tokens:
    """A sentence's tokens. Code has none, nor has a run too long to be prose."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        words = [] if sentence.role == "code" else tokenize(sentence.text)
        self.words = words if len(words) <= _LONGEST_SENTENCE else []
        self.lower = [word.lower() for word in self.words]
        self.starts: list[int] = []
        end = 0
        for word in self.words:
            self.starts.append(sentence.text.index(word, end))
            end = self.starts[-1] + len(word)

    def at(self, place: int) -> str:
        """The token in lower case, or nothing beyond either end."""
        return self.lower[place] if 0 <= place < len(self.lower) else ""

    def characters(self, span: Span) -> tuple[int, int]:
        return self.starts[span.start], self.starts[span.end - 1] + len(self.words[span.end - 1])

    def text(self, span: Span) -> str:
        return self.sentence.text[slice(*self.characters(span))]


@dataclass(eq=False)
class Entity:
    """Something that a document names, under one name or several.

    `types` has the likeliest first: a ransomware and its gang often share a name. `nouns` are what
    it is called ("backdoor"). A `guessed` entity has only the shape of its name to go by.
    """

    name: str
    types: tuple[EntityType, ...]
    mentions: list[Span] = field(default_factory=list)
    nouns: set[str] = field(default_factory=set)
    gender: Gender | None = None
    guessed: bool = False


Form = Literal["it", "they", "he", "she", "phrase"]


@dataclass(frozen=True)
class Reference:
    """A pronoun, or a generic phrase with the head `noun`."""

    span: Span
    form: Form
    types: tuple[EntityType, ...]
    noun: str = ""
    plural: bool = False
    possessive: bool = False  # "its", "their": a name in its place takes an 's
