"""Ids, hashes, addresses and paths, in one spelling for documents and queries alike.

Saved models look their words up by what `plain` and `split_identifiers` return, so a change to
either is a change of the models' format and of the index's. That is one reason not to refang with
a library. The other is that those are made for lists of indicators, and damage prose.
"""

import ipaddress
import re
import unicodedata
from collections.abc import Callable, Collection

from outlinevec.tokens import tokenize

_HYPHENS = re.compile("[\u2010-\u2013\u2043\u2212]")
# A long dash parts words, unless a bare number follows it.
_LONG_DASH_IN_ID = re.compile(r"(?<=\w)[\u2014\u2015](?=\d++(?!\w|\.\w))")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]")
# Thai, kana, Chinese and Hangul, in which nothing parts a word from its neighbours.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")

_SPELLED = {"dot": ".", "d0t": ".", ",": ".", "at": "@", "colon": ":", "slash": "/"}
_HIVES = {
    "local_machine": "hklm",
    "current_user": "hkcu",
    "classes_root": "hkcr",
    "current_config": "hkcc",
    "users": "hku",
}
_GROUP = "[0-9a-f]{1,4}"
_GROUPS = rf"{_GROUP}(?::{_GROUP}){{0,6}}"
_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6_START = r"(?<!\w)(?<!::)" + "".join(rf"(?<!\b[0-9a-f]{{{n}}}:)" for n in range(1, 5))
_IPV6_END = r"(?!\w|:[0-9a-f:]|\.\d)"
_IPV6 = re.compile(
    rf"{_IPV6_START}(?=[a-f:]{{0,39}}\d)(?:(?:{_GROUP}:){{6}}(?:{_IPV4}|{_GROUP}:{_GROUP})"
    rf"|(?:{_GROUPS})?::(?:(?:{_GROUP}:){{0,5}}{_IPV4}|{_GROUPS})?){_IPV6_END}"
)
_NAMED = re.compile(
    rf"""(?<![^\W_])(?:
    (?P<hash>[0-9a-f]{{32,}}+ | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
      | [0-9a-f]{{2}}(?::[0-9a-f]{{2}}){{5,}}+)
  | (?P<advisory>cve-\d{{4}}-\d++ | ghsa(?:-\w{{4}}){{3}}
      | (?:cwe|capec|(?:ms|aa)\d\d)-\d++[a-z]? | [a-z]{{1,12}}(?:-\d++){{2,6}}+[a-z]?)
  | (?P<attack>(?:ta?|d[sc]|det|an|a(?=0)|[cgms])\d{{4}}(?:\.\d{{3}})?)
  | (?P<ip>(?<!\d\.){_IPV4}(?!\.\d))
    )(?![^\W_])""",
    re.VERBOSE,
)
_ADDRESS = re.compile(
    rf"""
    {_IPV4}[:/].*
  | [\w.+@-]*\w\.[a-z][a-z0-9]+(?:[:/].*)?  # domains, URLs, mail and file names
  | .*\\.* | /.*/.*                         # paths and registry keys
    """,
    re.VERBOSE,
)
_SCHEME = re.compile(r"(?<![\w=/?#])(?:https?|f[tx]ps?|meows?)://")  # unless inside another URL
_ROOT = re.compile(r"(?<!\S)(?:hk[a-z]{1,2}|[a-z]:|%\w{1,40}%)\\")
_MAY_HOLD_ONE = re.compile(r"(?<!\S)(?:[^\s\d./\\-]*+(?:\d|[./\\-]\S)|\W*+[a-f]{32})\S*+")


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
        r" ?[\[({<]{1,2} ?(://|:/|//|::|[.,:@/]|d[o0]t|at|colon|slash) ?[\])}>]{1,2} ?",
        lambda found: _SPELLED.get(found[1], found[1]),
    ),
    (("[.", ".]", "].["), r"(?<=\w)(?:\[\.|\.\]|\]\.\[)(?=\w)", "."),
    ((" dot ", " . "), r"(?<=\w) (?:dot|\.) (?=(?:com|net|org|info|biz|xyz|ru|cn|io)\b)", "."),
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
    ((":",), _IPV6, _compressed),
]
_RESPELLINGS = [(signs, re.compile(pattern), spelling) for signs, pattern, spelling in _RULES]


def plain(text: str) -> str:
    """Without case, typography and defanging, so that two spellings of an identifier are equal."""
    if not text.isascii():
        text = _HYPHENS.sub("-", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
        text = _UNSPACED.sub(r" \g<0> ", _LONG_DASH_IN_ID.sub("-", text))
    text = text.lower()
    for signs, pattern, spelling in _RESPELLINGS:
        if any(map(text.__contains__, signs)):
            text = pattern.sub(spelling, text)
    return text


def split_identifiers(text: str) -> tuple[list[str], str]:
    """The identifiers of `text`, with repeats, and what is left of it. All is in `plain` spelling.

    A URL loses its scheme. It is one identifier, whatever ids or hashes it holds.
    """
    identifiers: list[str] = []

    def take(found: re.Match[str]) -> str:
        identifiers.append(found[0])
        return " "

    def without_identifiers(word: re.Match[str]) -> str:
        left, before = [], len(identifiers)
        for token in tokenize(_IPV6.sub(take, _SCHEME.sub("", word[0]))):
            if _ADDRESS.fullmatch(token) and any(map(str.isalnum, token)):
                identifiers.append(token.rstrip("/"))
            else:
                left.append(_NAMED.sub(take, token))
        return " ".join(left) if len(identifiers) > before else word[0]

    return identifiers, _MAY_HOLD_ONE.sub(without_identifiers, plain(text))


def find_identifiers(query: str) -> dict[str, re.Pattern[str]]:
    """What a query asks for letter for letter, each with its pattern from `whole`."""
    text = _SCHEME.sub("", plain(query)).strip()
    if _ROOT.match(text) and len(_ROOT.findall(text)) == 1 and "\\" in text.split()[-1]:
        found = [text.rstrip("\\")]  # one path, with or without spaces
    else:
        found = split_identifiers(query)[0]
    if not found and len(text.split()) == 1 and not text.isalpha():
        found = [text]  # such as a mutex's name
    return {name: whole(name) for name in found if any(map(str.isalnum, name))}


def whole(name: str) -> re.Pattern[str]:
    """Finds `name` where it is no part of another identifier. Both it and the text are `plain`.

    10.0.0.1 is not in 10.0.0.15, nor T1566 in T1566.002, nor evil.com in not-evil.com or
    evil.com.au. A domain is found in its hosts and URLs, and a path in the paths below it.
    """
    before = r"(?<![^\W_])" if name[0].isalnum() else ""
    after = r"(?![^\W_])" if name[-1].isalnum() else ""
    if _IPV6.fullmatch(name):
        before, after = _IPV6_START, _IPV6_END
    elif (kind := _kind(name)) == "ip":
        before, after = before + r"(?<!\d\.)", after + r"(?!\.\w)"
    elif kind == "attack":
        after += r"(?!\.\d{3})"
    elif kind == "address":
        before += r"(?<![^\W_][-_.+])" if "@" in name else r"(?<![^\W_][-_])"
        after += r"(?!\.\w|_[^\W_]|-[\w-]{1,63}+[.\\]\w)"
    elif kind is None:
        after += r"(?![-.]\d)" if name[-1].isdigit() else ""
    return re.compile(before + re.escape(name) + after)


def is_lookalike(text: str, asked: Collection[str]) -> bool:
    """Whether `text` holds none of the `asked` identifiers, but another of the same kind.

    A model finds T1090 close to T1490, though they share nothing. T1566.002 does bear on T1566.
    """
    spelled = plain(text)
    if any(f"{name}.0" in spelled or whole(name).search(spelled) for name in asked):
        return False
    kinds = {_kind(name) for name in asked} - {None}
    if any(_kind(name) in kinds for name in split_identifiers(text)[0]):
        return True
    numbered = (re.fullmatch(r"([a-z]+[-_]?)\d+", name) for name in asked)  # such as APT28
    return any(re.search(rf"\b{name[1]}\d", spelled) for name in numbered if name)


def _kind(name: str) -> str | None:
    if named := _NAMED.fullmatch(name):
        return named.lastgroup
    if _IPV6.fullmatch(name):
        return "ip"
    return "address" if _ADDRESS.fullmatch(name) else None
