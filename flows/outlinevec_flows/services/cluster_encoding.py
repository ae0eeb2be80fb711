"""The base model's pass over the corpus, on a Dask cluster. The model goes out as its files."""

import logging
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Batch, Embedder, Vectors
from outlinevec.models.loading import load_folder
from outlinevec.storage import write_bytes
from outlinevec_flows.services import cluster
from outlinevec_flows.versioning.fingerprints import fingerprint
from outlinevec_flows.versioning.imports import reach

if TYPE_CHECKING:
    from outlinevec.models.transformer.embedder import TransformerEmbedder

log = logging.getLogger(__name__)

_loading = threading.Lock()  # transformers changes torch's global state while it loads


def encode_on_cluster(model: Embedder, batches: Iterable[Batch]) -> Iterator[Vectors]:
    """The cluster is not asked unless there is something to encode."""
    waiting = iter(batches)
    if (first := next(waiting, None)) is None:
        return
    with cluster.connected() as client:
        threads = cluster.worker_threads(client)
        log.info("encoding on %d threads of the Dask cluster", threads)
        client.run(_require_code, code := encoder_fingerprint())
        [files] = client.scatter([_ModelFiles.of(model)], broadcast=True, hash=False)
        futures = (
            client.submit(encode_batch, files, batch, code, pure=False)
            for batch in chain([first], waiting)
        )
        yield from cluster.in_order(client, futures, threads)


def encode_batch(files: "_ModelFiles", batch: Batch, code: str) -> Vectors:
    """Runs on a worker, which may have joined late."""
    _require_code(code)
    return files.model().through_frozen(batch)


@cache
def encoder_fingerprint() -> str:
    return fingerprint(reach(["outlinevec.models.transformer.embedder"]))


def _require_code(code: str) -> None:
    if encoder_fingerprint() != code:
        raise OutlinevecError(
            "a Dask worker has another release of outlinevec or of the libraries that encode; "
            "install the same there"
        )


class _ModelFiles:
    """Each of a worker's threads opens its own model, which Dask drops together with the files."""

    def __init__(self, contents: dict[Path, bytes]) -> None:
        self._contents, self._opened = contents, threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return _ModelFiles, (self._contents,)

    @classmethod
    def of(cls, model: Embedder) -> "_ModelFiles":
        with TemporaryDirectory() as scratch:
            model.save(folder := Path(scratch, "model"))
            files = filter(Path.is_file, folder.rglob("*"))
            return cls({file.relative_to(folder): file.read_bytes() for file in files})

    def model(self) -> "TransformerEmbedder":
        if not hasattr(self._opened, "model"):
            with _loading, TemporaryDirectory() as scratch:
                for name, content in self._contents.items():
                    write_bytes(scratch / name, content)
                self._opened.model = load_folder(Path(scratch))
        model: TransformerEmbedder = self._opened.model
        return model
