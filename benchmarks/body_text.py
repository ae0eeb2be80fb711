"""Body-text F1 on real articles, with trafilatura beside it.

    python benchmarks/body_text.py DATA_DIR [--worst N]

The score is the article-extraction-benchmark's: precision and recall of 4-word shingles per page,
each averaged over pages, then F1. The pages alternate, by name, between a development half, on
which the rules are worked out, and a held-out half.
"""

import argparse
import gzip
import json
import re
import tarfile
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import trafilatura

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.structure import annotate_document

BODY_ROLES = {"body", "list_item", "table", "code", "heading"}


class Score(NamedTuple):
    """Precision is undefined for a page from which nothing was extracted."""

    precision: float | None
    recall: float


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[i : i + 4]) for i in range(max(len(words) - 3, bool(words))))


def score_page(truth: str, extracted: str) -> Score:
    wanted, found = shingles(truth), shingles(extracted)
    shared = (wanted & found).total()
    return Score(shared / found.total() if found else None, shared / max(wanted.total(), 1))


def summary(scores: Sequence[Score]) -> str:
    precision = fmean(score.precision for score in scores if score.precision is not None)
    recall = fmean(score.recall for score in scores)
    f1 = 2 * precision * recall / (precision + recall)
    return f"F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}"


def with_outlinevec(page: Path) -> str:
    """The sentences in body roles. The page's headline has the role `title`, so it is left out."""
    try:
        annotation = annotate_document(read_document(page.read_bytes(), page.name), page.name)
    except UnreadableDocument as error:
        print(f"{page.name}: {error}")
        return ""
    return "\n".join(
        sentence.text
        for sentence in annotation.sentences
        if sentence.role in BODY_ROLES
        and not (sentence.role == "heading" and sentence.text == annotation.title)
    )


def with_trafilatura(page: Path) -> str:
    return trafilatura.extract(gzip.decompress(page.read_bytes()), include_comments=False) or ""


def measure(folder: Path, worst: int) -> None:
    truth = json.loads((folder / "ground-truth.json").read_text(encoding="utf-8"))
    names = sorted(truth)
    tools: dict[str, Callable[[Path], str]] = {
        "outlinevec": with_outlinevec,
        f"trafilatura {trafilatura.__version__}": with_trafilatura,
    }
    for tool, extract in tools.items():
        scores = [
            score_page(truth[name]["articleBody"], extract(folder / f"{name}.html.gz"))
            for name in names
        ]
        for part, chosen in (
            ("all", scores),
            ("development", scores[::2]),
            ("held out", scores[1::2]),
        ):
            print(f"{tool:18} {part:12} {len(chosen)} pages  {summary(chosen)}")
        development = zip(names[::2], scores[::2], strict=True)
        ranked = sorted(development, key=lambda pair: (pair[1].precision or 0) + pair[1].recall)
        for name, score in ranked[:worst]:
            print(f"  {name[:12]}  precision {score.precision or 0:.2f}  recall {score.recall:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Body-text F1 on real articles.")
    parser.add_argument("data_dir", type=Path, help="holds documents.tar.xz, or documents/")
    parser.add_argument("--worst", type=int, default=0, help="list the N worst development pages")
    arguments = parser.parse_args()
    if (arguments.data_dir / "documents/articles").is_dir():
        measure(arguments.data_dir / "documents/articles", arguments.worst)
        return
    packed = arguments.data_dir / "documents.tar.xz"
    if not packed.is_file():
        parser.error(f"{packed} does not exist")
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(packed) as archive:
        archive.extractall(scratch, filter="data")
        measure(Path(scratch, "documents/articles"), arguments.worst)


if __name__ == "__main__":
    main()
