"""Material for the label-free task: a passage's text, and a sentence that was held out of it."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from outlinevec.corpus.overlap import words
from outlinevec.corpus.passages import as_text, passages_of
from outlinevec.corpus.prepared import read_packed, write_packed
from outlinevec.corpus.splits import Split, position
from outlinevec.document import Annotation

# Each passage costs a pass of the base model.
_MOST_QUERIES = {"dev": 2000, "test": 1000}
_FEWEST_PASSAGES = 500
_RECENT_DOCUMENTS, _RECENT_QUERIES = 30, 500
_TUNING_SHARE = 1 / 3
_COMMON = 0.4  # a word that this share of the passages have tells none apart


@dataclass(frozen=True)
class Section:
    """`text` is the passage under its title and heading. A training passage has no query."""

    split: Split
    document: str
    query: str
    text: str


def is_tuning(sentence: str) -> bool:
    """Whether a development sentence is tuning's. The gate asks only the others."""
    return position(f"tuning {sentence}") < _TUNING_SHARE


def sections_of(
    name: str,
    annotation: Annotation,
    held_out: Mapping[str, Split],
    whole: bool,
    usable: Callable[[str], bool],
) -> Iterator[Section]:
    """Of a document that is held out `whole`, one sentence of each passage is asked."""
    for passage in passages_of(annotation, usable):
        asked = [text for text in passage.sentences if text in held_out]
        if whole:
            asked = [min(asked, key=position)]
        if rest := [text for text in passage.sentences if text not in asked]:
            written = as_text((*passage.above, *rest))
            yield from (Section(held_out[query], name, query, written) for query in asked)
            if not asked:
                yield Section("train", name, "", written)


def masked(sections: Iterable[Section], passages: Sequence[str]) -> list[Section]:
    """Each query without the telling words that its passage has, if it has any others.

    A sentence repeats its passage's words far more than a real query does, so that left whole, it
    favours any model that only matches words.
    """
    counts = Counter(word for passage in passages for word in set(words(passage)))
    common = {word for word, count in counts.items() if count >= _COMMON * len(passages)}
    found = []
    for section in sections:
        shared = set(words(section.text)) - common
        rest = " ".join(part for part in section.query.split() if shared.isdisjoint(words(part)))
        if set(words(rest)) - common:
            found.append(replace(section, query=rest))
    return found


def write_sections(
    folder: Path, asked: Sequence[Section], others: Iterable[Section], dates: Mapping[str, str]
) -> None:
    """Write a sample of each split's sections that have a query, and the newest documents'."""
    homes = Counter(section.query for section in asked)

    def of_split(split: str) -> Iterator[Section]:
        return (s for s in asked if s.split == split and homes[s.query] == 1)

    sample = [s for split, most in _MOST_QUERIES.items() for s in _first(most, of_split(split))]
    if (lacking := _FEWEST_PASSAGES - len({s.text for s in sample if s.split == "dev"})) > 0:
        sample += _first(lacking, others)
    dated = {s.document for s in of_split("dev") if s.document in dates}
    newest = set(sorted(dated, key=lambda name: (dates[name], name))[-_RECENT_DOCUMENTS:])
    recent = _first(_RECENT_QUERIES, (s for s in of_split("dev") if s.document in newest))
    chosen = {"sections": list(map(asdict, sample)), "recent": list(map(asdict, recent))}
    write_packed(folder / "sections.json.xz", chosen)


def sample_passages(others: Iterable[Section]) -> list[Section]:
    """All that `write_sections` could take of these."""
    return _first(_FEWEST_PASSAGES, others)


def _first(count: int, sections: Iterable[Section]) -> list[Section]:
    return heapq.nsmallest(count, sections, lambda section: position(section.query or section.text))


def read_sections(folder: Path, name: Literal["sections", "recent"] = "sections") -> list[Section]:
    return [Section(**row) for row in read_packed(folder / "sections.json.xz")[name]]
