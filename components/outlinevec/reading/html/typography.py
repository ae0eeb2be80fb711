"""How text is set: by its tags, its style attribute, and the page's rules for single classes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

DEFAULT_SIZE = 12.0

_POINTS = {"pt": 1.0, "px": 0.75, "rem": DEFAULT_SIZE}
_RELATIVE = {"em": 1.0, "%": 0.01}
_KEYWORDS = {
    "xx-small": 7.0,
    "x-small": 7.5,
    "small": 10.0,
    "medium": 12.0,
    "large": 13.5,
    "x-large": 18.0,
    "xx-large": 24.0,
}
_FONT_SIZES = (7.5, 10.0, 12.0, 13.5, 18.0, 24.0, 36.0)
_DECLARATION = re.compile(r"(?<![\w-])(font(?:-size|-weight|-style)?)\s*:\s*([^;!]+)")
_LENGTH = re.compile(r"(\d{0,4}\.?\d{1,6})(pt|px|rem|em|%)")

STYLING_TAGS = frozenset({"b", "strong", "summary", "i", "em", "big", "small", "font", "code"})


class Face(NamedTuple):
    """The type in force at one place in a page."""

    size: float = DEFAULT_SIZE
    bold: bool = False
    italic: bool = False
    code: bool = False


def class_rules(stylesheet: str) -> dict[str, str]:
    """Font declarations by class name. Word processors export their styles in this form."""
    rules: dict[str, str] = {}
    for rule in stylesheet.split("}"):
        selectors, _, declarations = rule.partition("{")
        if "font" in declarations and "{" not in declarations:
            for selector in selectors.split(","):
                if match := re.fullmatch(r"(?:p|span|div)?\.([\w-]+)", selector.strip()):
                    rules[match[1]] = f"{rules.get(match[1], '')};{declarations}"
    return rules


def restyle(face: Face, tag: str, attributes: Mapping[str, str], rules: Mapping[str, str]) -> Face:
    """The type inside an element, given that outside it."""
    if tag in {"b", "strong", "summary"}:
        face = face._replace(bold=True)
    elif tag in {"i", "em"}:
        face = face._replace(italic=True)
    elif tag == "code":
        face = face._replace(code=True)
    elif tag in {"big", "small"}:
        face = face._replace(size=face.size * (1.2 if tag == "big" else 1 / 1.2))
    elif tag == "font" and (size := re.fullmatch(r"([+-]?)\d", attributes.get("size", ""))):
        step = int(size[0]) + (3 if size[1] else 0)
        face = face._replace(size=_FONT_SIZES[min(max(step, 1), 7) - 1])
    if rules:
        for name in attributes.get("class", "").split():
            if name in rules:
                face = _declare(face, rules[name])
    return _declare(face, attributes["style"][:1000]) if "style" in attributes else face


@lru_cache(maxsize=1024)
def _declare(face: Face, declarations: str) -> Face:
    for name, value in _DECLARATION.findall(declarations.lower()):
        if name in {"font", "font-weight"}:
            face = face._replace(bold=bool(re.search(r"bold|\b[6-9]00\b", value)))
        if name in {"font", "font-style"}:
            face = face._replace(italic="italic" in value or "oblique" in value)
        if name in {"font", "font-size"}:
            face = face._replace(size=_size(value.strip(), face.size) or face.size)
    return face


def _size(value: str, inherited: float) -> float | None:
    if length := _LENGTH.search(value):
        unit = length[2]
        return float(length[1]) * (_POINTS.get(unit) or _RELATIVE[unit] * inherited)
    return {"larger": inherited * 1.2, "smaller": inherited / 1.2}.get(value, _KEYWORDS.get(value))
