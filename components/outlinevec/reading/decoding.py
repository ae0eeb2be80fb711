"""Bytes to text, whatever the encoding, and whatever the file claims that it is."""

import codecs
import re
import unicodedata

from outlinevec.errors import UnreadableDocument

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DECLARATION = re.compile(
    rb"""<(?:meta\b[^<>]{0,200}?charset|\?xml[^<>]{0,80}?encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.I
)
# A file that names one of these nearly always holds its superset, as browsers assume.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_LEGACY = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8_r", "cp866", "iso8859_2", "mac_roman", "cp850"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)
_LATIN = ("cp1252", "cp1250", "cp1254", "iso8859_2", "cp1257", "mac_roman", "cp850")
# The letters that one language adds to ASCII. Text read in the wrong code page mixes several.
_ALPHABETS = (
    *("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúüºª", "áâãàçéêíóôõúºª", "àèéìíòóùú", "åäöæøé"),
    *("áðéíóúýþæö", "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű"),
    *("ăâîşţ", "čćđšž", "çğıi̇öşüâîû", "ąčęėįšųūž", "āčēģīķļņšūž", "äöõüšž"),
)
_WORD_WITH_HIGH_BYTE = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,40}")
_MISREAD = re.compile(
    r"[a-z][A-ZÀ-ÖØ-ÞĄČĆĘĚŁŃŘŚŠŹŻŽŒ]|[^\W\d][^\w\x00-\x7f’‘–—…\xa0\xad´·][^\W\d]"
    r"|[\x80-\x9f�ƒˆ˜¤¦¨¯¸˘˛ˇ˙˝\u2500-\u259f]|[^\W\d][¹³¼½¾±]|[¹³¼½¾][^\W\d]"
)
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\v\f\r"})
_CONTROLS = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f]")


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Decode a text file, with its line ends as "\\n" and without control characters.

    Evidence outranks claims: a byte order mark, then valid UTF-8, then the encoding that the file
    (or the caller, in `declared`) names, then a guess. Raises UnreadableDocument if it is no text.
    """
    wide = wide_encoding(data)
    if wide:
        data = data.decode(wide, "replace").encode()
    data = data.rstrip(b"\x00\x1a")
    controls = len(data) - len(data.translate(None, _CONTROL_BYTES))
    declared = declared or declared_encoding(data)
    if controls and declared and declared.lower().startswith("iso-2022") and data.isascii():
        return decode_text(data.decode(_codec(declared) or "ascii", "replace").encode(), "utf-8")
    if controls - data.count(b"\x1b[") > max(2, len(data) // 50):
        raise UnreadableDocument("binary", "the file is not text, nor a known document format")
    text = _decode(data, declared).replace("\ufeff", "")
    if controls:
        text = _CONTROLS.sub("", text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:4096].rstrip(b"\x00")
    if b"\x00" not in sample:
        return None
    # Without a mark, wide text shows by where its spaces and other ASCII characters put zeros.
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = data[:4096].decode(encoding, "replace").rstrip("\x00")
        plain = sum(" " <= character <= "~" or character in "\r\n" for character in text)
        odd = sum(not (character.isprintable() or character.isspace()) for character in text)
        if plain > len(text) / 12 and odd <= len(text) / 50:
            return encoding
    return None


def declared_encoding(data: bytes) -> str | None:
    match = _DECLARATION.search(data, 0, 4096)
    return match[1].decode() if match else None


def _codec(label: str) -> str | None:
    try:
        name = codecs.lookup(label.lower().removeprefix("x-")).name
        b"a".decode(name, "replace")  # refuses codecs that are not for text, such as "zlib"
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name)


def _decode(data: bytes, declared: str | None) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        mixed = data.decode(errors="surrogateescape")
    strays = len(data) - len(mixed.encode(errors="ignore"))
    well_formed = len(mixed) - len(mixed.encode("ascii", "ignore")) - strays
    if well_formed >= strays * 2 or data.startswith(codecs.BOM_UTF8):
        # UTF-8 with a few bytes pasted in from a legacy file.
        return re.sub(
            "[\udc80-\udcff]+",
            lambda stray: stray[0].encode(errors="surrogateescape").decode("cp1252", "replace"),
            mixed,
        )
    codec = _codec(declared) if declared else None
    # Western is what templates and servers claim by default, so that claim is checked.
    if codec and codec != "cp1252" and not codec.startswith("utf"):
        text = data.decode(codec, "replace")
        if text.count("\ufffd") <= strays // 20:
            return text
    return data.decode(_guess(data), "replace")


def _guess(data: bytes) -> str:
    lines = [line for line in re.split(rb"[<>\r\n]", data) if not line.isascii()]
    sample = b"\n".join(lines[:500])[:100_000]
    words = _WORD_WITH_HIGH_BYTE.findall(sample)
    if sum(bool(re.search(rb"[\x80-\xff]{3}", word)) for word in words) * 4 < len(words):
        # Statistical detectors are unreliable on Latin script, where few bytes differ.
        accented, sparse = b" ".join(words), len(words) * 6 < len(sample.split())
        return min(_LATIN, key=lambda name: _oddness(accented, name, sparse))
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=list(_LEGACY)).best()
    return best.encoding if best else "cp1252"


def _oddness(words: bytes, encoding: str, sparse: bool) -> float:
    text = words.decode(encoding, "replace")
    letters = [letter for letter in text.lower() if letter.isalpha() and not letter.isascii()]
    strangers = min(sum(letter not in alphabet for letter in letters) for alphabet in _ALPHABETS)
    misread = sum(not match.isascii() for match in _MISREAD.findall(text))
    if encoding == "cp1252":
        # The commonest by far. Where accents are sparse, they are names from many languages.
        return misread * 2 + (0 if sparse else strangers)
    return misread * 2 + strangers + 1 + len(letters) / 20
