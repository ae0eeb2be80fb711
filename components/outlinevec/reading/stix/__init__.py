"""What every reader of a STIX bundle needs to know of its objects."""

import re
from collections.abc import Iterable
from typing import Any

from outlinevec import tlp

Item = dict[str, Any]

NAMES = "x_outlinevec_names"  # of the objects that a part of a bundle refers to, by id
MARKING = "x_outlinevec_tlp"  # of a part of a bundle, where what it was cut from said more
PROSE = ("description", "content", "explanation", "objective")
CITATION = re.compile(r"\(Citation:[^)]*\)")
_CODE = re.compile(r"</?code>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_PUBLISHERS = ("mitre-attack", "mitre-mobile-attack", "mitre-ics-attack", "mitre-atlas", "capec")


def current(objects: Iterable[Item]) -> list[Item]:
    """The last version of each object, unless it is revoked or deprecated."""
    by_age = sorted(objects, key=lambda item: str(item.get("modified", "")))
    last = {item.get("id", place): item for place, item in enumerate(by_age)}.values()
    return [item for item in last if not (item.get("revoked") or item.get("x_mitre_deprecated"))]


class Markings:
    """The TLP markings of a bundle's objects, by its own definitions and the well-known ones."""

    def __init__(self, objects: Iterable[Item] = ()) -> None:
        defined = (item for item in objects if item["type"] == "marking-definition")
        self._defined = {item.get("id"): _defined(item) for item in defined} | tlp.STIX_IDS

    def of(self, item: Item) -> str | None:
        """A marking on one of its properties counts for the whole object."""
        granular = (one.get("marking_ref") for one in item.get("granular_markings") or ())
        whole = item.get("object_marking_refs") or ()
        refs = (*([whole] if isinstance(whole, str) else whole), *granular)
        labels = tlp.of_fields({"labels": item.get("labels")})
        return tlp.strictest([labels, *map(self._defined.get, refs)])


def _defined(item: Item) -> str | None:
    """Tools also write a marking as a name, a statement or an extension."""
    bodies = [item, item.get("definition"), *(item.get("extensions") or {}).values()]
    fields = (pair for body in bodies if isinstance(body, dict) for pair in body.items())
    return tlp.strictest(
        tlp.of_value(text) if key.lower().startswith("tlp") else tlp.of_opening(text)
        for key, text in fields
    )


def own_reference(item: Item) -> Item:
    """Where its publisher lists it, with `external_id` and perhaps `url`; or nothing."""
    listed = {r.get("source_name"): r for r in reversed(item.get("external_references", ()))}
    return next((listed[p] for p in _PUBLISHERS if listed.get(p, {}).get("external_id")), {})


def public_id(item: Item) -> str:
    """Such as T1059.001, or else its STIX id."""
    return str(own_reference(item).get("external_id") or item["id"])


def prose(description: str) -> str:
    """Without ATT&CK's citations and markup."""
    return " ".join(_LINK.sub(r"\1", _CODE.sub("", CITATION.sub("", description))).split())


def objects_in(value: Any) -> list[Item]:
    """Those of a bundle, an array of bundles or objects, or one object. Empty for anything else."""
    found: list[Item] = []
    for item in value if isinstance(value, list) else [value]:
        inner = item.get("objects") if isinstance(item, dict) else None
        found += filter(_is_object, inner if isinstance(inner, list) else [item])
    return found


def _is_object(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(kind := item.get("type"), str):
        return False
    return str(item.get("id")).startswith(f"{kind}--") or "source_ref" in item


def name_of(item: Item) -> str:
    return str(item.get("name") or item.get("abstract") or item.get("value") or "")


def parents(objects: Iterable[Item]) -> dict[str, Item]:
    """By a sub-technique's id, the relationship that names its technique."""
    return {o["source_ref"]: o for o in objects if o.get("relationship_type") == "subtechnique-of"}


def is_subject(item: Item) -> bool:
    """Whether it says something of its own, and not only who made or may see the others."""
    if item["type"] in ("relationship", "sighting", "marking-definition", "extension-definition"):
        return False
    has_prose = any(item.get(key) for key in PROSE)
    return has_prose or (
        item["type"] != "identity" and bool(item.get("name") or item.get("pattern"))
    )
