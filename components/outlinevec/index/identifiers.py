"""The parts of a query that must be found letter for letter: ids, hashes and addresses."""

import re
import unicodedata

from outlinevec.tokens import tokenize

_DEFANGED = re.compile(r"[\[({](\.|:|@|://|dot|at)[\])}]")
_SPELLED = {"dot": ".", "at": "@"}
_DASHES = re.compile("[\u2010-\u2013\u2212]")
_INVISIBLE = re.compile("[\xad\u200b-\u200d\u2060\ud800-\udfff]")
# Thai, kana, Chinese and Hangul, in which nothing parts a word from its neighbours.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# Left out of a query, unless it is inside another URL.
_SCHEME = re.compile(r"(?<![\w=/?#])(?:https?|f[tx]p)://")
_IDENTIFIER = re.compile(
    r"""
    (?:cve|cwe|capec|ghsa|ms\d\d|[a-z]+(?=-\d+-\d))-[\w-]+  # advisories
  | (?:ta?|ds|[cgms])\d{4}(?:\.\d{3})?                      # ATT&CK
  | [0-9a-f-]{32,}                                          # hashes and GUIDs
  | (?:\d{1,3}\.){3}\d{1,3}\b.* | [0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}
  | [\w.+@-]*\w\.[a-z][a-z0-9]+(?:[:/].*)?                  # domains, URLs, mail and file names
  | .*\\.* | /.*/.*                                         # paths and registry keys
    """,
    re.VERBOSE,
)


def plain(text: str) -> str:
    """Without case, typography and defanging, so that two spellings of an indicator are equal."""
    if not text.isascii():
        text = _INVISIBLE.sub("", _DASHES.sub("-", unicodedata.normalize("NFKC", text)))
        text = _UNSPACED.sub(r" \g<0> ", text)
    text = text.lower().replace("hxxp", "http")
    return _DEFANGED.sub(lambda mark: _SPELLED.get(mark[1], mark[1]), text)


def find_identifiers(query: str) -> dict[str, re.Pattern[str]]:
    """Each identifier, with the pattern that finds it whole in `plain` text."""
    text = _SCHEME.sub("", plain(query)).strip()
    found = [token.rstrip("/") for token in tokenize(text) if _IDENTIFIER.fullmatch(token)]
    if not found and len(text.split()) == 1 and not text.isalpha():
        found = [text]  # such as a mutex's name
    return {name: _whole(name) for name in found if any(map(str.isalnum, name))}


def _whole(name: str) -> re.Pattern[str]:
    """10.0.0.1 is not in 10.0.0.15, nor evil.com in not-evil.com or evil.com.au."""
    before = r"(?<![^\W_])" if name[0].isalnum() else ""
    after = r"(?![^\W_])" if name[-1].isalnum() else ""
    if "." in name:
        before += r"(?<!\d\.)" if name.replace(".", "").isdigit() else r"(?<!\w-)"
        after += r"(?!\.\w)"
    return re.compile(before + re.escape(name) + after)
