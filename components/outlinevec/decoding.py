"""Bytes to text. chardet finds the encoding, from the bytes and from what they declare."""

import re
import unicodedata
from contextlib import suppress

import chardet
from chardet.registry import lookup_encoding

from outlinevec.errors import UnreadableDocument

_UNICODE = (
    *("ascii", "utf-8", "utf-8-sig"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
)
# chardet knows many more, and takes a short Western text for some of those.
_LEGACY = (
    *("cp850", "cp866", "cp874", "koi8-r", "koi8-u", "mac-roman"),
    *(f"cp{page}" for page in range(1250, 1259)),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 15)),
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949"),
)
# As browsers read these labels.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "euc_kr": "cp949",
    "shift_jis_2004": "cp932",
}
_OWN_CHARSET = re.compile(rb"<meta\b[^<>]{0,200}charset|<\?xml[^<>]{0,80}encoding", re.I)
_TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;]{0,20}[mK]|\x1a\Z")
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\v\f\r"})
_UNPRINTED = re.compile(rf"{_TERMINAL_CODES.pattern.decode()}|[{_CONTROL_BYTES.decode()}\ufeff]")


def encoding_of(data: bytes, *charsets: str | None) -> str | None:
    """None if it is no text. Where `charsets` are stated for it, no other code page is tried."""
    known = filter(None, (lookup_encoding(label) for label in charsets if label))
    stated = [_SUPERSETS.get(name, name) for name in known]
    return chardet.detect(
        data,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
        include_encodings=(*_UNICODE, *(stated or _LEGACY)),
        no_match_encoding=stated[0] if stated else "cp1252",
    )["encoding"]


def decode_bytes(data: bytes, *charsets: str | None) -> str:
    """Character for character, for what is parsed as markup."""
    return data.decode(encoding_of(data, *charsets) or "utf-8", "replace")


def as_utf8(data: bytes, charset: str | None) -> bytes:
    """A reader sees only bytes, so a header's charset is applied before they are stored."""
    encoding = charset and lookup_encoding(charset) and encoding_of(data, charset)
    # Western is what servers claim by default.
    overruled = encoding == "cp1252" and _OWN_CHARSET.search(data, 0, 4096)
    if encoding and encoding not in ("utf-8-sig", "utf-16") and not overruled:
        with suppress(ValueError):  # a wrong claim is left to the reader's own evidence
            return data.decode(encoding).encode()
    return data


def decode_text(data: bytes) -> str:
    """With its line ends as "\\n", in NFC, and without control characters or colours."""
    if b"\x1b" in data or data.endswith(b"\x1a"):
        data = _TERMINAL_CODES.sub(b"", data)
    if (encoding := encoding_of(data)) is None:
        raise UnreadableDocument("binary", "the file is not text, nor a known document format")
    return tidy_text(data.decode(encoding, "replace"))


def tidy_text(text: str) -> str:
    """The same for text that is already decoded, such as a JSON string."""
    data = text.encode(errors="replace")  # JSON can spell half a surrogate pair
    text = data.decode()
    if "\ufeff" in text or len(data.translate(None, _CONTROL_BYTES)) < len(data):
        text = _UNPRINTED.sub("", text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
