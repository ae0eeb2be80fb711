"""Headings found in bookmarked PDFs with the bookmarks hidden, against those bookmarks.

    python benchmarks/pdf_headings.py DATA_DIR [--list]

A heading finds a bookmark when their letters and digits are the same and it stands on the
bookmark's page, or on the next (a bookmark may point at the foot of the page before). Each
heading finds at most one. A heading of the annotation may be several sentences: they are joined.
"""

import argparse
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pypdfium2

from outlinevec.reading.pdf import read_pdf
from outlinevec.structure import annotate_document


class Heading(NamedTuple):
    text: str
    page: int
    level: int


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def reports(data_dir: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(data_dir / "documents.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".pdf") and (stream := archive.extractfile(member)):
                yield Path(member.name).name, stream.read()


def bookmarks(data: bytes) -> list[Heading]:
    return [
        Heading(mark.get_title(), mark.get_dest().get_index() + 1, mark.level + 1)
        for mark in pypdfium2.PdfDocument(data).get_toc()
    ]


def found_headings(data: bytes, name: str) -> list[Heading]:
    """The annotation's headings, each with the page and level of the block that it came from."""
    document = read_pdf(data, use_bookmarks=False)
    sentences = annotate_document(document, name).sentences
    texts = [letters(block.text) for block in document.blocks]
    headings: dict[int, Heading] = {}
    at = offset = 0
    for sentence in sentences:
        if sentence.role == "title":
            continue
        while (position := texts[at].find(letters(sentence.text), offset)) < 0:
            at, offset = at + 1, 0
        offset = position + len(letters(sentence.text))
        if sentence.role == "heading":
            block = document.blocks[at]
            headings[at] = Heading(block.text, block.page or 0, block.level)
    return list(headings.values())


def score(expected: list[Heading], found: list[Heading], listing: bool) -> Counter[str]:
    counts = Counter(bookmarks=len(expected), found=len(found))
    free = list(found)
    for bookmark in expected:
        for heading in free:
            if letters(heading.text) == letters(bookmark.text) and (
                heading.page - bookmark.page in (0, 1)
            ):
                free.remove(heading)
                counts.update(matched=1, levels=heading.level == bookmark.level)
                break
        else:
            if listing:
                print(f"  missed, page {bookmark.page}: {bookmark.text}")
    for heading in free if listing else ():
        print(f"  not bookmarked, page {heading.page}: {heading.text}")
    return counts


def row(name: str, counts: Counter[str]) -> str:
    matched = counts["matched"]
    return (
        f"{name}: {counts['bookmarks']} bookmarks, {counts['found']} headings, "
        f"recall {matched / counts['bookmarks']:.3f}, "
        f"precision {matched / max(1, counts['found']):.3f}, "
        f"same level {counts['levels'] / max(1, matched):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score PDF headings against hidden bookmarks.")
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--list", action="store_true", help="name each miss and extra heading")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for name, data in reports(arguments.data_dir):
        if expected := bookmarks(data):
            counts = score(expected, found_headings(data, name), arguments.list)
            print(row(name, counts))
            total += counts
    print(row("all", total))


if __name__ == "__main__":
    main()
