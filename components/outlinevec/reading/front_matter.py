"""The fields that a site generator's file opens with, in YAML, TOML or JSON."""

import re
import tomllib
from datetime import date
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

_FENCED = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n){0,9}(?:[\w\"'. -]{1,60}[:=]|\1))"
    r"((?:.*\n){0,500}?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_JSON = re.compile(r'\s*(\{)(?=[ \t]*\n\s*")((?:.*\n){1,500}?)\}[ \t]*\n')  # Hugo's


class FrontMatter(NamedTuple):
    """`source` is what stands between the fences, and the body begins at `end`."""

    fence: str
    source: str
    end: int

    def fields(self) -> dict[str, list[str]]:
        """Each field's texts by its name in lower case, the last first if it is given twice."""
        try:
            pairs = self._pairs()
        except (YAMLError, ValueError, OverflowError, RecursionError):
            # An unquoted colon in the title is the usual fault, and generators put up with it.
            lines = re.findall(r"(?m)^(\w+) *[:=](.*)$", self.source)
            pairs = [(key, [value.strip().strip("\"'")]) for key, value in lines]
        fields: dict[str, list[str]] = {}
        for key, values in reversed(pairs):
            texts = [str(value) for value in values if isinstance(value, str | date)]
            fields.setdefault(key.lower(), []).extend(texts)
        return fields

    def _pairs(self) -> list[tuple[str, list[object]]]:
        if self.fence == "+++":
            fields = tomllib.loads(self.source).items()
            return [(key, value if isinstance(value, list) else [value]) for key, value in fields]
        # Nodes keep a title such as "1.10" whole, and both values of a repeated key.
        source = f"{{{self.source}}}" if self.fence == "{" else self.source
        root = YAML(typ="base", pure=True).compose(source)
        return [
            (key.value, [one.value for one in (node.value if node.id == "sequence" else [node])])
            for key, node in (root.value if isinstance(root, MappingNode) else ())
            if key.id == "scalar"
        ]


def find_front_matter(text: str) -> FrontMatter | None:
    """The text's lines must end in "\\n"."""
    found = _FENCED.match(text) or _JSON.match(text)
    return FrontMatter(found[1], found[2], found.end()) if found else None
