"""Progress, warnings and errors go to stderr, one line each. Results go to stdout."""

import logging
import re
import sys

ERROR = "error: "
# Control characters, line separators, overrides of text direction and undecodable file names.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    """Spell out control characters, so that a user's text cannot act on the terminal."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        return label + one_line(record.getMessage())


def show_progress() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    for name in ("outlinevec", "outlinevec_flows"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
