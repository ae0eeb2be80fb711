"""Carries the changes between two releases of a YAML file into a copy that its user has edited."""

from collections.abc import Iterator
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

_ABSENT = object()


def merge_yaml(old: str, new: str, edited: str) -> tuple[str, list[str]]:
    """The merged text, and the keys that both changed, where the user's value stays."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100
    before, after = (YAML(typ="safe", pure=True).load(text) for text in (old, new))
    holder = {"": yaml.load(edited)}
    conflicts = list(_merge({"": before}, {"": after}, holder, ""))
    if holder[""] == yaml.load(edited):
        return edited, conflicts
    yaml.dump(holder[""], merged := StringIO())
    return merged.getvalue(), conflicts


def _merge(old: Any, new: Any, edited: Any, above: str) -> Iterator[str]:
    """Changes `edited`, a mapping, in place. Doing it twice is the same as doing it once."""
    for key in {**old, **new}:
        before, after, own = (side.get(key, _ABSENT) for side in (old, new, edited))
        place = f"{above}.{key}".lstrip(".")
        if after in (before, own):
            continue
        if all(isinstance(side, dict) for side in (before, after, own)):
            yield from _merge(before, after, own, place)
        elif own == before and after is _ABSENT:
            del edited[key]
        elif own == before:
            edited[key] = after
        elif all(isinstance(side, list) for side in (before, after, own)):
            for item in [item for item in own if item in before and item not in after]:
                own.remove(item)
            own.extend([item for item in after if item not in before and item not in own])
        else:
            yield place or "the whole file"
