"""Word's equations (OMML) and raised exponents as linear text, such as `(n+1)/2` and `2^32`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby

from outlinevec.reading.docx.styles import W
from outlinevec.reading.package import Node
from outlinevec.reading.powers import as_power
from outlinevec.reading.runs import Run

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
UNREAD = (f"{W}del", f"{W}moveFrom")
ATOM = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|\S")
SIGNED = re.compile(r"[-−+]\w+")
PRIMES = re.compile(r"['′″‴]+")
BRACKETS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉"}
# These run into a letter or digit beside them: "2^n" before "k" must not read "2^nk".
SET_APART = {M + name for name in ("f", "sSup", "sSub", "sSubSup", "rad", "nary", "func")}


def linear_text(node: Node | None) -> str:
    """An equation, or one argument in it."""
    text, apart = "", False
    for tag, part in _parts(node):
        touching = (text[-1:].isalnum() or text.endswith(")")) and part[0].isalnum()
        # A coefficient may touch its variable, as in "3x^2", but not a number or a fraction.
        opens_apart = tag in (f"{M}f", f"{M}func") or (tag in SET_APART and part[0].isdigit())
        if touching and (apart or opens_apart):
            text += " "
        text, apart = text + part, tag in SET_APART
    return text


def with_exponents(runs: Sequence[Run], raised: Collection[int]) -> list[Run]:
    """Put a caret before what is raised after a number or a variable. A note's mark gets none."""
    written: list[Run] = []
    before = ""
    for is_raised, members in groupby(enumerate(runs), lambda each: each[0] in raised):
        group = [run for _, run in members]
        text = "".join(run.text for run in group)
        if is_raised and (power := as_power(before, text)):
            group = [group[0]._replace(text=power)]
        written += group
        before = text
    return written


def _parts(node: Node | None) -> Iterator[tuple[str, str]]:
    for inner in () if node is None else node:
        tag = str(inner.tag)
        if tag in UNREAD or tag.endswith("Pr"):
            continue
        if tag in (f"{M}t", f"{W}t"):
            text = inner.text or ""
        else:
            text = FORMS.get(tag.removeprefix(M), linear_text)(inner)
        if text:
            yield tag, text


def _argument(node: Node, name: str) -> str:
    return linear_text(node.find(M + name)).strip()


def _setting(node: Node, name: str, default: str) -> str:
    found = node.find(f"{node.tag!s}Pr/{M}{name}")
    return default if found is None else found.get(f"{M}val", "")


def _is_enclosed(text: str) -> bool:
    """Whether the first bracket closes at the very end, which it does not in "(a)+(b)"."""
    closing, depth = BRACKETS.get(text[0]), 0
    for index, character in enumerate(text):
        depth += (character == text[0]) - (character == closing)
        if not depth:
            return index == len(text) - 1
    return False


def _grouped(text: str) -> str:
    return text if not text or ATOM.fullmatch(text) or _is_enclosed(text) else f"({text})"


def _script(sign: str, text: str) -> str:
    if not text or PRIMES.fullmatch(text):
        return text
    return sign + (text if SIGNED.fullmatch(text) else _grouped(text))


def _scripts(node: Node) -> str:
    return _script("_", _argument(node, "sub")) + _script("^", _argument(node, "sup"))


def _scripted(node: Node) -> str:
    return _grouped(_argument(node, "e")) + _scripts(node)


def _fraction(node: Node) -> str:
    joint = " choose " if _setting(node, "type", "bar") == "noBar" else "/"
    return _grouped(_argument(node, "num")) + joint + _grouped(_argument(node, "den"))


def _root(node: Node) -> str:
    degree, radicand = _argument(node, "deg"), _grouped(_argument(node, "e"))
    return f"{radicand}^(1/{_grouped(degree)})" if degree else f"√{radicand}"


def _joined(node: Node, name: str, joint: str) -> str:
    return joint.join(linear_text(inner).strip() for inner in node.findall(M + name))


def _delimited(node: Node) -> str:
    inner = _joined(node, "e", _setting(node, "sepChr", "|"))
    return _setting(node, "begChr", "(") + inner + _setting(node, "endChr", ")")


def _n_ary(node: Node) -> str:
    return f"{_setting(node, 'chr', '∫')}{_scripts(node)} {_argument(node, 'e')}"


def _function(node: Node) -> str:
    argument = _argument(node, "e")
    enclosed = argument.startswith("(") and _is_enclosed(argument)
    return _argument(node, "fName") + (argument if enclosed else f"({argument})")


def _barred(node: Node) -> str:
    mark = "\u0305" if _setting(node, "pos", "bot") == "top" else "\u0332"
    return _grouped(_argument(node, "e")) + mark


def _phantom(node: Node) -> str:
    return "" if _setting(node, "show", "1") in ("0", "false", "off") else _argument(node, "e")


FORMS: dict[str, Callable[[Node], str]] = {
    "sSup": _scripted,
    "sSub": _scripted,
    "sSubSup": _scripted,
    "sPre": lambda node: f"{_scripts(node)} {_argument(node, 'e')}",
    "f": _fraction,
    "rad": _root,
    "d": _delimited,
    "nary": _n_ary,
    "func": _function,
    "limLow": lambda node: _argument(node, "e") + _script("_", _argument(node, "lim")),
    "limUpp": lambda node: _argument(node, "e") + _script("^", _argument(node, "lim")),
    "acc": lambda node: _grouped(_argument(node, "e")) + _setting(node, "chr", "\u0302"),
    "bar": _barred,
    "phant": _phantom,
    "eqArr": lambda node: _joined(node, "e", "; ").replace("&", ""),
    "m": lambda node: "; ".join(_joined(row, "e", ", ") for row in node.findall(f"{M}mr")),
}
