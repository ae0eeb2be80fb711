"""What every reader of a STIX bundle needs to know of its objects."""

import re
from collections.abc import Iterable
from typing import Any

Item = dict[str, Any]

CITATION = re.compile(r"\(Citation:[^)]*\)")
_CODE = re.compile(r"</?code>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_PUBLISHERS = ("mitre-attack", "mitre-mobile-attack", "mitre-ics-attack", "mitre-atlas", "capec")


def current(objects: Iterable[Item]) -> list[Item]:
    """The last version of each object, unless it is revoked or deprecated."""
    by_age = sorted(objects, key=lambda item: str(item.get("modified", "")))
    last = {item.get("id", place): item for place, item in enumerate(by_age)}.values()
    return [item for item in last if not (item.get("revoked") or item.get("x_mitre_deprecated"))]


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
