"""A STIX bundle's objects, and a MISP export's events, as a document each."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from outlinevec import stix
from outlinevec.sources.dates import published_day
from outlinevec.sources.dumps.names import Names
from outlinevec.sources.found import Found, Quarantined
from outlinevec.stix import Item

_OF_A_RELATIONSHIP = ("type", "relationship_type", "source_ref", "target_ref", "description")


def of_stix(objects: Sequence[Item], path: str) -> Iterator[Found | Quarantined]:
    """Each is a bundle again: the object, its relationships, and the names at their other ends."""
    current, names = stix.current(objects), Names(path)
    by_id = {item.get("id"): item for item in current}
    touching = defaultdict(list)
    for item in sorted(current, key=lambda item: str(item.get("id"))):
        if item["type"] == "relationship":
            for end in {item["source_ref"], item["target_ref"]}:
                touching[end].append({key: item[key] for key in _OF_A_RELATIONSHIP if key in item})

    parents = stix.parents(one for listed in touching.values() for one in listed)

    def bundle(subjects: list[Item]) -> bytes:
        own = [one for item in subjects for one in touching[item["id"]]]
        above = dict.fromkeys(one["target_ref"] for one in own if one["target_ref"] in parents)
        own += [parents[part] for part in above if parents[part] not in own]
        ends = [one[end] for one in own for end in ("source_ref", "target_ref")]
        ends += [ref for item in subjects for ref in item.get("object_refs", ())]
        known = (by_id[end] for end in dict.fromkeys(ends) if end in by_id)
        names_by_id = {item["id"]: stix.name_of(item) for item in known}
        return json.dumps({"objects": [*subjects, *own], stix.NAMES: names_by_id}).encode()

    subjects = [item for item in current if stix.is_subject(item)]
    # A feed's thousands of bare indicators are one document, in which a search still finds them.
    bare = [
        item for item in subjects if item["type"] == "indicator" and not item.get("description")
    ]
    listed = {item["id"] for item in bare}
    for item in subjects:
        if item["id"] not in listed:
            day = published_day(str(item.get("published") or item.get("created") or ""))
            yield Found(names.of(stix.public_id(item)), bundle([item]), published=day)
    if bare:
        yield Found(names.of("indicators"), bundle(bare))
    if not subjects:
        yield Quarantined(path, "empty", "no current object of the bundle has a name or any prose")


def of_misp(events: Sequence[Item], path: str) -> Iterator[Found]:
    names = Names(path)
    for event in events:
        name, day = (
            names.of(event.get("uuid"), event["info"]),
            published_day(str(event.get("date"))),
        )
        yield Found(name, json.dumps({"Event": event}).encode(), published=day)
