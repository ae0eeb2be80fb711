"""Reads files in worker processes, so that a parser that hangs or crashes costs one document.

The workers are fresh interpreters, not multiprocessing's: those would run the caller's script
again, or fork a process that has threads.
"""

import base64
import json
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

from outlinevec.document import Annotation
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import MAX_SECONDS, OUT_OF_CPU
from outlinevec.structure import worker

_Job = tuple[Path | bytes, str, Future[worker.Outcome]]
_Assignment = tuple[SimpleQueue[_Job | None], Sequence[int]]  # jobs until None comes, and windows

_READER = "outlinevec.reading:read_document"
_IDLE_SECONDS = 60
_idle: list["_Worker"] = []  # one is kept, so that a loop over files does not start one for each
os.register_at_fork(after_in_child=_idle.clear)

_AHEAD = 8  # documents in flight for each worker, so that one slow file does not idle the rest


def annotate_files(
    files: Iterable[tuple[Path | bytes, str]],
    windows: Sequence[int],
    workers: int,
    *,
    seconds: float = MAX_SECONDS,
    reader: str = _READER,
) -> Iterator[Annotation | UnreadableDocument]:
    """One result for each (path, name), in order. Links are left unresolved.

    Bytes in the place of a path go through the pipe, and are written nowhere.

    A file that takes more than `seconds` of CPU, or stands still for as long, gives the reason
    "timeout", and one that brings its worker down gives "crashed". `reader` names the function
    that workers read bytes with.
    """
    team = [_hire(reader, seconds) for _ in range(max(workers, 1))]
    jobs: SimpleQueue[_Job | None] = SimpleQueue()
    for member in team:
        member.assignments.put((jobs, windows))
    pending: deque[Future[worker.Outcome]] = deque()
    try:
        for path, name in files:
            pending.append(Future())
            jobs.put((path if isinstance(path, bytes) else path.absolute(), name, pending[-1]))
            if len(pending) >= _AHEAD * len(team):
                yield _taken(pending)
        while pending:
            yield _taken(pending)
    finally:
        if not sys.is_finalizing():  # by then the threads are frozen, and the workers end with us
            for _ in team:
                jobs.put(None)
            if not pending and (reader, seconds) == (_READER, MAX_SECONDS) and not _idle:
                _idle.append(team.pop())
            for member in team:
                member.dismiss()
            for member in team:
                member.thread.join()


def _taken(pending: deque[Future[worker.Outcome]]) -> worker.Outcome:
    """It stays pending until it is there, since the wait may be interrupted."""
    pending[0].result()
    return pending.popleft().result()


def _hire(reader: str, seconds: float) -> "_Worker":
    if (reader, seconds) == (_READER, MAX_SECONDS):
        with suppress(IndexError):
            return _idle.pop()
    return _Worker(reader, seconds)


def _cpu_seconds(pid: int) -> float:
    """With those of the programs that it runs, such as pandoc, which have limits of their own."""
    used = 0.0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            used += sum(member.cpu_times()[:4])
    return used


class _Worker:
    """One worker process, started on first use and again after each failure."""

    def __init__(self, reader: str, seconds: float) -> None:
        self._reader = reader
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = False
        self._starting = threading.Lock()
        self.assignments: SimpleQueue[_Assignment | None] = SimpleQueue()
        # A daemon, because an executor's thread would hold up the exit until a hung file timed out.
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        """Linux ends the process if this thread ends first."""
        while assignment := self._next_assignment():
            jobs, windows = assignment
            while job := jobs.get():
                path, name, result = job
                try:
                    result.set_result(self._annotate(path, name, windows))
                except Exception as error:  # noqa: BLE001  (raised again where it is taken)
                    result.set_exception(error)
        self._reap()

    def _next_assignment(self) -> "_Assignment | None":
        try:
            return self.assignments.get(timeout=_IDLE_SECONDS)
        except Empty:
            self._reap()  # to give its memory back
            return self.assignments.get()

    def _annotate(self, path: Path | bytes, name: str, windows: Sequence[int]) -> worker.Outcome:
        with self._starting:
            if self._dismissed:
                return UnreadableDocument("crashed", "the run was stopped")
            if self._process is not None and self._process.poll() is not None:
                self._reap()  # it died while idle, through no fault of this file
            process = self._process = self._process or self._start()
        file = [base64.b64encode(path).decode()] if isinstance(path, bytes) else str(path)
        try:
            return worker.decode(self._ask(process, [file, name, list(windows)]))
        except TimeoutError:
            self._reap()
            return UnreadableDocument("timeout", f"its parser stood still for {self._seconds:g} s")
        except (EOFError, BrokenPipeError) as last_words:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self._reap()
            code = process.returncode
            if code == -signal.SIGPROF:
                return UnreadableDocument("timeout", f"{OUT_OF_CPU} ({self._seconds:g} s)")
            how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            detail = f"the parser stopped ({how}) {last_words}"
            return UnreadableDocument("crashed", detail.strip())

    def dismiss(self) -> None:
        """Kill the process, from any thread, and start no other."""
        with self._starting:
            self._dismissed = True
            if process := self._process:
                process.kill()
        self.assignments.put(None)

    def _reap(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(BrokenPipeError), process:  # closes the pipes and waits
                pass

    def _start(self) -> subprocess.Popen[bytes]:
        arguments = [self._reader, str(self._seconds), str(os.getpid())]
        # Loading an MLflow model puts the outlinevec that it was logged with first in sys.path.
        own = Path(__file__).parents[1]
        copies = {path for path in sys.path if Path(path, own.name).is_dir()}
        paths = [p for p in sys.path if p and (p not in copies or own.samefile(Path(p, own.name)))]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            process_group=0,  # Ctrl-C is for the parent, which then ends its workers
        )

    def _ask(self, process: subprocess.Popen[bytes], request: object) -> bytes:
        """Send a line and wait for one. EOFError carries the last line of standard error."""
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        deadline, used = time.monotonic() + self._seconds, 0.0
        answer, printed = bytearray(), b""
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            while not answer.endswith(b"\n"):
                if not selector.get_map():
                    lines = printed.decode(errors="replace").strip().splitlines()
                    raise EOFError(lines[-1] if lines else "")
                if time.monotonic() > deadline:
                    before, used = used, _cpu_seconds(process.pid)
                    if used == before:
                        raise TimeoutError
                    deadline = time.monotonic() + self._seconds
                for key, _ in selector.select(deadline - time.monotonic()):
                    data = os.read(key.fd, 1 << 16)
                    if not data:
                        selector.unregister(key.fileobj)
                    elif key.fileobj is process.stdout:
                        answer += data
                    else:
                        printed = (printed + data)[-300:]
        return bytes(answer)
