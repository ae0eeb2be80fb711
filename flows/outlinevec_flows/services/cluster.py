"""Reaches a Dask cluster, and annotates on it. Bytes go out and come back: no disk is shared."""

import logging
import os
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import KilledWorker
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect_dask.client import PrefectDaskClient

from outlinevec.errors import OutlinevecError, message_of
from outlinevec.limits import MEGABYTE
from outlinevec.structure.isolation import annotate_files
from outlinevec.structure.worker import Outcome, decode, encode
from outlinevec_flows.config.team import DASK
from outlinevec_flows.versioning.fingerprints import reader_fingerprint

log = logging.getLogger(__name__)

# Each batch starts a parser process, so a batch is large.
_BATCH_DOCUMENTS, _BATCH_BYTES = 200, 32 * MEGABYTE
_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 30

Batch = list[tuple[bytes, str]]


def annotate_on_cluster(
    files: Sequence[tuple[Path, str]], windows: Sequence[int]
) -> Iterator[Outcome]:
    """What `annotate_files` gives, in the same order."""
    with connected() as client:
        threads = worker_threads(client)
        log.info("reading on %d threads of the Dask cluster", threads)
        require_same_code(client)
        # A task run needs a Prefect server that the workers can reach too.
        recorded = _has_prefect() and all(client.run(_has_prefect).values())
        job = _recorded_batch if recorded else annotate_batch
        code, size = reader_fingerprint(), min(_BATCH_DOCUMENTS, -(-len(files) // threads))
        futures = (
            client.submit(job, batch, list(windows), code, pure=False)
            for batch in _batches(files, size)
        )
        for outcomes in in_order(client, futures, threads):
            yield from map(decode, outcomes)


def annotate_batch(batch: Batch, windows: list[int], code: str) -> list[bytes]:
    """Runs on a worker, which may have joined late, under the same limits as a local run."""
    if reader_fingerprint() != code:
        raise OutlinevecError(
            "a Dask worker has another release of outlinevec or its parsers; install the same there"
        )
    with tempfile.TemporaryDirectory() as scratch:
        files = [(Path(scratch, str(n)), name) for n, (_, name) in enumerate(batch)]
        for (path, _), (content, _) in zip(files, batch, strict=True):
            path.write_bytes(content)
        return [encode(outcome) for outcome in annotate_files(files, windows, 1)]


@task(name="annotate-batch", cache_policy=NO_CACHE, persist_result=False)
def _recorded_batch(batch: Batch, windows: list[int], code: str) -> list[bytes]:
    return annotate_batch(batch, windows, code)


class _Client(PrefectDaskClient):
    def start(self, **options: Any) -> None:
        """Dask's own time-out does not cover a peer that accepts and then says nothing."""
        limit = _SECONDS_TO_CONNECT + 2
        super().start(callback_timeout=limit, **options)  # type: ignore[no-untyped-call]

    def __del__(self) -> None:
        """Dask's own holds up the exit, and prints a traceback, after a failed connection."""


@contextmanager
def connected() -> Iterator[Any]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    address = os.environ[DASK]
    remedy = f"check {DASK} and the scheduler"
    try:
        client: Any = _Client(  # type: ignore[no-untyped-call]
            address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
        )
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        # Which of several timers fires first is a race, and one of them gives no message.
        late = isinstance(error, TimeoutError) or isinstance(error.__cause__, TimeoutError)
        cause = f"timed out after {_SECONDS_TO_CONNECT} s" if late else message_of(error)
        raise OutlinevecError(f"Dask at {address} cannot be reached ({cause}); {remedy}") from error
    try:
        yield client
    except (KilledWorker, ImportError) as error:
        raise OutlinevecError(
            f"the Dask workers at {address} cannot do their work ({message_of(error)}); check "
            "that they have outlinevec installed, and enough memory"
        ) from error
    except Exception as error:
        if isinstance(error, CancelledError) or client.status != "running":
            raise OutlinevecError(f"Dask at {address} has gone away; {remedy}") from error
        raise
    finally:
        client.close()


def worker_threads(client: Any, patience: float | None = None) -> int:
    try:
        client.wait_for_workers(1, timeout=patience or _SECONDS_FOR_A_WORKER)
    except TimeoutError as error:
        raise OutlinevecError(
            f"Dask at {os.environ[DASK]} has no workers; start some with `dask worker`"
        ) from error
    return max(1, sum(client.nthreads().values()))


def require_same_code(client: Any) -> None:
    client.run(annotate_batch, [], [], reader_fingerprint())


def _has_prefect() -> bool:
    return bool(os.environ.get("PREFECT_API_URL"))


def _batches(files: Sequence[tuple[Path, str]], documents: int) -> Iterator[Batch]:
    batch: Batch = []
    for path, name in files:
        batch.append((path.read_bytes(), name))
        if len(batch) == documents or sum(len(content) for content, _ in batch) >= _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def in_order(client: Any, futures: Iterable[Any], threads: int) -> Iterator[Any]:
    """Their results. No more are submitted than keep the threads busy."""
    pending = deque[Any]()
    for future in futures:
        pending.append(future)
        if len(pending) > 2 * threads:
            yield _result(client, pending.popleft())
    while pending:
        yield _result(client, pending.popleft())


def _result(client: Any, future: Any) -> Any:
    """Dask gives a lost worker's batch to another, and would wait for ever if none were left."""
    while True:
        try:
            return future.result(timeout=2)
        except TimeoutError:
            if future.done() and future.status != "finished":
                raise
            worker_threads(client)
