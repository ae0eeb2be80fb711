"""A document with the right answers, and how a system's answers are held against them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from outlinevec.coreference.discourse import Discourse
from outlinevec.coreference.gazetteer import name_key
from outlinevec.coreference.methods import Choices
from outlinevec.coreference.scoring.muc import Tally, chains, exact, muc
from outlinevec.coreference.words import NOUNS
from outlinevec.document import Annotation

ALL = "all"


class Place(NamedTuple):
    """Characters of a sentence. Sentence -1 stands for source text that the reader left out."""

    sentence: int
    start: int
    end: int

    def overlaps(self, other: "Place") -> bool:
        return self.sentence == other.sentence and self.start < other.end and other.start < self.end


class Answer(NamedTuple):
    """A reference is said to stand for the entity of this `name`."""

    place: Place
    name: str
    type: str


@dataclass
class Labelled:
    """`references` gives each one's entity, by its place in `names` and `types`.

    An answer anywhere else is wrong, unless it is in `unscored` or is outside `scored`.
    """

    annotation: Annotation
    names: list[Collection[str]] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    references: dict[Place, int] = field(default_factory=dict)
    scored: Collection[Place] = ()
    unscored: Collection[Place] = ()

    def is_scored(self, place: Place) -> bool:
        inside = any(map(place.overlaps, self.scored))
        return inside and not any(map(place.overlaps, self.unscored))

    def entity_of(self, name: str) -> int | None:
        found = (n for n, names in enumerate(self.names) if _bare(name) in map(_bare, names))
        return next(found, None)


def _bare(name: str) -> str:
    """The same for "the Lazarus Group" and "Lazarus"."""
    words = name.lower().removeprefix("the ").split()
    return name_key(words[:-1] if len(words) > 1 and words[-1] in NOUNS else words)


def answers(discourse: Discourse, choices: Choices) -> Iterator[Answer]:
    """Only the name that a user is shown counts, so joining many names as aliases gains nothing."""
    for reference, (candidate, _) in choices.items():
        if candidate:
            span = reference.span
            place = Place(span.sentence, *discourse.sentences[span.sentence].characters(span))
            yield Answer(place, candidate.entity.name, candidate.entity.types[0])


def score(document: Labelled, given: Iterable[Answer]) -> dict[tuple[str, str], Tally]:
    """By measure (`muc`, `links`) and type. A phrase is matched by where it ends, at its head."""
    heads = {(place.sentence, place.end): place for place in document.references}
    key: defaultdict[str, dict[Hashable, Hashable]] = defaultdict(dict)
    response: defaultdict[str, dict[Hashable, Hashable]] = defaultdict(dict)
    for place, wanted in document.references.items():
        key[ALL][place] = key[document.types[wanted]][place] = wanted
    for place, name, kind in given:
        if (place.sentence, place.end) in heads or document.is_scored(place):
            place = heads.get((place.sentence, place.end), place)
            entity = document.entity_of(name)
            for part in (ALL, kind if entity is None else document.types[entity]):
                response[part][place] = name if entity is None else entity
    tallies = {}
    for part in {*key, *response}:
        tallies["muc", part] = muc(chains(key[part]), chains(response[part]))
        tallies["links", part] = exact(key[part].items(), response[part].items())
    return tallies
