"""Times reading against stock unstructured. Each runs in a process of its own, on one core.

Run as a module, this is that process: a variant's name is its argument, the files come as JSON on
standard input, and the outcome leaves as JSON on standard output.
"""

import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from outlinevec.decoding import decode_text
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.detection import binary_format, decompress, text_format

_PACKED_PAGES = "corpora/security-attack.tar.xz"
_MODEL = "en_core_web_sm"
_NO_MODEL = (
    f"stock unstructured needs the spaCy model {_MODEL}: install conda-forge's "
    f"spacy-model-{_MODEL}, and put the folder that holds {_MODEL}/ on PYTHONPATH"
)


@dataclass(frozen=True, slots=True)
class IngestSpeed:
    """Documents per second of CPU time for each variant that ran, and why any other did not."""

    documents: int
    rates: dict[str, float]
    skipped: dict[str, str]


@contextmanager
def documents_in(folder: Path) -> Iterator[list[Path]]:
    """A folder's files. Of a data folder, the security-attack pages are taken."""
    if not folder.is_dir():
        raise OutlinevecError(f"{folder} is not a folder; give --data a folder of documents")
    with tempfile.TemporaryDirectory() as scratch:
        if (folder / _PACKED_PAGES).is_file():
            with tarfile.open(folder / _PACKED_PAGES) as tar:
                tar.extractall(scratch, filter="data")
            folder = Path(scratch)
        yield [path for path in sorted(folder.rglob("*")) if path.is_file()]


def measure_ingest(folder: Path, limit: int) -> IngestSpeed:
    """Time up to `limit` of a folder's HTML pages, evenly spaced by name.

    Where there is no HTML, the other documents are timed without a baseline.
    """
    with documents_in(folder) as files:
        return _measure(folder, {path: _format(path) for path in files}, limit)


def _measure(folder: Path, formats: dict[Path, str | None], limit: int) -> IngestSpeed:
    pages = [path for path, name in formats.items() if name == "html"]
    files = pages or [path for path, name in formats.items() if name]
    if not files:
        raise OutlinevecError(f"{folder} holds no documents; give --data a folder that does")
    count = min(limit, len(files))
    files = [files[index * len(files) // count] for index in range(count)]
    speed = IngestSpeed(count, {"outlinevec": _in_own_process("outlinevec", files)}, {})
    if not pages:
        speed.skipped["unstructured"] = f"{folder} holds no HTML for partition_html"
    elif importlib.util.find_spec(_MODEL) is None:
        speed.skipped["unstructured"] = _NO_MODEL
    else:
        speed.rates["unstructured"] = _in_own_process("unstructured", files)
    return speed


def _format(path: Path) -> str | None:
    try:
        data = decompress(path.read_bytes())
        return binary_format(data, path.name) or text_format(decode_text(data), path.name)
    except UnreadableDocument:
        return None


def _in_own_process(variant: str, files: Sequence[Path]) -> float:
    one_core = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    process = subprocess.run(
        [sys.executable, "-m", __name__, variant],
        input=json.dumps([str(path) for path in files]),
        env=os.environ | one_core,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"status {process.returncode}"
        raise OutlinevecError(f"timing {variant} failed: {cause}")
    return float(process.stdout.splitlines()[-1])


def _outlinevec(files: Sequence[Path]) -> float:
    """Everything from bytes to resolved links."""
    from outlinevec.structure.links import LinkIndex
    from outlinevec.structure.worker import annotate_bytes

    def annotate(paths: Sequence[Path]) -> int:
        index, annotations = LinkIndex(), {}
        for path in paths:
            try:
                annotation = annotate_bytes(read_document, path.read_bytes(), path.name, [-1])
            except UnreadableDocument as error:
                print(f"{path}: {error}", file=sys.stderr)
                continue
            annotations[str(path)] = annotation
            index.add(str(path), "", path.as_posix(), annotation.title, [annotation.url])
        return len([index.resolve(found, identity) for identity, found in annotations.items()])

    return _rate(annotate, files)


def _unstructured(files: Sequence[Path]) -> float:
    """partition_html with its defaults, and nothing of it replaced."""
    # Fails here if the model is unusable, before unstructured would download another.
    importlib.import_module("spacy").load(_MODEL)
    stock = importlib.import_module("unstructured.partition.html").partition_html
    stock(text="<p>The model is loaded when the first sentence arrives.</p>")
    texts = {path: decode_text(decompress(path.read_bytes())) for path in files}
    return _rate(lambda paths: sum(stock(text=texts[path]) is not None for path in paths), files)


def _rate(process: Callable[[Sequence[Path]], int], files: Sequence[Path]) -> float:
    process(files[:1])  # imports and first-use costs are not timed
    start = time.process_time()
    documents = process(files)
    return documents / max(time.process_time() - start, 1e-9)


if __name__ == "__main__":
    timed = {"outlinevec": _outlinevec, "unstructured": _unstructured}[sys.argv[1]]
    print(timed([Path(name) for name in json.load(sys.stdin)]))
