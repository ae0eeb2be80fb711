"""A model of a few words, and a corpus that is written as lists of sentences."""

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.sources.manifest import Entry
from outlinevec.storage import replacing

# The words of a group mean the same.
MEANINGS = ["steals takes", "cookies sessions", "encrypts locks", "disk drive", "petya", "locky"]


@pytest.fixture(scope="session")
def small_model():
    def make(seed=0):
        rows = np.linalg.qr(np.random.default_rng(seed).normal(size=(16, 16)))[0]
        words = {word: n for n, group in enumerate(MEANINGS) for word in group.split()}
        ids = {word: n for n, word in enumerate(["?", *words])}
        tokenizer = Tokenizer(models.WordLevel(ids, "?"))
        tokenizer.normalizer = normalizers.Lowercase()
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        table = np.array([0 * rows[0], *rows[list(words.values())]], np.float32)
        return StaticEmbedder(tokenizer, table, "none")

    return make


@pytest.fixture(scope="session")
def put_corpus():
    """`documents` is {"source/name": [heading, sentence, ...]}."""

    def document(name, texts, date, marking):
        source, path = name.split("/")
        sentences = [Sentence(n, text, "body" if n else "heading") for n, text in enumerate(texts)]
        edges = [Dependency(n, "heading2", texts[0], 0) for n in range(1, len(texts))]
        entry = Entry(name, "hash", source, path, f"https://example.org/{path}", date)
        annotation = Annotation(f"On {path}", tuple(sentences), tuple(edges), marking=marking)
        return CorpusDocument(entry, annotation)

    def put(folder, documents, dates=None, markings=None):
        dates, markings = dates or {}, markings or {}
        items = [
            document(n, documents[n], dates.get(n), markings.get(n)) for n in sorted(documents)
        ]
        with replacing(folder) as draft:
            write_corpus(draft, items, [])
        return folder

    return put
