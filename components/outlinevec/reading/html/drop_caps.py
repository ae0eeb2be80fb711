"""Joins a paragraph's large first letter to its word."""

import re

from outlinevec.reading.html.runs import Run
from outlinevec.reading.html.tree import Node, having, text_of

_DROP_CAPS = {name: f"*/@class[contains(., '{name}')]" for name in ("dropcap", "drop-cap")}
_WORDS = ("A", "I")
_CAPITAL = re.compile(r"""["“‘']?[^\W\d_]""")


def close_up_drop_caps(root: Node, html: str) -> None:
    """A floated first letter shows no gap, whatever space follows it in the source."""
    for node in having(root, html, _DROP_CAPS):
        if node.tail and _CAPITAL.fullmatch(letter := text_of(node)) and letter not in _WORDS:
            node.tail = node.tail.lstrip()


def join_drop_caps(runs: list[Run]) -> list[Run]:
    """A paragraph's large first letter may stand in a block of its own."""
    joined: list[Run] = []
    later: set[str] = set()
    for run in runs:
        if joined and len(joined[-1].text) <= 2 and _opens(joined[-1], run):
            letter, first = joined.pop().text, run.text.partition(" ")[0]
            if letter[-1] in _WORDS:  # "A" and "crew", or "A" and "ttackers"
                later = later or {word for one in runs for word in one.text.split()[1:]}
                letter += " " if first in later else ""
            run.marked, run.text = letter + run.marked, letter + run.text
        joined.append(run)
    return joined


def _opens(letter: Run, rest: Run) -> bool:
    if letter.place.role != "body" or rest.place != letter.place or letter.targets:
        return False
    is_large = (letter.style.size or 0) > 1.5 * (rest.style.size or 0)
    is_capital = _CAPITAL.fullmatch(letter.text) and letter.text.isupper()
    return bool(is_capital) and (rest.text[:1].islower() or is_large) and " " in rest.text
