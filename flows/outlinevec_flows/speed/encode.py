"""Times encoding beside sentence-transformers, on the same sentences and the same cores."""

import logging
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.loading import find_model
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder, open_base
from outlinevec.models.transformer.quantizing import write_int8
from outlinevec.stems import language_of
from outlinevec.structure.files import annotate_paths
from outlinevec.workspace import Workspace
from outlinevec_flows.speed.ingest import documents_in

log = logging.getLogger(__name__)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BASELINE = "sentence-transformers"  # running the champion's base
_MOST_FILES = 300
_SLOW_SENTENCES, _QUERIES, _QUERY_WORDS = 600, 50, 8

Encode = Callable[[list[str]], object]


@dataclass(frozen=True)
class Speed:
    sentences: float  # a second, of many at once
    queries: float  # a second, one at a time: the inverse of the median latency


def measure_encode(folder: Path, workspace: Workspace) -> dict[str, Speed]:
    """The slow models get an evenly spaced sample of the distinct sentences."""
    with documents_in(folder) as files:
        read = annotate_paths(files[:: 1 + len(files) // _MOST_FILES]).read.values()
    found = (sentence for annotation in read for sentence in annotation.sentences)
    texts = list(dict.fromkeys(s.text for s in found if s.role != "code" and s.text.count(" ") > 3))
    if not texts:
        raise OutlinevecError(f"{folder} holds no sentences; give --data a folder of documents")
    base = find_base(MINILM, workspace.root, download=True)
    minilm, sample = TransformerEmbedder.of_base(base), texts[:: 1 + len(texts) // _SLOW_SENTENCES]

    def trained(key: str) -> Embedder | None:
        try:
            return outlinevec.load(key, workspace=workspace.root)
        except OutlinevecError as error:
            log.info("%s: timing an untrained one, since %s", key, error)
            return None

    static = trained("static") or WordEmbedder(WordTable.untrained(language_of(texts)), base.name)
    with tempfile.TemporaryDirectory() as scratch:
        minilm.save(untrained := Path(scratch, "untrained"))
        stand_in, own = outlinevec.load(untrained), trained("champion")
        whole = find_model("champion" if own else untrained, workspace.root).load_whole()
        its_base = find_base(getattr(whole, "base", MINILM), workspace.root, download=True)
        speeds = {
            "static": _speed(static.encode, texts),
            "transformer": _speed((trained("transformer") or stand_in).encode, sample),
            "minilm": _speed(minilm.encode, sample),
            BASELINE: _speed(open_base(its_base).encode, sample),
            "champion": _speed((own or stand_in).encode, sample),
        }
        if isinstance(whole, TransformerEmbedder | HybridEmbedder):
            write_int8(whole, small := Path(scratch, "int8"))
            speeds["champion-int8"] = _speed(outlinevec.load(small).encode, sample)
    return speeds


def _speed(encode: Encode, texts: list[str]) -> Speed:
    encode(["One sentence to warm up with."] * 32)
    queries = (" ".join(text.split()[:_QUERY_WORDS]) for text in texts[:_QUERIES])
    latency = statistics.median(_seconds(encode, [query]) for query in queries)
    return Speed(len(texts) / _seconds(encode, texts), 1 / latency)


def _seconds(encode: Encode, texts: list[str]) -> float:
    start = time.perf_counter()
    encode(texts)
    return time.perf_counter() - start
