"""Times encoding beside the off-the-shelf MiniLM, on the same sentences and the same cores."""

import logging
import time
from pathlib import Path

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder
from outlinevec.models.static import StaticEmbedder
from outlinevec.models.transformer import TransformerEmbedder
from outlinevec.structure.files import annotate_paths
from outlinevec.training.distillation import distil
from outlinevec.workspace import Workspace
from outlinevec_flows.speed.ingest import documents_in

log = logging.getLogger(__name__)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MOST_FILES = 300
_SLOW_SENTENCES = 600


def measure_encode(folder: Path, workspace: Workspace) -> dict[str, float]:
    """Sentences a second. The slow models get an evenly spaced sample of the distinct sentences."""
    with documents_in(folder) as files:
        read = annotate_paths(files[:: 1 + len(files) // _MOST_FILES]).read.values()
    found = (sentence for annotation in read for sentence in annotation.sentences)
    texts = list(dict.fromkeys(s.text for s in found if s.role != "code" and s.text.count(" ") > 3))
    if not texts:
        raise OutlinevecError(f"{folder} holds no sentences; give --data a folder of documents")
    base = find_base(MINILM, workspace.root, download=True)
    minilm = TransformerEmbedder.of_base(base)

    def trained(key: str) -> Embedder | None:
        try:
            return outlinevec.load(key, workspace=workspace.root)
        except OutlinevecError as error:
            log.info("%s: timing an untrained one, since %s", key, error)
            return None

    static = trained("static") or StaticEmbedder(*distil(base, None), base.name)
    sample = texts[:: 1 + len(texts) // _SLOW_SENTENCES]
    return {
        "static": _rate(static, texts),
        "transformer": _rate(trained("transformer") or minilm, sample),
        "minilm": _rate(minilm, sample),
    }


def _rate(model: Embedder, texts: list[str]) -> float:
    model.encode(["One sentence to warm up with."] * 32)
    start = time.perf_counter()
    model.encode(texts)
    return len(texts) / (time.perf_counter() - start)
