"""Material for the label-free tasks: a passage's text, and a sentence that was held out of it."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.passages import cut
from outlinevec.corpus.prepared import read_packed, write_packed
from outlinevec.corpus.splits import Split, position
from outlinevec.document import Annotation
from outlinevec.stems import language_of

Part = Literal["tune", "dev", "recent", "test"]
"""`tune` and `dev` divide the development sentences. `recent` is `dev` of the newest documents."""

# The base must read an answer again, without its queries. It has read all other passages before.
_MOST_ANSWERS, _PASSAGES = 800, 2000
_RECENT_DOCUMENTS, _RECENT_ANSWERS = 30, 200
_TUNING_SHARE = 1 / 3
_MASKED_SHARE = 0.5


@dataclass(frozen=True)
class Section:
    """`text` is a passage without its queries. One that is only ranked has no query."""

    split: Split
    document: str
    query: str
    text: str


@dataclass(frozen=True)
class Trial:
    """Each query must find its section's `text` among the `passages`."""

    passages: list[str]
    asked: list[Section]

    def answers(self) -> list[int]:
        places = {text: place for place, text in enumerate(self.passages)}
        return [places[section.text] for section in self.asked]

    def masked(self) -> "Trial":
        return replace(self, asked=masked(self.asked, self.passages))


def log_rank(reciprocal_ranks: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
    """1 for the first rank, 0.5 for the tenth, and 0 from the hundredth on.

    The reciprocal rank turns on swaps of the first two, and needs twice the queries to be as sure.
    """
    return np.asarray(np.maximum(0, 1 + np.log10(reciprocal_ranks) / 2))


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
    for passage in cut(annotation):
        asked = sorted({t for t in passage.sentences if t in held_out and usable(t)}, key=position)
        asked = asked[: 1 if whole else None]
        if rest := tuple(text for text in passage.sentences if text not in asked):
            written = replace(passage, sentences=rest).text
            yield from (Section(held_out[query], name, query, written) for query in asked)
            if not asked:
                yield Section("train", name, "", written)


def masked(sections: Iterable[Section], passages: Sequence[str]) -> list[Section]:
    """Each query without about half of the stems that its passage has, if it has any others.

    A sentence repeats its passage's words more than a real query does, so that left whole, it
    flatters a model that only matches words. With none of them, it punishes every model that does.
    """
    language, found = language_of(passages), []
    for section in sections:
        query = section.query
        shared = set(language.stems(query)).intersection(language.stems(section.text))
        gone = {stem for stem in shared if position(f"{stem} {query}") < _MASKED_SHARE}
        rest = " ".join(run for run in query.split() if gone.isdisjoint(language.stems(run)))
        if language.stems(rest):
            found.append(replace(section, query=rest))
    return found


def write_sections(
    folder: Path, asked: Sequence[Section], others: Iterable[Section], dates: Mapping[str, str]
) -> None:
    """Write a sample of the sections that have a query, of the others, and of the newest."""
    homes = Counter(section.query for section in asked)
    single = [section for section in asked if homes[section.query] == 1]
    sample = _of_fullest(_MOST_ANSWERS, single)
    sample += sample_passages(others)[: _PASSAGES - len({section.text for section in sample})]
    gated = [s for s in single if s.split == "dev" and not is_tuning(s.query)]
    dated = {section.document for section in gated if section.document in dates}
    newest = set(sorted(dated, key=lambda name: (dates[name], name))[-_RECENT_DOCUMENTS:])
    recent = _of_fullest(_RECENT_ANSWERS, [s for s in gated if s.document in newest])
    chosen = {"sections": list(map(asdict, sample)), "recent": list(map(asdict, recent))}
    write_packed(folder / "sections.json.xz", chosen)


def _of_fullest(count: int, asked: Sequence[Section]) -> list[Section]:
    """The queries of those passages that have most, so that few are read again."""
    ordered = sorted(asked, key=lambda section: position(section.query))
    chosen = {text for text, _ in Counter(s.text for s in ordered).most_common(count)}
    return [section for section in ordered if section.text in chosen]


def sample_passages(others: Iterable[Section]) -> list[Section]:
    """All that `write_sections` could take of these."""
    return heapq.nsmallest(_PASSAGES, others, lambda section: position(section.text))


def read_sections(folder: Path, name: str = "sections") -> list[Section]:
    return [Section(**row) for row in read_packed(folder / "sections.json.xz")[name]]


def read_trial(folder: Path, part: Part) -> Trial:
    sections = read_sections(folder)
    asked = read_sections(folder, part) if part == "recent" else sections
    if part == "test":
        asked = [s for s in asked if s.split == "test"]
    else:
        asked = [s for s in asked if s.split == "dev" and is_tuning(s.query) == (part == "tune")]
    return Trial(list(dict.fromkeys(section.text for section in sections + asked)), asked)
