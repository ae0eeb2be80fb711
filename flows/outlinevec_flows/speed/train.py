"""Real batches for `bench train`, from a folder of documents."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import cpu_count

from outlinevec.corpus.build import build_corpus
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.preparation.prepare import prepare
from outlinevec.corpus.preparation.scan import scan_corpus
from outlinevec.corpus.preparation.selection import select_documents
from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.corpus.vocabulary import SPECIALS, Vocabulary
from outlinevec.errors import OutlinevecError
from outlinevec.reading.dumps import read_collection
from outlinevec.sources.files import read_path
from outlinevec.sources.found import Found
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.structure.parse_cache import ParseCache

log = logging.getLogger(__name__)

_PACKED_POSTS = "corpora/security-blogs.tar.xz"
_MOST_DOCUMENTS = 600


@contextmanager
def benchmark_corpus(folder: Path, words: int, word_size: int) -> Iterator[PreparedCorpus]:
    """Evenly spaced documents of `folder`; of a data folder, its security blogs."""
    if (folder / _PACKED_POSTS).is_file():
        folder /= _PACKED_POSTS
    with tempfile.TemporaryDirectory() as name:
        scratch, no_benchmarks = Path(name), BenchmarkText(())
        store, corpus = RawStore(scratch / "raw"), scratch / "corpus"
        files = (item for item in read_path(folder, read_collection) if isinstance(item, Found))
        entries = [Entry(file.path, store.put(file.content), "bench", file.path) for file in files]
        if not entries:
            raise OutlinevecError(f"{folder} holds no documents; give --data a folder that does")
        entries = entries[:: -(-len(entries) // _MOST_DOCUMENTS)]
        build_corpus(entries, store, ParseCache(scratch / "parsed", "0"), [-1], cpu_count(), corpus)
        settings = PrepareSettings(
            vocabulary_size=words, min_count=1, word_size=word_size, cbow_epochs=3
        )
        scan = scan_corpus(corpus, no_benchmarks)
        selection = select_documents(scan.traits, 0.85, 0.1, 0)
        prepare(scan, selection, settings, 0, scratch / "prepared")
        yield _filled(PreparedCorpus.open(scratch / "prepared"), words)


def _filled(corpus: PreparedCorpus, words: int) -> PreparedCorpus:
    """With unused words added, so that a small corpus is timed at the size that was asked for."""
    size = len(corpus.vocabulary)
    if not (more := words + len(SPECIALS) - size):
        return corpus
    log.info("the documents have too few words, so %d unused ones fill the vocabulary", more)
    unused = [f"<{number}>" for number in range(more)]
    texts = corpus.texts
    tokens, oov_map = (np.where(a >= size, a + more, a) for a in (texts.tokens, texts.oov_map))
    return replace(
        corpus,
        vocabulary=Vocabulary([*corpus.vocabulary.words[len(SPECIALS) :], *unused]),
        word_vectors=np.pad(corpus.word_vectors, ((0, more), (0, 0))),
        word_counts=np.pad(corpus.word_counts, (0, more)),
        texts=replace(texts, tokens=tokens, oov_map=oov_map),
    )
