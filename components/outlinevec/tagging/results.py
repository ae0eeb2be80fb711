"""What tagging gives: a report's sentences with their tags, and the same tags by entry."""

from collections import defaultdict
from dataclasses import dataclass

from outlinevec.document import Role


@dataclass(frozen=True)
class Tag:
    """An entry of the catalog that a report describes, on a sentence that shows it.

    Attributes:
        id: The entry's id, such as `T1055`.
        name: The entry's name.
        score: The probability that an analyst would give the report this tag. It is the same on
            each of the tag's sentences, and 1 for a confirmed tag.
        support: The probability that an analyst would tag this very sentence. It is 1 where the
            sentence states the id, or an analyst chose it.
        stated: Whether the sentence states the entry's id or name.
        confirmed: Whether an analyst accepted or added the tag.
        example: The catalog's example of the entry that is most like the sentence. For an entry
            without examples, it is a sentence of the description.
    """

    id: str
    name: str
    score: float
    support: float
    stated: bool
    confirmed: bool
    example: str


@dataclass(frozen=True)
class TaggedSentence:
    """A sentence of a report with its tags.

    Attributes:
        text: The sentence.
        tags: Its tags, best first. The list is empty where no entry fits.
        index: The sentence's place in the report, counted from 0.
        role: The sentence's role, as `outlinevec.annotate` gives it.
        model: The exact name of the model whose vectors the tagger read.
        document: The path of the report.
        marking: The report's TLP marking, such as `TLP:AMBER`, if it has one.
    """

    text: str
    tags: list[Tag]
    index: int
    role: Role
    model: str
    document: str
    marking: str | None


@dataclass(frozen=True)
class Finding:
    """An entry's sentences, best first. `tag` is that of the first, and `stated` holds of any."""

    tag: Tag
    evidence: list[TaggedSentence]
    stated: bool


@dataclass(frozen=True)
class TaggedReport:
    """`tagger` is the tagger's exact name. What an analyst rejected is left out."""

    document: str
    marking: str | None
    tagger: str
    sentences: list[TaggedSentence]
    title: str = ""
    date: str | None = None
    url: str = ""

    @property
    def findings(self) -> list[Finding]:
        """Best first."""
        by_id = defaultdict[str, list[tuple[Tag, TaggedSentence]]](list)
        for sentence in self.sentences:
            for tag in sentence.tags:
                by_id[tag.id].append((tag, sentence))
        found = []
        for own in by_id.values():
            own.sort(key=lambda pair: -pair[0].support)
            found.append(Finding(own[0][0], [s for _, s in own], any(t.stated for t, _ in own)))
        return sorted(found, key=lambda finding: (-finding.tag.score, finding.tag.id))
