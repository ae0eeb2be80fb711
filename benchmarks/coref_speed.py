"""Seconds to read and resolve the first ten pages of a PDF report, with the model loaded.

Usage: python benchmarks/coref_speed.py WORKSPACE REPORT.pdf
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pypdfium2

from outlinevec.coreference.resolver import open_resolver

PAGES, RUNS = 10, 3


def main(workspace: Path, report: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        whole, part = pypdfium2.PdfDocument(report), pypdfium2.PdfDocument.new()
        part.import_pages(whole, list(range(min(PAGES, len(whole)))))
        part.save(file := Path(scratch, report.name))
        for method in ("nearest", "default", "paper"):
            resolver, seconds = open_resolver(workspace, None, method, (), None), []
            for _ in range(RUNS):
                start = time.perf_counter()
                found = resolver.resolve(file).coreferences()
                seconds.append(time.perf_counter() - start)
            print(f"{method}: {median(seconds):.1f} s, {len(part)} pages, {len(found)} references")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
