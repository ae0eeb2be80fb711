"""Takes a page's tables of contents out of its text, wherever on the page they stand."""

import re
from collections.abc import Sequence
from itertools import groupby

from outlinevec.document import TocEntry
from outlinevec.reading.contents import is_contents_caption, leader_entry
from outlinevec.reading.html.runs import Run

_LETTER = re.compile(r"[^\W\d_]")


def split_toc(
    runs: Sequence[Run], content: Sequence[Run]
) -> tuple[list[Run], tuple[TocEntry, ...]]:
    """The content without its tables of contents, and their entries, each once."""
    kept = set(content)
    places = {
        anchor: number for number, run in enumerate(runs) if run in kept for anchor in run.anchors
    }
    entries: dict[str, TocEntry] = {}
    lines = [(number, found) for number, found in enumerate(map(_entries, runs)) if found]
    for _, group in groupby(enumerate(lines), key=lambda line: line[1][0] - line[0]):
        numbers, listed = zip(*(line for _, line in group), strict=True)
        first, last = numbers[0], numbers[-1]
        found = [entry for line in listed for entry in line]
        announced = first > 0 and is_contents_caption(runs[first - 1].text)
        # Within the text, links that point back are cross-references.
        after = last if runs[first] in kept else -1
        reaching = [
            entry
            for entry in found
            if (places.get(entry.anchor, -1) > after if entry.anchor else runs[first] in kept)
        ]
        if not announced and (len(reaching) < 2 or len(reaching) * 2 <= len(found)):
            continue
        kept.difference_update(runs[first - announced : last + 1])
        top = min(entry.level for entry in found)
        for entry in found if announced else reaching:
            entries.setdefault(
                entry.anchor or entry.text,
                TocEntry(entry.text, entry.level - top + 1, entry.anchor, entry.page),
            )
    return [run for run in content if run in kept], tuple(entries.values())


def _entries(run: Run) -> list[TocEntry]:
    role, _, item, cell = run.place
    if role not in {"body", "list_item"} and not (cell and run.targets):
        return []
    if not run.linked:
        entry = leader_entry(run.text) if run.text[-1:].isdigit() else None
        return [entry] if entry else []
    for target in run.targets:
        if not target.href.startswith("#") or target.href == "#":
            return []
    linked_letters = sum(len(_LETTER.findall(target.text)) for target in run.targets)
    if not linked_letters or len(_LETTER.findall(run.text)) > linked_letters + 1:
        return []
    entries = []
    for target in run.targets:
        text = " ".join(target.text.split())
        if _LETTER.search(text):
            line = leader_entry(text) or TocEntry(text)
            level = item.depth if item else line.level
            entries.append(TocEntry(line.text, level, target.href[1:], line.page))
    return entries
