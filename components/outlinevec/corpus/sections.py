"""Material for the label-free task: a section's text, and one sentence taken out of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import SPLITS, Split, position
from outlinevec.document import Sentence
from outlinevec.storage import read_json, write_json

_PER_SPLIT = 500
_RECENT_DOCUMENTS = 30
_MAX_CHARACTERS = 500
_MIN_WORDS = 5
_PROSE = ("body", "list_item", "table")


@dataclass(frozen=True)
class Section:
    """`text` is the section's heading and the start of its other sentences."""

    split: Split
    document: str
    query: str
    text: str


def is_prose(sentence: Sentence) -> bool:
    return sentence.role in _PROSE and len(sentence.text.split()) >= _MIN_WORDS


def sections_of(
    document: CorpusDocument, split: Split, usable: Callable[[str], bool]
) -> Iterator[Section]:
    heading = (0, document.annotation.title)
    sections: defaultdict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for sentence in document.annotation.sentences:
        text = sentence.text
        if sentence.role == "heading":
            heading = (sentence.index, text)
        elif is_prose(sentence) and usable(text):
            sections[heading][text] = None
    for (_, name), sentences in sections.items():
        if len(sentences) > 1:
            query = min(sentences, key=position)
            rest = " ".join(text for text in sentences if text != query)
            yield Section(
                split, document.entry.identity, query, f"{name}. {rest}"[:_MAX_CHARACTERS]
            )


def write_sections(folder: Path, sections: list[Section], dates: Mapping[str, str]) -> None:
    """Write a sample of each split's sections, and those of the newest development documents."""
    ordered = sorted(sections, key=lambda section: position(section.query))
    dated = {s.document for s in ordered if s.split == "dev" and s.document in dates}
    newest = set(sorted(dated, key=lambda name: (dates[name], name))[-_RECENT_DOCUMENTS:])
    samples = [[s for s in ordered if s.split == split] for split in SPLITS]
    recent = [[s for s in ordered if s.document in newest]]
    for name, parts in (("sections", samples), ("recent", recent)):
        write_json(folder / f"{name}.json", [asdict(s) for p in parts for s in p[:_PER_SPLIT]])


def read_sections(folder: Path, name: Literal["sections", "recent"] = "sections") -> list[Section]:
    return [Section(**row) for row in read_json(folder / f"{name}.json")]
