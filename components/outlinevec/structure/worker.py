"""The process in which documents are read: a JSON line in, a JSON line out."""

import base64
import ctypes
import gc
import json
import os
import pkgutil
import re
import signal
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from outlinevec.document import Annotation, Dependency, Document, Sentence
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import MAX_FILE_BYTES, MEGABYTE
from outlinevec.structure import annotate_document

Outcome = Annotation | UnreadableDocument
Reader = Callable[[bytes, str], Document]

_PR_SET_PDEATHSIG = 1
_UNSTORABLE = re.compile(
    r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..|\\u0000"
)  # as JSON has them


def encode(outcome: Outcome) -> bytes:
    """One line. A governor within the document travels as its index, without its text."""
    if isinstance(outcome, UnreadableDocument):
        return _line([outcome.reason, outcome.detail])
    sentences = [(sentence.text, sentence.role) for sentence in outcome.sentences]
    edges = [
        (edge.target, edge.kind, edge.text if edge.governor is None else edge.governor, edge.href)
        for edge in outcome.dependencies
    ]
    about = outcome.title, outcome.url, outcome.aliases, outcome.marking, outcome.unread
    return _line([*about, outcome.date, sentences, edges])


def _line(fields: list[object]) -> bytes:
    """NULs and halves of surrogate pairs are replaced, since no store takes them."""
    return _UNSTORABLE.sub(lambda m: m[1] or r"\ufffd", json.dumps(fields)).encode() + b"\n"


def decode(line: bytes) -> Outcome:
    fields = json.loads(line)
    if len(fields) == 2:
        return UnreadableDocument(*fields)
    title, url, aliases, marking, unread, date, rows, edges = fields
    sentences = tuple(Sentence(index, text, role) for index, (text, role) in enumerate(rows))
    dependencies = tuple(
        Dependency(target, kind, sentences[governor].text, governor)
        if isinstance(governor, int)
        else Dependency(target, kind, governor, None, href)
        for target, kind, governor, href in edges
    )
    about = url, tuple(aliases), marking, tuple(unread), date
    return Annotation(title, sentences, dependencies, *about)


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableDocument("unreadable", "not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            size, limit = status.st_size / MEGABYTE, MAX_FILE_BYTES // MEGABYTE
            raise UnreadableDocument("too large", f"{size:.0f} MB, and the limit is {limit} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableDocument("unreadable", error.strerror or str(error)) from error


def annotate_bytes(read: Reader, data: bytes, name: str, windows: Sequence[int]) -> Annotation:
    """For a process that does nothing else: its collector goes through each object only once."""
    gc.disable()
    try:
        annotation = annotate_document(read(data, name), name, windows)
        gc.collect()
        gc.freeze()  # what is left is in no dead cycle, and is still freed when it is let go
        return annotation
    finally:
        gc.enable()


def _annotate(read: Reader, file: str | list[str], name: str, windows: Sequence[int]) -> Outcome:
    """`file` is a path, or a list that holds the bytes in base64."""
    try:
        data = read_bytes(Path(file)) if isinstance(file, str) else base64.b64decode(file[0])
        return annotate_bytes(read, data, name, windows)
    except UnreadableDocument as error:
        return error
    except Exception as error:  # noqa: BLE001  (reported as this document's reason)
        return UnreadableDocument("crashed", f"{type(error).__name__}: {error}"[:300])


def serve(reader: str, seconds: float, parent: int) -> None:
    """Answer requests until standard input closes."""
    # Native code that hangs runs no Python handler or thread, so only the kernel can end it: on
    # Linux when the parent dies, and anywhere when a document has had its seconds of CPU.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a parser prints must not pass for an answer
    read: Reader = pkgutil.resolve_name(reader)
    for request in sys.stdin.buffer:
        file, name, windows = json.loads(request)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = encode(_annotate(read, file, name, windows))
        signal.setitimer(signal.ITIMER_PROF, 0)
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
