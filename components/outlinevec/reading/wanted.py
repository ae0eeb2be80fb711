"""Tells the files that no reader wants, so that they are not copied into the raw store."""

import gzip
import json
import re
import zlib
from pathlib import PurePosixPath
from typing import IO

from outlinevec import limits
from outlinevec.decoding import decode_text
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import misp, records
from outlinevec.reading.detection import JSON_START, JSON_SUFFIXES, OUTLOOK
from outlinevec.reading.dumps import read_collection, unpacked
from outlinevec.reading.elements import elements_in
from outlinevec.reading.front_matter import find_front_matter
from outlinevec.reading.notebooks import is_notebook
from outlinevec.sources.archives import is_archive
from outlinevec.sources.found import SKIPPED, Pieces, Quarantined

_HEAD_BYTES = 1 << 14
_DOCUMENTS = re.compile(
    r"\.(?:[sx]?html?|mht(?:ml)?|mdx?|markdown|mdown|mkd|[qr]md|te?xt|pdf|docx|pptx|xlsx|odt|epub"
    r"|rtf|eml|msg|mbox|[ct]sv|yara?|(?:media)?wiki|wikitext|adoc|asciidoc|re?st|org|tex|textile)$"
)
_OTHERS = re.compile(
    r"\.env(?:\.|$)|\.(?:pem|key|crt|cer|der|p12|pfx|jks|kdbx|ppk|gpg|ovpn|keytab"
    r"|ini|conf|cfg|toml|properties|plist|tf|tfvars|tfstate|sql|db|sqlite3?|pcap(?:ng)?"
    r"|py|sh|ps1|bat|vbs|exe|dll|so|iso|png|jpe?g|gif|webp|svg|ico|bmp|tiff?|mp[34]|mov|woff2?)$"
)
_TO_CONVERT = (".doc", ".xls", ".ppt", ".ods", ".odp", ".7z", ".rar", ".xz", ".bz2", ".zst")
_PACKAGE = re.compile(rb"word/document|ppt/presentation|xl/workbook|mimetypeapplication/")

_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-")
_MARKUP = re.compile(r"(?i)<(?:!doctype html|html|body|p|div|h[1-6]|ac:[\w-]+)[\s>]")
_MAIL = re.compile(r"(?im)^(?:from|to|subject|date|received|message-id|mime-version): ")
_SIGMA = re.compile(r"(?m)^(?:logsource|detection|correlation) *:")
_YARA = re.compile(r"(?m)^(?:private |global )*rule \w+[^\n]*\s*\{")
_VARIABLE = re.compile(r"(?:export +)?[A-Z][A-Z\d_]*=.*")
_SETTING = re.compile(
    r"(?:export +)?[\w.-]+ *=.*|\[[^\[\]]+\]|(?:- )?[\w.-]+:(?: +\S+)?|[!-~]{16,}|(?=.*\d)[!-~]+"
    r"|.*[A-Za-z\d+/]{40}.*|machine \S+.*|(?:login|password) \S+|(?:FROM|RUN|ENV|ARG|COPY) .*"
)
_WORD = re.compile(r"\W?[^\W\d_]+(?:[-'’][^\W\d_]+)*[.,;:!?)\"”]{0,2}|\S*[^\0-\x7f]\S*")


def wanted_documents(stream: IO[bytes], path: str, column: str | None = None) -> Pieces | None:
    """As `read_collection`, but a file that no reader wants gives only the reason."""
    if is_archive(path):
        return None
    if not (refusal := by_name(path)):
        if pieces := read_collection(stream, path, column):
            return pieces
        refusal = _by_content(stream, path)
        stream.seek(0)
    return iter([refusal]) if refusal else None


def by_name(path: str) -> Quarantined | None:
    name = _name(path)
    if _OTHERS.search(name) and not _DOCUMENTS.search(name) and not is_archive(path):
        return Quarantined(path, SKIPPED, "its name is that of settings, a key, code or media")
    return None


def _by_content(stream: IO[bytes], path: str) -> Quarantined | None:
    """A file that is named as a document is left to its reader, which will name any damage."""
    name, source = _name(path), unpacked(stream)
    try:
        head = source.read(_HEAD_BYTES)
        if not head.strip(b"\0 \t\r\n") or b"%PDF-" in head[:1024] or head.startswith(b"{\\rtf"):
            return None
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and not _DOCUMENTS.search(name):
            whole = head + source.read(limits.MAX_FILE_BYTES)
            return None if _PACKAGE.search(whole) or OUTLOOK in whole else _binary(path)
        text = decode_text(head).strip()
        if JSON_START.match(text):
            whole = head + source.read(limits.MAX_FILE_BYTES)
            if len(whole) > limits.MAX_FILE_BYTES:
                return None
            try:
                return _of_json(decode_text(whole).strip(), path)
            except (ValueError, RecursionError) as error:
                if name.endswith(JSON_SUFFIXES):
                    return Quarantined(path, "damaged", f"it is not well-formed JSON ({error})")
    except UnreadableDocument:
        return None if _DOCUMENTS.search(name) else _binary(path)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        return Quarantined(path, "truncated", f"damaged gzip data ({error}); get a whole copy")
    kind = _kind_of_text(text, name)
    return Quarantined(path, SKIPPED, f"it holds {kind}") if kind else None


def _binary(path: str) -> Quarantined:
    if path.lower().endswith(_TO_CONVERT):
        return Quarantined(path, "unsupported", "save it as DOCX, PPTX or XLSX, or unpack it")
    return Quarantined(path, SKIPPED, "it is neither text nor a known document format")


def _of_json(text: str, path: str) -> Quarantined | None:
    """For JSON that is no dump. Raises ValueError if it is no JSON either."""
    value, end = json.JSONDecoder().raw_decode(text)
    if (rest := text[end:].lstrip()) and rest[0] not in "{[":
        raise ValueError("other text follows it")
    if misp.events_in(value) or is_notebook(value) or elements_in(text):
        return None
    detail = "JSON without a `text` field (`text_column` names another)"
    has_rows = rest or len(records.rows_in(value)) > 1
    return Quarantined(path, "unsupported" if has_rows else SKIPPED, detail)


def _kind_of_text(text: str, name: str) -> str | None:
    """What it holds, unless that is a document."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] not in "#;"]
    if lines and _KEY.match(lines[0]):
        return "a private key"
    if _DOCUMENTS.search(name):
        are_variables = name.endswith(".txt") and lines and all(map(_VARIABLE.fullmatch, lines))
        return "settings" if are_variables else None
    if text.startswith(("#!", "<?php")):
        return "a script"
    if _SIGMA.search(text) or _YARA.search(text):
        return None
    if name.endswith((".yml", ".yaml")):
        return "YAML that is no Sigma rule"
    if find_front_matter(text) or _MARKUP.search(text) or len(set(_MAIL.findall(text))) >= 3:
        return None
    if text.startswith("<"):
        return "XML that no reader knows"
    if 2 * sum(len(line) for line in lines if _SETTING.fullmatch(line)) > sum(map(len, lines)):
        return "settings, keys or data"
    if re.search(r"\.[a-z][a-z\d]{0,9}(?:\?.*)?$", name):  # an ending that no reader knows
        words = sum(len(word) for word in text.split() if _WORD.fullmatch(word))
        return None if words > max(20, len("".join(text.split())) * 0.6) else "no prose"
    return None


def _name(path: str) -> str:
    return PurePosixPath(path).name.lower().removesuffix(".gz")
