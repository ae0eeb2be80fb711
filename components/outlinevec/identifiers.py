"""Ids, hashes, addresses and paths: which a text has, and where one stands whole."""

import re
from collections.abc import Collection

from outlinevec.spelling import IPV4, IPV6, IPV6_END, IPV6_START, plain
from outlinevec.tokens import tokenize

_NAMED = re.compile(
    rf"""(?<![^\W_])(?:
    (?P<hash>[0-9a-f]{{32,}}+ | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
      | [0-9a-f]{{2}}(?::[0-9a-f]{{2}}){{5,}}+)
  | (?P<advisory>cve-\d{{4}}-\d++ | ghsa(?:-\w{{4}}){{3}}
      | (?:cwe|capec|(?:ms|aa)\d\d)-\d++[a-z]? | [a-z]{{1,12}}(?:-\d++){{2,6}}+[a-z]?)
  | (?P<attack>(?:ta?|d[sc]|det|an|a(?=0)|[cgms])\d{{4}}(?:\.\d{{3}})?)
  | (?P<ip>(?<!\d\.){IPV4}(?!\.\d))
    )(?![^\W_])""",
    re.VERBOSE,
)
_ADDRESS = re.compile(
    rf"""
    {IPV4}[:/].*
  | [\w.+@-]*\w\.[a-z][a-z0-9]+(?:[:/].*)?  # domains, URLs, mail and file names
  | .*\\.* | /.*/.*                         # paths and registry keys
    """,
    re.VERBOSE,
)
_SCHEME = re.compile(r"(?<![\w=/?#])(?:https?|f[tx]ps?|meows?)://")  # unless inside another URL
_ROOT = re.compile(r"(?<!\S)(?:hk[a-z]{1,2}|[a-z]:|%\w{1,40}%)\\")
_MAY_HOLD_ONE = re.compile(r"(?<!\S)(?:[^\s\d./\\-]*+(?:\d|[./\\-]\S)|\W*+[a-f]{32})\S*+")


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
        for token in tokenize(IPV6.sub(take, _SCHEME.sub("", word[0]))):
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
    if IPV6.fullmatch(name):
        before, after = IPV6_START, IPV6_END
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
    if kinds and any(_kind(name) in kinds for name in split_identifiers(text)[0]):
        return True
    numbered = (re.fullmatch(r"([a-z]+[-_]?)\d+", name) for name in asked)  # such as APT28
    return any(re.search(rf"\b{name[1]}\d", spelled) for name in numbered if name)


def _kind(name: str) -> str | None:
    if named := _NAMED.fullmatch(name):
        return named.lastgroup
    if IPV6.fullmatch(name):
        return "ip"
    return "address" if _ADDRESS.fullmatch(name) else None
