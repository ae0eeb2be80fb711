"""Progress, warnings and errors go to stderr, one line each. Results go to stdout.

On a terminal, a long loop's progress is a bar; elsewhere it is a line now and then.
"""

import logging
import os
import re
import sys
import time
from typing import TYPE_CHECKING

from outlinevec.progress import Progress

if TYPE_CHECKING:
    from rich.progress import Progress as RichProgress
    from rich.progress import TaskID

ERROR, WARNING = "error: ", "warning: "
LOGGERS = ("outlinevec", "outlinevec_flows")
# Control characters, line separators, overrides of text direction and undecodable file names.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LINES = 10


def one_line(text: str) -> str:
    """Spell out control characters, so that a user's text cannot act on the terminal."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._spoken: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        label = WARNING if record.levelno >= logging.WARNING else ""
        try:
            if not isinstance(record.msg, Progress):
                self.say(label + one_line(record.getMessage()))
            else:
                self.advance(one_line(record.msg.what), record.msg.done, record.msg.total)
        except OSError:  # a log on a full disk
            self.handleError(record)

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def advance(self, what: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._spoken.setdefault(what, now) >= _SECONDS_BETWEEN_LINES:
            self._spoken[what] = now
            self.say(str(Progress(what, done, total)))


class _Bars(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._progress: RichProgress | None = None
        self._bars: dict[str, TaskID] = {}

    def say(self, line: str) -> None:
        if self._progress is None:
            super().say(line)
        else:
            self._progress.console.out(line, highlight=False)

    def advance(self, what: str, done: int, total: int) -> None:
        from rich import progress
        from rich.console import Console

        if self._progress is None:
            self._progress = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=2,
            )
            self._progress.start()
        if what not in self._bars:
            self._bars[what] = self._progress.add_task(what, total=total)
        self._progress.update(self._bars[what], completed=done, total=total)
        if done >= total:
            self._progress.remove_task(self._bars.pop(what))
        if not self._bars:
            self.flush()

    def flush(self) -> None:
        """Take down the bars of loops that were cut short."""
        if self._progress is not None:
            self._progress.stop()
            self._progress, self._bars = None, {}


def show_progress() -> None:
    handler = _Bars() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else Lines()
    for name in LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


def end_progress() -> None:
    for handler in logging.getLogger("outlinevec").handlers:
        handler.flush()
