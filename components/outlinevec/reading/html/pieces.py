"""Numbers a page's pieces of text, and makes a run of those in each of unstructured's elements."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from outlinevec.document import Style
from outlinevec.reading.html.runs import LINK_END, LINK_START, Place, Region, Run, Target
from outlinevec.reading.html.typography import Face
from outlinevec.reading.partitioner import Element

_NUMBER = "\ufdd2"
_UNPRINTED = re.compile(f"[{LINK_START}{LINK_END}{_NUMBER}\xad\u200b\u2060\ufeff]")
_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]")


class Piece(NamedTuple):
    """A text between two tags. A footnote mark has only a link, and an id only an anchor."""

    text: str
    place: Place
    face: Face = Face()
    link: Target | None = None
    anchor: str | None = None


def printed(text: str) -> str:
    return text if text.isascii() else _UNPRINTED.sub("", text)


def numbered(text: str, number: int) -> str:
    """A piece as unstructured is given it."""
    text = text if text.isprintable() else _NOT_IN_XML.sub(" ", text)
    return f"{_NUMBER}{number}{_NUMBER}{text}"


def gather(
    elements: Iterable[Element], pieces: Sequence[Piece], regions: Iterable[Region]
) -> tuple[list[Run], list[Region]]:
    """A run for each element that has text, and the regions counted in runs instead of pieces."""
    runs: list[Run] = []
    anchors: list[str] = []
    firsts, lasts = [], []
    for element in elements:
        parts = element.text.split(_NUMBER)
        texts = dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))
        anchors += [anchor for n in texts if (anchor := pieces[n].anchor) is not None]
        if written := [number for number, text in texts.items() if text.strip()]:
            runs.append(_run(texts, pieces, written, anchors))
            firsts.append(written[0])
            lasts.append(written[-1])
            anchors = []
        elif runs:
            _cite_from(runs[-1], [pieces[number] for number in texts])
    return runs, list(_in_runs(regions, firsts, lasts))


def _run(
    texts: dict[int, str], pieces: Sequence[Piece], written: Sequence[int], anchors: list[str]
) -> Run:
    lengths: dict[Face, int] = {}
    for number in written:
        face = pieces[number].face
        lengths[face] = lengths.get(face, 0) + len(texts[number].strip())
    place = pieces[written[0]].place
    if place.role == "body" and all(face.code for face in lengths):
        place = place._replace(role="code")
    if place.role == "code":  # whose line ends unstructured would keep only in a pre
        texts = {number: pieces[number].text for number in range(min(texts), max(texts) + 1)}
    marked: list[str] = []
    targets: list[Target] = []
    current = None
    for number, text in texts.items():
        source, _, _, link, anchor = pieces[number]
        if link is not current and anchor is None:
            marked.append(LINK_END * bool(current) + LINK_START * bool(link))
            targets += [Target(link.href, link.title)] if link else []
            current = link
        marked.append(text)
        if link:
            targets[-1].text += source
    marked.append(LINK_END * bool(current))
    linked = sum(len(" ".join(target.text.split())) for target in targets)
    text = " ".join("".join(texts.values()).split())
    return Run("".join(marked), text, place, targets, anchors, _style(*lengths.items()), linked)


def _style(*lengths: tuple[Face, int]) -> Style:
    total = bold = italic = 0
    for face, length in lengths:
        total, bold, italic = (
            total + length,
            bold + length * face.bold,
            italic + length * face.italic,
        )
    return Style(round(max(lengths, key=itemgetter(1))[0].size, 1), bold / total, italic / total)


def _cite_from(previous: Run, pieces: Iterable[Piece]) -> None:
    """Marks that stand alone cite the paragraph above them, or their row's last text."""
    for text, place, _, link, _ in pieces:
        here, there = place.cell, previous.place.cell
        same_row = here and there and (here.table_id, here.row) == (there.table_id, there.row)
        if link and not text and (same_row or previous.place == place):
            previous.marked += LINK_START + LINK_END
            previous.targets.append(link)


def _in_runs(regions: Iterable[Region], firsts: list[int], lasts: list[int]) -> Iterator[Region]:
    """One with a single run is of use only if its names say something."""
    for region in regions:
        start, end = bisect_left(firsts, region.start), bisect_left(lasts, region.end)
        if end - start > (0 if region.chrome or region.main or region.lead else 1):
            yield Region(start, end, *region[2:])
