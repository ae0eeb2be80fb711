"""The same report as DOCX and as PDF: are its sentences under the same nearest heading?

    python benchmarks/format_agreement.py DATA_DIR [--list]

Sentences of at least four words match when their letters and digits are the same. One that occurs
several times is paired in order of occurrence. Its nearest heading is the last one that governs it.
"""

import argparse
import tarfile
from collections import defaultdict
from pathlib import Path

from outlinevec.document import Annotation
from outlinevec.reading import read_document
from outlinevec.reading.pdf import read_pdf
from outlinevec.structure import annotate_document

FEWEST_WORDS = 4


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def nearest_headings(annotation: Annotation) -> dict[str, list[str]]:
    """For each sentence's text, the nearest heading of each of its occurrences."""
    nearest: dict[int, tuple[int, str]] = {}
    for edge in annotation.dependencies:
        if edge.governor is not None and edge.kind.startswith(("heading", "style")):
            heading = edge.governor, edge.text
            nearest[edge.target] = max(nearest.get(edge.target, heading), heading)
    found = defaultdict(list)
    for sentence in annotation.sentences:
        if sentence.role not in ("title", "heading") and len(sentence.text.split()) >= FEWEST_WORDS:
            found[letters(sentence.text)].append(letters(nearest.get(sentence.index, (0, ""))[1]))
    return found


def compare(name: str, word: Annotation, pdf: Annotation, listing: bool) -> None:
    ours, theirs = nearest_headings(word), nearest_headings(pdf)
    pairs = [
        (text, one, other)
        for text, headings in ours.items()
        for one, other in zip(headings, theirs.get(text, []), strict=False)
    ]
    agreeing = sum(one == other for _, one, other in pairs)
    in_word, in_pdf = (sum(map(len, found.values())) for found in (ours, theirs))
    print(
        f"{name}: {in_word} sentences in the DOCX, {in_pdf} in the PDF, {len(pairs)} match "
        f"({len(pairs) / in_word:.1%}), {agreeing / max(1, len(pairs)):.1%} under the same heading"
    )
    for text, one, other in pairs if listing else ():
        if one != other:
            print(f"  {text[:40]}: {one[:40]} in the DOCX, {other[:40]} in the PDF")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare reports read as DOCX and as PDF.")
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--list", action="store_true", help="name each disagreement")
    arguments = parser.parse_args()
    files: dict[str, bytes] = {}
    with tarfile.open(arguments.data_dir / "documents.tar.xz") as archive:
        for member in archive:
            if member.name.endswith((".pdf", ".docx")) and (stream := archive.extractfile(member)):
                files[Path(member.name).name] = stream.read()
    for name in sorted(files):
        twin = name.removesuffix(".docx") + ".pdf"
        if name.endswith(".docx") and twin in files:
            word = annotate_document(read_document(files[name], name), name)
            for label, use_bookmarks in (("", True), (", bookmarks hidden", False)):
                pdf = annotate_document(read_pdf(files[twin], use_bookmarks=use_bookmarks), twin)
                compare(Path(name).stem + label, word, pdf, arguments.list)


if __name__ == "__main__":
    main()
