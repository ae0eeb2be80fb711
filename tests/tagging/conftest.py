import zlib

import numpy as np
import pytest

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.tagging.entries import Catalog, Entry, Example
from outlinevec.tagging.tagger import Tagger
from outlinevec.tagging.training import train

DEEDS = {
    ("T1059", "Interpreter"): "runs commands through a shell",
    ("T1059.001", "PowerShell"): "runs commands through encoded cmdlets",
    ("T1059.006", "Python"): "runs commands through pip modules",
    ("T1486", "Data Encrypted for Impact"): "scrambles documents to demand payment",
    ("T1539", "Cookie Theft"): "copies browser sessions from profiles",
    ("T1583", "Server"): "rents machines from hosting firms",
}


def bag_of_words(texts):
    """Stands in for a base: each word has a random direction."""
    rows = np.zeros((len(texts), 64), np.float32)
    for row, text in zip(rows, texts, strict=True):
        for word in text.lower().replace(".", " ").split():
            row += np.random.default_rng(zlib.crc32(word.encode())).normal(size=64)
    return rows


@pytest.fixture(scope="session")
def encode():
    return bag_of_words


@pytest.fixture(scope="session")
def catalog():
    entries = tuple(Entry(*named, "") for named in DEEDS)
    endings = ["", " on each server", " at night", " after a week"]
    texts = ((id, f"It {deed}{end}.") for (id, _), deed in DEEDS.items() for end in endings)
    examples = tuple(Example(id, text.replace("It", "Quill"), text) for id, text in texts)
    return Catalog(entries, examples, successors={"T1086": "T1059.001"})


@pytest.fixture(scope="session")
def tagger(catalog):
    return Tagger(train(catalog, bag_of_words, "words"), bag_of_words, "words")


@pytest.fixture(scope="session")
def report():
    """From lines, of which those that start with `#` are headings. The first is the title."""

    def make(*lines):
        sentences, edges, last = [], [], None
        for n, line in enumerate(("# Notes", *lines) if lines[0][0] != "#" else lines):
            sentences.append(Sentence(n, line.lstrip("# "), "heading" if "#" in line else "body"))
            if "#" in line:
                last = sentences[-1]
            else:
                edges.append(Dependency(n, "heading2", last.text, last.index))
        return Annotation(sentences[0].text, tuple(sentences), tuple(edges))

    return make
