"""What a paragraph or run inherits from its styles and its numbering."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from outlinevec.reading.package import Node
from outlinevec.reading.runs import MONOSPACED, Run

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
W = f"{{{NAMESPACE}}}"

# Word stores English names for its own styles, but other programs store the local ones.
HEADING = re.compile(
    r"(?:heading|ü?berschrift|titre|t[ií]?tulo|titolo|kop|rubrik|overskrift|otsikko|nagłówek"
    r"|nadpis|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
CONTENTS_LINE = re.compile(r"(?:toc|contents|verzeichnis|tm|tdc) ?([1-9])")
CODE = re.compile(r"(?:^|[^a-z]|source)code|verbatim|preformatted|macro|listing$")
NOTE_MARK = re.compile(r"(?:foot|end)note reference", re.IGNORECASE)
BODY_LEVEL = 9


def value(parent: Node | None, path: str, attribute: str = "val") -> str | None:
    """The attribute of the child at `path`, written without namespaces: "numPr/ilvl"."""
    node = child(parent, path)
    return None if node is None else node.get(W + attribute)


def child(parent: Node | None, path: str) -> Node | None:
    return None if parent is None else parent.find(W + path.replace("/", f"/{W}"))


def integer(text: str | None, default: int = 0) -> int:
    match = re.match(r"-?\d{1,9}", text or "")
    return int(match[0]) if match else default


def is_on(properties: Node | None, name: str) -> bool:
    node = child(properties, name)
    return node is not None and node.get(f"{W}val") not in ("0", "false", "off")


class Format(NamedTuple):
    """A paragraph's. `names` are its style's and those it is based on, in lower case.

    `level` is its outline level from 1, or 0. `numbering` is (list, level), and `unmarked` says
    that the level shows neither bullet nor number. `indent` is in twentieths of a point.
    """

    style: str
    names: tuple[str, ...]
    level: int
    numbering: tuple[str, int] | None
    unmarked: bool
    indent: int


class StyleSheet:
    def __init__(self, styles: Node | None, numbering: Node | None) -> None:
        nodes = [] if styles is None else styles.findall(f"{W}style")
        self._styles = {node.get(f"{W}styleId", ""): node for node in nodes}
        self._default = next(
            (
                name
                for name, node in self._styles.items()
                if node.get(f"{W}type") == "paragraph" and node.get(f"{W}default") in ("1", "true")
            ),
            "",
        )
        self._base = _formatted(Run(""), child(styles, "docDefaults/rPrDefault/rPr"))
        self._runs: dict[tuple[str, str], Run] = {}
        self._chains: dict[str, list[Node]] = {}
        self.numbering = numbering
        self.list_styles = [node for node in nodes if node.get(f"{W}type") == "numbering"]
        self._levels = {} if numbering is None else _list_levels(numbering)

    def paragraph(self, properties: Node | None) -> Format:
        style = value(properties, "pStyle") or self._default
        chain = self._chain(style)
        names = tuple((value(node, "name") or "").lower() for node in chain) or (style.lower(),)
        layers = [properties, *(child(node, "pPr") for node in chain)]
        list_id = _first(value(layer, "numPr/numId") for layer in layers)
        levels = self._levels.get(list_id or "", {})
        linked = (str(n) for n, node in levels.items() if value(node, "pStyle") == style)
        depth = integer(_first([*(value(layer, "numPr/ilvl") for layer in layers), *linked]))
        level = levels.get(depth)
        layers.insert(1, child(level, "pPr"))
        indent = _first(value(x, "ind", side) for x in layers for side in ("left", "start"))
        return Format(
            style,
            names,
            _outline_level(properties, chain, names),
            (list_id, depth) if list_id and list_id != "0" else None,
            level is not None and not (value(level, "lvlText") or "").strip(),
            integer(indent),
        )

    def run(self, paragraph_style: str, properties: Node | None) -> Run:
        """An empty run, formatted as its styles and its own properties say."""
        key = paragraph_style, value(properties, "rStyle") or ""
        if key not in self._runs:
            run = self._base
            for node in reversed(self._chain(key[1]) + self._chain(key[0])):
                run = _formatted(run, child(node, "rPr"))
            self._runs[key] = run
        return _formatted(self._runs[key], properties)

    def is_raised(self, properties: Node | None) -> bool:
        """Whether a run is a superscript, other than in the style of a note's mark."""
        chain = self._chain(value(properties, "rStyle") or "")
        if any(NOTE_MARK.fullmatch(value(node, "name") or "") for node in chain):
            return False
        layers = [properties, *(child(node, "rPr") for node in chain)]
        return _first(value(layer, "vertAlign") for layer in layers) == "superscript"

    @property
    def is_typewritten(self) -> bool:
        """Whether ordinary text is monospaced, so that the font says nothing of code."""
        return self.run(self._default, None).monospaced

    def _chain(self, style: str) -> list[Node]:
        if style not in self._chains:
            chain = self._chains[style] = []
            node = self._styles.get(style)
            while node is not None and node not in chain:
                chain.append(node)
                node = self._styles.get(value(node, "basedOn") or "")
        return self._chains[style]


def _first(values: Iterable[str | None]) -> str | None:
    return next((found for found in values if found is not None), None)


def _outline_level(properties: Node | None, chain: list[Node], names: tuple[str, ...]) -> int:
    stated = [value(properties, "outlineLvl")]
    for index, name in enumerate(names):
        named = HEADING.fullmatch(name)
        own = value(chain[index], "pPr/outlineLvl") if chain else None
        stated.append(str(int(named[1]) - 1) if named else own)
    level = integer(_first(stated), BODY_LEVEL)
    return min(level + 1, 6) if 0 <= level < BODY_LEVEL else 0


def _list_levels(numbering: Node) -> dict[str, dict[int, Node]]:
    abstract = {
        node.get(f"{W}abstractNumId"): {
            integer(level.get(f"{W}ilvl")): level for level in node.iter(f"{W}lvl")
        }
        for node in numbering.iter(f"{W}abstractNum")
    }
    return {
        node.get(f"{W}numId", ""): abstract.get(value(node, "abstractNumId"), {})
        | {integer(level.get(f"{W}ilvl")): level for level in node.iter(f"{W}lvl")}
        for node in numbering.iter(f"{W}num")
    }


def _formatted(run: Run, properties: Node | None) -> Run:
    for node in () if properties is None else properties:
        setting = node.get(f"{W}val")
        if node.tag == f"{W}b":
            run = run._replace(bold=setting not in ("0", "false", "off"))
        elif node.tag == f"{W}i":
            run = run._replace(italic=setting not in ("0", "false", "off"))
        elif node.tag == f"{W}sz":
            run = run._replace(size=integer(setting) / 2 or run.size)
        elif node.tag == f"{W}rFonts" and (
            font := node.get(f"{W}asciiTheme") or node.get(f"{W}ascii")
        ):
            run = run._replace(monospaced=bool(MONOSPACED.search(font)))
    return run
