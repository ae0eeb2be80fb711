"""Bytes to text. chardet finds the encoding, from the bytes and from what they declare."""

import re
import unicodedata

import chardet

from outlinevec.errors import UnreadableDocument

# chardet knows many more, and takes a short Western text for some of those.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "cp850", "cp866", "cp874", "koi8-r", "koi8-u", "mac-roman"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
    *(f"cp{page}" for page in range(1250, 1259)),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 15)),
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949"),
)
_TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;]{0,20}[mK]|\x1a\Z")
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\v\f\r"})
_UNPRINTED = re.compile(rf"{_TERMINAL_CODES.pattern.decode()}|[{_CONTROL_BYTES.decode()}\ufeff]")


def encoding_of(data: bytes) -> str | None:
    """None if it is no text."""
    options = {"prefer_superset": True, "max_bytes": len(data) + 1}
    return chardet.detect(data, include_encodings=_IN_USE, **options)["encoding"]  # type: ignore[arg-type]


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
