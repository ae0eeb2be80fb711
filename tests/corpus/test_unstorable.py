"""Text that no store takes, and parts of a file that no reader takes."""

import io
import json
import zipfile

import docx
from PIL import Image
from reportlab.lib.utils import ImageReader
from tests.reading.sheets import Sheet, prose

from outlinevec.corpus.build import build_corpus
from outlinevec.corpus.shards import read_corpus, read_summary
from outlinevec.reading.tesseract import lacking
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.structure.parse_cache import ParseCache

TEXT = "The crew copied the pilots' rota from the harbour office."


def built(home, files):
    store = RawStore(home / "raw")
    entries = [Entry(name, store.put(data), "s", name) for name, data in sorted(files.items())]
    for _ in ("read", "cached"):
        build_corpus(entries, store, ParseCache(home / "parsed", "v"), [-1], 1, home / "corpus")
    found = {one.entry.identity: one.annotation for one in read_corpus(home / "corpus")}
    return found, read_summary(home / "corpus")


def test_halves_of_surrogate_pairs_and_nuls_are_replaced(tmp_path):
    def post(fields):
        return f"---\n{fields}\n---\n\n{TEXT} It left C:\\u0000 behind.".encode()

    files = {
        "half.md": post(r'title: "Rota \ud83d"'),
        "whole.md": post(r'title: "Rota \ud83d\ude00"'),
        "nul.md": post(r'title: "Rota \0 theft"'),
        "address.md": post("title: Rota\n" r'url: "https://a.example/\udc00"'),
        "rule.yml": b'title: "Rota \\ud83d"\ndescription: "Cut \\udc00 off."\ndetection:\n  a: b\n',
        "raw.eml": b"From: a@x.example\nTo: b@x.example\nSubject: Rota \xff\n\n" + TEXT.encode(),
        "cell.ipynb": json.dumps(
            {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": f"{TEXT} \ud83d"}]}
        ).encode(),
    }
    found, summary = built(tmp_path, files)
    assert (found.keys(), summary.quarantine) == (files.keys(), [])
    titles = [found[name].title for name in ("half.md", "whole.md", "nul.md")]
    assert titles == ["Rota \ufffd", "Rota \U0001f600", "Rota \ufffd theft"]
    assert found["nul.md"].sentences[-1].text == "It left C:\\u0000 behind."


def test_the_parts_that_were_not_read_are_named(tmp_path):
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.page()
    sheet.canvas.drawImage(ImageReader(Image.new("L", (4, 4))), 0, 0, 612, 792)
    word = docx.Document()
    word.add_paragraph(TEXT)
    word.save(plain := io.BytesIO())
    with zipfile.ZipFile(drawn := io.BytesIO(plain.getvalue()), "a") as archive:
        archive.writestr("word/diagrams/data1.xml", "<dataModel/>")
    mail = (
        "From: a@x.example\nSubject: Rota\nContent-Type: multipart/mixed; boundary=b\n\n"
        f"--b\n\n{TEXT}\n--b\nContent-Disposition: attachment; filename=hosts.csv\n\na,b\n--b--\n"
    )
    files = {"a.pdf": sheet.data(), "a.docx": drawn.getvalue(), "a.eml": mail.encode()}
    assert built(tmp_path, {**files, "whole.docx": plain.getvalue()})[1].unread == {
        "a.pdf": f"pages {'that need OCR' if lacking() else 'in which OCR found no text'} (2)",
        "a.docx": "SmartArt diagrams",
        "a.eml": "attachments (hosts.csv)",
    }
