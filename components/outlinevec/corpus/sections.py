"""Material for the label-free task: a section's text, and one sentence taken out of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import Split, position
from outlinevec.document import Sentence
from outlinevec.storage import read_json, write_json

PER_SPLIT = 500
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


def write_sections(folder: Path, sections: list[Section]) -> None:
    write_json(folder / "sections.json", [asdict(section) for section in sections])


def read_sections(folder: Path) -> list[Section]:
    return [Section(**row) for row in read_json(folder / "sections.json")]
