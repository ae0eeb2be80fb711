"""Tells a file's format from its content. The name only settles what the content leaves open."""

import gzip
import io
import json
import re
import zipfile
import zlib
from pathlib import PurePosixPath

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.dialogues import turns_of

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
OUTLOOK = "__properties_version1.0".encode("utf-16-le")
_NOT_DOCUMENTS = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"\x7fELF": "a program",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
}
_MARKDOWN_SUFFIXES = {".md", ".markdown", ".mdx", ".mdown", ".mkd"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml", ".shtml"}
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".ipynb")
_DATA_SUFFIXES = {".toml", ".ini", ".sql", ".plist", ".ioc"}
_BY_SUFFIX = {
    **dict.fromkeys(_MARKDOWN_SUFFIXES, "markdown"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".yml", ".yaml", ".sigma"), "yaml"),
    **dict.fromkeys((".yar", ".yara"), "yara"),
    **dict.fromkeys((".wiki", ".mediawiki", ".wikitext"), "mediawiki"),
    **dict.fromkeys((".adoc", ".asciidoc"), "asciidoc"),
    **dict.fromkeys((".rst", ".rest"), "rst"),
    ".org": "org",
    ".tex": "latex",
    ".textile": "textile",
}
# For a file whose name says nothing. Each format must show all of its signs.
_BY_CONTENT = {
    name: [re.compile(sign, re.M) for sign in signs]
    for name, signs in {
        "yaml": (r"\A(?:#.*\n|---\n)*\w+: ", r"^title: ", r"^detection:", r"^logsource:"),
        "yara": (r"\A(?:import \"|include \"|rule \w|/[/*])", r"^rule \w+.*\s*\{", r"condition:"),
        "mediawiki": (r"^==+[^=\n]+==+ *$", r"\[\[\w|'''\w"),
        "asciidoc": (r"\A= \w.*[^=\n]$", r"^==+ \w.*[^=\n]$"),
        "rst": (r"^\.\. (?:[\w-]+::|_[\w -]+:)", r"^([=~-])\1{3,}$"),
    }.items()
}
_PACKAGES = {b"application/epub+zip": "epub", b"application/vnd.oasis.opendocument.text": "odt"}
JSON_START = re.compile(r"[{\[](?!\d+\])")  # [1] is a citation
_PROLOGUE = re.compile(r"(?:\s+|<\?[^>]*>|<!--.*?-->)*+", re.S)
_PAGE_START = re.compile(r"<(?:!doctype\s+html|html|head|body)\b", re.I)
_HTML_TAG = re.compile(
    r"</?(?:p|div|h[1-6]|ul|ol|li|table|tr|td|br|title|meta|body|article|section|main|pre|span|a)"
    r"(?:\s[^<>]{0,500})?/?>",
    re.I,
)
_MAIL_HEADERS = re.compile(r"(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++)")
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n[\w\"-]+ *[:=]")
_MARKDOWN_SIGNS = re.compile(
    r"^#{1,6} +\S.*\n(?:[ \t]*\n|[^#\n])|^ {0,3}```|\[[^\[\]\n]{0,200}\]\([^\s()]"
    r"|(?<![*\w])\*\*[^\s*][^*\n]{0,200}\*\*(?!\*)|^\[\^\w+\]:"
    r"|^\|? *:?-{3,}:? *\| *:?-{3}|^\[[^\[\]\n\d]{1,80}\]: +\S+$",
    re.M,
)


def decompress(data: bytes) -> bytes:
    """Undo gzip, and refuse what is empty or past the size limit."""
    _check_size(data)
    for _ in range(2):  # servers sometimes compress a .gz file again
        if data.startswith(b"\x1f\x8b"):
            try:
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_FILE_BYTES + 1)
            except (EOFError, OSError, zlib.error) as error:
                raise UnreadableDocument("truncated", f"damaged gzip data ({error})") from error
            _check_size(data)
    return data


def _check_size(data: bytes) -> None:
    if not data:
        raise UnreadableDocument("empty", "the file has no bytes")
    if len(data) > limits.MAX_FILE_BYTES:
        megabytes = limits.MAX_FILE_BYTES // limits.MEGABYTE
        raise UnreadableDocument("too large", f"more than {megabytes} MB; split the document")


def binary_format(data: bytes, name: str) -> str | None:
    """The format of a file that is not text, or None where it may be text."""
    # A PDF may have junk before its header; a text may quote one, but has no cross-references.
    if data.lstrip()[:5] == b"%PDF-" or (b"%PDF-" in data[:1024] and b"startxref" in data[-1024:]):
        return "pdf"
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _package_format(data)
    if data.startswith(_OLE):
        if OUTLOOK in data:
            return "outlook"
        if "EncryptedPackage".encode("utf-16-le") in data or _suffix(name) in {
            ".docx",
            ".pptx",
            ".xlsx",
        }:
            raise UnreadableDocument(
                "encrypted", "an Office file in a locked container; save it without a password"
            )
        raise UnreadableDocument(
            "unsupported", "a legacy Office file; save it as DOCX, PPTX or XLSX"
        )
    if data.startswith(b"{\\rtf"):
        return "rtf"
    for signature, kind in _NOT_DOCUMENTS.items():
        if data.startswith(signature):
            raise UnreadableDocument("binary", f"{kind}, not a document")
    return None


def _package_format(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            folders = {member.partition("/")[0] for member in package.namelist()}
            kind = package.open("mimetype").read(100).strip() if "mimetype" in folders else b""
    except (zipfile.BadZipFile, ValueError, RuntimeError, KeyError, zlib.error) as error:
        raise UnreadableDocument("truncated", f"a damaged zip container ({error})") from error
    if "word" in folders:
        return "docx"
    if "ppt" in folders:
        return "pptx"
    if "xl" in folders:
        return "xlsx"
    if kind in _PACKAGES:
        return _PACKAGES[kind]
    if b"opendocument" in kind:
        raise UnreadableDocument("unsupported", "an OpenDocument file; save it as XLSX or PPTX")
    raise UnreadableDocument("unsupported", "a zip file that is no document; name it as a .zip")


def text_format(text: str, name: str) -> str:
    """Structured data that no reader knows is refused here or by its reader."""
    suffix = _suffix(name)
    prologue = _PROLOGUE.match(text)
    start = prologue.end() if prologue else 0
    head = text[start : start + 65536]
    if suffix not in _MARKDOWN_SUFFIXES and head.startswith("<") and is_confluence(text):
        return "confluence"
    if _PAGE_START.match(text, start):
        return "html"
    if suffix in _HTML_SUFFIXES and _FRONT_MATTER.match(head):
        return "template"
    if turns_of(text[start:].partition("\n")[0]):
        return "dialogue"
    if JSON_START.match(head) and (suffix in JSON_SUFFIXES or _is_json(text)):
        return "json"
    if suffix in JSON_SUFFIXES and head.startswith(("//", "/*", "#", "```")):
        raise UnreadableDocument(
            "damaged", "JSON cannot have the comment or code fence that opens it; take that out"
        )
    if _is_mail(head, suffix):
        return "mail"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if head.startswith(("<rss", "<feed", "<urlset", "<sitemapindex", "<svg")):
        raise UnreadableDocument("unsupported", "a feed, sitemap or drawing, not a document")
    if suffix in _HTML_SUFFIXES and re.search(r"<[a-zA-Z][^<>]*>|&#?\w+;", head):
        return "html"
    is_xml = head.startswith("<") and (suffix == ".xml" or "<?xml" in text[:start])
    if suffix in _DATA_SUFFIXES or (is_xml and not _HTML_TAG.match(head)):
        raise UnreadableDocument(
            "unsupported",
            f"{'XML' if is_xml else suffix[1:].upper()} that no reader knows; export its prose as "
            "HTML, Markdown, or JSON Lines with a `text` field",
        )
    markup = markup_of(head)
    by_content = (name for name, signs in _BY_CONTENT.items() if all(s.search(head) for s in signs))
    return markup if markup == "html" or "\n```" in head else next(by_content, markup)


def markup_of(text: str) -> str:
    """HTML, Markdown or plain text."""
    head = text[:65536].lstrip()
    signs = len(_MARKDOWN_SIGNS.findall(head))
    tags = len(_HTML_TAG.findall(head))
    if tags > signs * 4 and (head.startswith("<") or tags > max(3, head.count("\n") / 2)):
        return "html"
    # A page break is plain text's own, and a long text may hold a stray sign or two.
    if _FRONT_MATTER.match(head) or (signs > len(head) // 20000 and "\f" not in head):
        return "markdown"
    return "text"


def is_confluence(text: str) -> bool:
    return "<ac:" in text and re.search(r"<ac:[\w-]+[\s>]", text) is not None


def _is_json(text: str) -> bool:
    """Or JSON Lines."""
    try:
        text = text.lstrip()
        return text[json.JSONDecoder().raw_decode(text)[1] :].lstrip()[:1] in ("", "{", "[")
    except (ValueError, RecursionError):
        return False


def _is_mail(head: str, suffix: str) -> bool:
    headers = _MAIL_HEADERS.match(head)
    if not headers:
        return False
    names = {line.partition(":")[0].lower() for line in headers[1].splitlines()}
    known = names & {"from", "to", "subject", "date", "received", "message-id", "mime-version"}
    if suffix in {".eml", ".mht", ".mhtml"}:
        return bool(known) or "content-type" in names
    return len(known) >= 3 and ("@" in headers[1] or "mime-version" in known)


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix
