"""One spelling of a text, for documents and queries alike, in which equal identifiers are equal.

Saved models find their rows by it, so what `plain` returns may never change. That is one reason not
to refang with a library. The other is that those are made for lists of indicators, and damage
prose. An export may carry a copy of this file, which therefore imports nothing of outlinevec.
"""

import ipaddress
import re
import unicodedata
from collections.abc import Callable

_HYPHENS = re.compile("[\u2010-\u2013\u2043\u2212]")
# A long dash parts words, unless a bare number follows it.
_LONG_DASH_IN_ID = re.compile(r"(?<=\w)[\u2014\u2015](?=\d++(?!\w|\.\w))")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]")
# Thai, kana, Chinese and Hangul, in which nothing parts a word from its neighbours.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SPACED = re.compile(f" ?({_UNSPACED.pattern}) ?")

_SPELLED = {"dot": ".", "d0t": ".", ",": ".", "at": "@", "colon": ":", "slash": "/"}
# Without brackets, "dot" is a word, unless an ending follows that is rarely one.
_BARE_DOT = r"(?: dot | \. |。)"
_ENDING = r"(?:com|net|org|info|biz|gov|edu|xyz|onion|example|ru|su|cn|io|cc|tk|pw|uk|ir|kp)\b"
_HIVES = {
    "local_machine": "hklm",
    "current_user": "hkcu",
    "classes_root": "hkcr",
    "current_config": "hkcc",
    "users": "hku",
}
_GROUP = "[0-9a-f]{1,4}"
_GROUPS = rf"{_GROUP}(?::{_GROUP}){{0,6}}"
IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
IPV6_START = r"(?<!\w)(?<!::)" + "".join(rf"(?<!\b[0-9a-f]{{{n}}}:)" for n in range(1, 5))
IPV6_END = r"(?!\w|:[0-9a-f:]|\.\d)"
IPV6 = re.compile(
    rf"{IPV6_START}(?=[a-f:]{{0,39}}\d)(?:(?:{_GROUP}:){{6}}(?:{IPV4}|{_GROUP}:{_GROUP})"
    rf"|(?:{_GROUPS})?::(?:(?:{_GROUP}:){{0,5}}{IPV4}|{_GROUPS})?){IPV6_END}"
)
_COLONS = re.compile(":[0-9a-f]{0,4}:")  # which every such address has, and is far quicker to seek


def _compressed(found: re.Match[str]) -> str:
    try:
        address = ipaddress.IPv6Address(found[0])
    except ValueError:  # too many groups: it is no address
        return found[0]
    return f"::ffff:{address.ipv4_mapped}" if address.ipv4_mapped else address.compressed


_Replacement = str | Callable[[re.Match[str]], str]
# In order: what a text must hold for the rule to be worth trying, its pattern, and the spelling.
_RULES: list[tuple[tuple[str, ...], str | re.Pattern[str], _Replacement]] = [
    (
        ("[", "(", "{", "<"),
        r" ?\\?[\[({<]{1,2} ?(://|:/|//|::|[.,:@/]|d[o0]t|at|colon|slash) ?\\?[\])}>]{1,2} ?",
        lambda found: _SPELLED.get(found[1], found[1]),
    ),
    (
        ("[.", ".]", "].[", "(.", ".)", "{.", ".}", "_dot_"),
        r"(?<=\w)(?:[\[({]\.|\.[\])}]|\]\.\[|_dot_)(?=\w)",
        ".",
    ),
    ((" dot ",), rf"(?<=\w) at (?=(?:[\w-]{{1,63}} dot ){{1,4}}{_ENDING})", "@"),
    (
        (" dot ", " . ", "。"),
        rf"(?<=[a-z\d]){_BARE_DOT}(?=(?:[a-z\d-]{{1,63}}{_BARE_DOT}){{0,4}}{_ENDING})",
        ".",
    ),
    (
        (" dot ", " . "),
        rf"\b\d{{1,3}}(?:{_BARE_DOT}\d{{1,3}}){{3}}\b",
        lambda found: re.sub(_BARE_DOT, ".", found[0]),
    ),
    (("\\/",), r"\\+/", "/"),
    (("//",), r"\bh\[?[tx*_]{2}\]?p(?:[\[(]?(s)[\])]?)? ?: ?// ?", r"http\1://"),
    (("\\\\",), r"\\{2,}", r"\\"),  # as JSON, code and STIX patterns escape it
    (
        ("\\.",),
        r"(?<![^\s\"'(/@])[\w-]++(?:\\\.[\w-]++)++(?!\\)",
        lambda found: found[0].replace("\\", ""),
    ),
    (("hkey_",), rf"\b(?:computer\\)?hkey_({'|'.join(_HIVES)})\b", lambda found: _HIVES[found[1]]),
    ((":\\",), r"\b(hk(?:lm|c[urc]|u)):\\", r"\1\\"),  # as PowerShell writes it
    (("\\registry\\",), r"(?<!\w)\\registry\\machine\\", r"hklm\\"),
    (
        ("cve",),
        r"(?<![^\W_])cve[ _\u2014-]{0,3}(\d{4})[ _\u2014-]{1,3}(?=\d{4})",
        r"cve-\1-",
    ),
    (("cwe", "capec"), r"\b(cwe|capec)[ _-]{0,3}(?=\d)", r"\1-"),
    (("/0",), r"\b(t\d{4})/(0\d\d)\b", r"\1.\2"),  # as ATT&CK's links write a sub-technique
    ((":",), IPV6, _compressed),
]
_RESPELLINGS = [(signs, re.compile(pattern), spelling) for signs, pattern, spelling in _RULES]
_SIGNS = [sign for signs, _, _ in _RULES for sign in signs]


def plain(text: str, *, spaced: bool = True) -> str:
    """Without case, typography and defanging. With `spaced`, a Chinese character is a word."""
    if not text.isascii():
        text = _HYPHENS.sub("-", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
        text = _UNSPACED.sub(r" \g<0> ", text)
        text = _LONG_DASH_IN_ID.sub("-", text)
    text = text.lower()
    for signs, pattern, spelling in _RESPELLINGS if any(map(text.__contains__, _SIGNS)) else ():
        if any(map(text.__contains__, signs)) and (pattern is not IPV6 or _COLONS.search(text)):
            text = pattern.sub(spelling, text)
    return text if spaced or text.isascii() else _SPACED.sub(r"\1", text)
