import gzip
import io
import zipfile

import pytest

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.detection import binary_format, text_format

PAGE = b"<!DOCTYPE html><html><body><h1>Title</h1><div><p>Some text.</p></div></body></html>"


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "x" * 100)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (PAGE.decode(), "notes.md", "html"),
        (PAGE.decode(), "report.pdf", "html"),
        ("<!-- saved -->\n<HTML><p>x", "Some_article", "html"),
        ("<h1>Title</h1><p>Text.</p>", "page", "html"),
        ("# Title\n\nText.", "post.txt", "markdown"),
        ("# Title\n\nText.", "post.html", "markdown"),
        ("See [this](a.md).", "post.txt", "markdown"),
        ("---\ntitle: T\n---\nText.", "post", "markdown"),
        ('<p align="center">Logo</p>\n\n# Title', "README.md.gz", "markdown"),
        ("Text with a <b> tag, and 2 * 3 * 4.", "notes.txt", "text"),
        ("From: a@example.org\nTo: b@example.org\nSubject: S\n\nText.", "message", "mail"),
        ("From: Security\nTo: Staff\nSubject: Memo\n\nText.", "memo.txt", "text"),
    ],
)
def test_text_formats(text, name, expected):
    assert text_format(text, name) == expected


def test_binary_formats_whatever_the_name():
    assert binary_format(b"%PDF-1.7\n", "a.html") == "pdf"
    assert binary_format(zipped("word/document.xml"), "a.bin") == "docx"
    assert binary_format(zipped("ppt/presentation.xml"), "a.docx") == "pptx"
    assert binary_format(b"Every PDF begins with %PDF-1.", "a.txt") is None


def test_gzip_is_undone_whatever_the_name():
    assert read_document(gzip.compress(PAGE), "page") == read_document(PAGE, "page.html.gz")


@pytest.mark.parametrize(
    ("data", "name", "reason"),
    [
        (b"", "a.html", "empty"),
        (b" \r\n\t", "a.txt", "empty"),
        (b"<html><body><script>run()</script></body></html>", "a.html", "empty"),
        (b"---\ntitle: T\n---\n", "a.md", "empty"),
        (b"\x89PNG\r\n\x1a\n", "a.html", "binary"),
        (bytes(range(256)) * 4, "a.txt", "binary"),
        (gzip.compress(PAGE)[:-12], "a.html.gz", "truncated"),
        (zipped("word/document.xml")[:60], "a.docx", "truncated"),
        (PAGE[:-30], "a.html", "truncated"),
        (zipped("a.csv"), "a.zip", "unsupported"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "a.doc", "unsupported"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "a.docx", "encrypted"),
        (b"<div>" * 600 + b"Text.", "a.html", "too deep"),
        (b"<div>" * 100_000 + b"Text.", "a.html", "too deep"),
        (b">" * 5000 + b" Text.", "a.md", "too deep"),
        (b"Text.\f" * 3001, "a.txt", "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_their_reason(data, name, reason):
    with pytest.raises(UnreadableDocument) as refusal:
        read_document(data, name)
    assert refusal.value.reason == reason


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_is_limited_as_stored_and_as_unpacked(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UnreadableDocument, match="too large"):
        read_document(pack(b"a " * 1000), "a.txt")


def test_nesting_just_within_the_limit_is_read():
    document = read_document(b"<div>" * (limits.MAX_NESTING - 5) + b"Deep text.", "a.html")
    assert [block.text for block in document.blocks] == ["Deep text."]


def test_external_entities_are_not_resolved(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("classified")
    page = (
        f'<?xml version="1.0"?><!DOCTYPE html [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
        "<html><head><script src='a.js'/></head><body><p>Value: &x;</p></body></html>"
    )
    assert [b.text for b in read_document(page.encode(), "a.xhtml").blocks] == ["Value: &x;"]
