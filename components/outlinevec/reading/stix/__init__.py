"""What every reader of a STIX bundle needs to know of its objects."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from outlinevec import tlp

Item = dict[str, Any]

NAMES = "x_outlinevec_names"  # of the objects that a part of a bundle refers to, by id
MARKING = "x_outlinevec_tlp"  # of a part of a bundle, where what it was cut from said more
CITES = "x_outlinevec_cites"  # set where another object of the bundle claims the same public id
STRATEGY, ANALYTIC = "x-mitre-detection-strategy", "x-mitre-analytic"
PROSE = ("description", "content", "explanation", "objective")
CITATION = re.compile(r"\(Citation:[^)]*\)")
_CODE = re.compile(r"</?code>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_PUBLISHERS = ("mitre-attack", "mitre-mobile-attack", "mitre-ics-attack", "mitre-atlas", "capec")
# By type, how the ids begin that such an object can have. Any other id is one that it cites.
_OWN_IDS = {
    "attack-pattern": r"(?:\w+[.-])?T|CAPEC",
    "course-of-action": r"(?:\w+[.-])?[MT]",
    "malware": r"(?:\w+[.-])?S",
    "tool": r"(?:\w+[.-])?S",
    "intrusion-set": r"(?:\w+[.-])?G",
    "campaign": r"(?:\w+[.-])?CS?\d",
}


def current(objects: Iterable[Item]) -> list[Item]:
    """The last version of each object, unless it is revoked or deprecated."""
    last: dict[object, Item] = {}
    for place, item in enumerate(sorted(objects, key=lambda one: str(one.get("modified", "")))):
        if (key := item.get("id", place)) not in last or _version(item) >= _version(last[key]):
            last[key] = item
    return [
        one for one in last.values() if not (one.get("revoked") or one.get("x_mitre_deprecated"))
    ]


def _version(item: Item) -> tuple[datetime, str, bool]:
    """As text, 10:00:00Z would come after 10:00:00.5Z. The digits past a microsecond count too."""
    stated = str(item.get("modified") or item.get("created")).upper()
    try:
        time = datetime.fromisoformat(stated)
    except ValueError:
        time = datetime.min
    finer = "".join(re.findall(r"\.\d{6}(\d+)", stated)).rstrip("0")
    return time.replace(tzinfo=time.tzinfo or UTC), finer, bool(item.get("revoked"))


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


def listings(item: Item) -> list[Item]:
    """Its references with an `external_id` in the first of MITRE's lists that it names."""
    listed = defaultdict(list)
    for reference in item.get("external_references") or ():
        if reference.get("external_id"):
            listed[reference.get("source_name")].append(reference)
    return next((listed[publisher] for publisher in _PUBLISHERS if publisher in listed), [])


def own_reference(item: Item) -> Item:
    """Where its publisher lists it, with `external_id` and perhaps `url`; or nothing.

    Only `own_references` can tell if another object has a better claim.
    """
    listed = listings(item)
    ids = {str(reference["external_id"]) for reference in listed}
    if not listed or (len(ids) > 1 and not _is_published(item)):
        return {}
    start = "" if item["type"].startswith("x-mitre-") else _OWN_IDS.get(item["type"])
    is_own = start is not None and re.match(start, str(listed[0]["external_id"]), re.I)
    return listed[0] if is_own else {}


def own_references(objects: Iterable[Item]) -> dict[str, Item]:
    """By STIX id. Of several objects that claim one entry, all but MITRE's own only cite it."""
    claims = defaultdict(list)
    for item in objects:
        if reference := own_reference(item):
            claims[str(reference["external_id"])].append((item, reference))
    return {
        item["id"]: reference
        for rivals in claims.values()
        for item, reference in rivals
        if len(rivals) == 1 or _is_published(item)
    }


def _is_published(item: Item) -> bool:
    return "x_mitre_version" in item or "x_capec_version" in item


def public_ids(objects: Iterable[Item]) -> dict[str, str]:
    """By STIX id, one such as T1059.001, or else the STIX id again."""
    own = own_references(named := [item for item in objects if "id" in item])
    return {one["id"]: str(own.get(one["id"], {}).get("external_id", one["id"])) for one in named}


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
