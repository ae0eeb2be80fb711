"""Words and marks, with case kept and the names that security text is about left whole."""

import re

_DOT = r"(?:\[\.\]|\(\.\)|\{\.\}|\[(?i:dot)\]|\((?i:dot)\))"  # as defanged addresses write it
_AT = r"(?:\[@\]|\(@\)|\[(?i:at)\]|\((?i:at)\))"
# Devanagari, Arabic and other scripts spell words with combining marks, which \w leaves out.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e]"
_WORD = rf"{_LETTER}++"
_STEP = r"[\w.$%~*{}+@-]"  # one character of a path between its separators

# Every repeat is possessive or bounded, and an alternative that reads far cannot then fail,
# so the time is linear.
_TOKEN = re.compile(
    rf"""
    [A-Za-z]++(?=\ |$)
  | (?P<address>
        (?:[A-Za-z]{{2,10}}(?::|\[:\])//|[A-Za-z]{{2,10}}\[://\]|www\.)[^\s<>"“”]++
      | (?:[A-Za-z]:|%\w{{1,40}}%|\$\w{{1,40}}|\.{{1,2}}|~|\w{{1,40}}|\\)?\\{_STEP}
            (?:{_STEP}|\\)*+
      | [\w-]{{1,63}}+(?:(?:\.|{_DOT})[\w-]{{1,63}}+){{1,6}}+(?::\d{{1,5}})?/\w[^\s<>"“”]*+
      | (?<![\w/])(?:~|\.{{1,2}}|\$\w{{1,40}})?/[\w.$%~](?:{_STEP}|/)*+
    )
  | (?:[A-Za-z]\.){{2,6}}(?!\w)
  | %\w{{1,40}}%
  | [CF]\#(?!\w) | [Cc]\+\+
  | (?<![\w:])(?:[0-9a-fA-F]{{1,4}}(?::[0-9a-fA-F]{{1,4}}){{0,6}})?::
        [0-9a-fA-F]{{1,4}}(?::[0-9a-fA-F]{{1,4}}){{0,6}}(?!\w)
  | (?P<name>
        (?:(?<![\w.)\]"”’'])\.)?{_WORD}
        (?:(?:[-.@&'’/!+]|::?|\[:\]|(?<=\d),(?=\d{{3}}(?!\d))|{_DOT}|{_AT}){_WORD})*+
    )
  | \.{{2,}}+ | -{{2,}}+
  | \S
    """,
    re.VERBOSE,
)
_COMPOUND = re.compile(r"[^\W_]++(?:-[a-z]++)++|[^\W\d_]++/[^\W\d_]++(?:/[^\W\d_]++)?")
_JOINT = re.compile(r"([-/])")
_OPENERS = {")": "(", "]": "[", "}": "{"}


def tokenize(text: str) -> list[str]:
    """Split `text` into words and punctuation marks. Only white space is lost.

    CVE ids, addresses (defanged too), hashes, versions, paths and dotted names are single tokens.
    Ordinary compounds ("state-sponsored", "and/or") and a possessive are split.
    """
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if match.lastgroup is None or token.isalnum():
            tokens.append(token)
        elif match.lastgroup == "address":
            end = _address_end(token)
            tokens.append(token[:end])
            tokens.extend(token[end:])
        elif token.endswith(("'s", "’s")):
            tokens.extend((*_parts(token[:-2]), token[-2:]))
        else:
            tokens.extend(_parts(token))
    return tokens


def _parts(name: str) -> list[str]:
    return _JOINT.split(name) if _COMPOUND.fullmatch(name) else [name]


def _address_end(address: str) -> int:
    """Where a URL or path stops and the punctuation of the sentence around it starts."""
    unopened = {
        closer: address.count(closer) - address.count(opener) for closer, opener in _OPENERS.items()
    }
    end = len(address)
    while end > 1:
        last = address[end - 1]
        if unopened.get(last, 0) > 0:
            unopened[last] -= 1
        elif last not in ".,;:!?'’":
            break
        end -= 1
    return end
