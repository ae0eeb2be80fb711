"""A STIX bundle as a dump, with a document for each object."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from outlinevec import tlp
from outlinevec.reading import stix
from outlinevec.reading.stix import Item
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Found, Names, Pieces, Quarantined

_OF_A_RELATIONSHIP = ("type", "relationship_type", "source_ref", "target_ref", "description")
_ENDS = ("source_ref", "target_ref")


def split(objects: Sequence[Item], path: str) -> Pieces:
    """Each is a bundle again: the object, its relationships, and the names at their other ends.

    What is marked TLP:RED is in no other object's document, not even by name.
    """
    current, names, markings = stix.current(objects), Names(path), stix.Markings(objects)
    by_id = {item.get("id"): item for item in current}
    marked = {name: markings.of(item) for name, item in by_id.items()}
    touching, links = defaultdict(list), []
    for item in sorted(current, key=lambda item: str(item.get("id"))):
        if item["type"] == "relationship":
            for end in {item["source_ref"], item["target_ref"]}:
                touching[end].append(item)
            links.append(item)

    parents = stix.parents(one for listed in touching.values() for one in listed)

    def marking_of(link: Item) -> str | None:
        ends = (marked.get(link[end]) for end in _ENDS)
        return tlp.strictest([markings.of(link), *ends])

    def bundle(subjects: list[Item]) -> bytes:
        barred = tlp.RED if markings.of(subjects[0]) != tlp.RED else ""
        own = [
            one for item in subjects for one in touching[item["id"]] if marking_of(one) != barred
        ]
        above = dict.fromkeys(one["target_ref"] for one in own if one["target_ref"] in parents)
        own += [parents[part] for part in above if parents[part] not in own]
        own = [one for one in own if marking_of(one) != barred]
        ends = [one[end] for one in own for end in _ENDS]
        ends += [ref for item in subjects for ref in item.get("object_refs", ())]
        shown = [end for end in dict.fromkeys(ends) if end in by_id and marked[end] != barred]
        cut = ({key: one[key] for key in _OF_A_RELATIONSHIP if key in one} for one in own)
        part: Item = {"objects": [*subjects, *cut]}
        part[stix.NAMES] = {end: stix.name_of(by_id[end]) for end in shown}
        marking = tlp.strictest([*map(markings.of, (*subjects, *own)), *map(marked.get, shown)])
        if marking != tlp.strictest(map(stix.Markings().of, subjects)):
            part[stix.MARKING] = marking
        return json.dumps(part).encode()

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
    for name, is_red in (("indicators", False), ("indicators-tlp-red", True)):
        if some := [item for item in bare if (marked[item["id"]] == tlp.RED) == is_red]:
            yield Found(names.of(name), bundle(some))
    red = {item["id"] for item in subjects if marked[item["id"]] == tlp.RED}
    for link in links:
        if marking_of(link) == tlp.RED and red.isdisjoint(link[end] for end in _ENDS):
            yield Found(names.of(link.get("id"), json.dumps(link)), bundle([_as_note(link, by_id)]))
    if not subjects:
        yield Quarantined(path, "empty", "no current object of the bundle has a name or any prose")


def _as_note(link: Item, by_id: Mapping[object, Item]) -> Item:
    """A TLP:RED relationship that neither of its ends' documents may hold."""
    source, target = (stix.name_of(by_id.get(link[end], {})) for end in _ENDS)
    return {
        "type": "note",
        "id": f"note--{link.get('id')}",
        "abstract": f"{source} {link.get('relationship_type', 'related-to')} {target}".strip(),
        "content": link.get("description") or tlp.RED,
        "object_refs": [link[end] for end in _ENDS],
        "labels": [tlp.RED],
    }
