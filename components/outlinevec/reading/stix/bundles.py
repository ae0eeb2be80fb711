"""A STIX bundle as a dump, with a document for each object."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from outlinevec import tlp
from outlinevec.reading import stix
from outlinevec.reading.stix import Item, observables
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Found, Names, Pieces, Quarantined

_OF_A_RELATIONSHIP = ("type", "relationship_type", "source_ref", "target_ref", "description")
_ENDS = ("source_ref", "target_ref")


class _Graph:
    """A bundle's current objects. What is TLP:RED is in no other's document, not even by name."""

    def __init__(self, objects: Sequence[Item]) -> None:
        self.items, markings = stix.current(objects), stix.Markings(objects)
        self.by_id = {item.get("id"): item for item in self.items}
        stated = {id(item): markings.of(item) for item in self.items}  # some have no STIX id
        marked = {name: stated[id(item)] for name, item in self.by_id.items() if name}
        marked |= observables.inherited({name: self.by_id[name] for name in marked}, marked)
        self._marked = {
            id(item): tlp.strictest(
                [stated[id(item)], *(marked.get(item.get(key)) for key in ("id", *_ENDS))]
            )
            for item in self.items
        }
        self._own = stix.own_references(self.items)
        links = (item for item in self.items if item["type"] == "relationship")
        self.links = sorted(links, key=lambda link: str(link.get("id")))
        self._parents, self._touching = stix.parents(self.links), defaultdict(list)
        for link in self.links:
            for end in {link[end] for end in _ENDS}:
                self._touching[end].append(link)

    def marking(self, item: Item) -> str | None:
        """A relationship is as strictly marked as either of its ends."""
        return self._marked[id(item)] if id(item) in self._marked else stix.Markings().of(item)

    def is_red(self, item: Item) -> bool:
        return self.marking(item) == tlp.RED

    def parts(self, subjects: Sequence[Item], skipped: Collection[str] = ()) -> list[Item]:
        """The nameless observables that they lead to, and the means of detecting them."""
        is_red, found = self.is_red(subjects[0]), {}
        reached = [item for subject in subjects for item in self._related(subject, is_red)]
        reached += (item for subject in subjects for item in self._referred(subject))
        for item in reached:
            is_new = item["id"] not in found and item["id"] not in skipped
            if is_new and (is_red or not self.is_red(item)):
                found[item["id"]] = item
                reached += self._referred(item)
        own = {subject["id"] for subject in subjects}
        return [item for name, item in found.items() if name not in own]

    def _related(self, subject: Item, is_red: bool) -> Iterator[Item]:
        for link in self._touching[subject["id"]]:
            is_target = link["target_ref"] == subject["id"]
            other = self.by_id.get(link["source_ref" if is_target else "target_ref"])
            if other and (is_red or not self.is_red(link)):
                detects = is_target and link.get("relationship_type") == "detects"
                is_one = _is_nameless(other) and other["type"] != observables.OBSERVED
                if is_one or (detects and other["type"] == stix.STRATEGY):
                    yield other

    def _referred(self, item: Item) -> Iterator[Item]:
        for other in filter(None, map(self.by_id.get, observables.references(item))):
            if _is_nameless(other) or (item["type"], other["type"]) == (
                stix.STRATEGY,
                stix.ANALYTIC,
            ):
                yield other

    def bundle(self, subjects: Sequence[Item], parts: Sequence[Item] = ()) -> bytes:
        """The objects, their relationships, and the names at those relationships' other ends."""
        is_red = self.is_red(subjects[0])

        def allowed(item: Item) -> bool:
            return is_red or not self.is_red(item)

        own = [link for item in subjects for link in filter(allowed, self._touching[item["id"]])]
        above = filter(
            None, map(self._parents.get, dict.fromkeys(one["target_ref"] for one in own))
        )
        own += [link for link in above if link not in own and allowed(link)]
        ends = [link[end] for link in own for end in _ENDS]
        ends += [ref for item in subjects for ref in item.get("object_refs", ())]
        shown = list(filter(allowed, filter(None, map(self.by_id.get, dict.fromkeys(ends)))))
        cut = ({key: link[key] for key in _OF_A_RELATIONSHIP if key in link} for link in own)
        piece: Item = {"objects": [*subjects, *parts, *cut]}
        piece[stix.NAMES] = {item["id"]: stix.name_of(item) for item in shown}
        if stix.own_reference(subjects[0]) and subjects[0]["id"] not in self._own:
            piece[stix.CITES] = True
        marking = tlp.strictest(map(self.marking, (*subjects, *parts, *own, *shown)))
        if marking != tlp.strictest(map(stix.Markings().of, subjects)):
            piece[stix.MARKING] = marking
        return json.dumps(piece).encode()


def split(objects: Sequence[Item], path: str) -> Pieces:
    """Each piece is a bundle again."""
    graph, names = _Graph(objects), Names(path)
    subjects = [item for item in graph.items if stix.is_subject(item)]
    former, public = _former_paths(subjects, path), stix.public_ids(subjects)
    joined: set[str] = set()

    def parts_of(holders: Sequence[Item]) -> list[Item]:
        parts, is_red = graph.parts(holders), graph.is_red(holders[0])
        joined.update(item["id"] for item in parts if graph.is_red(item) == is_red)
        return parts

    def document(item: Item, parts: Sequence[Item]) -> Found:
        name, before = names.of(public[item["id"]]), former[item["id"]]
        paths = {former[part["id"]]: part["id"] for part in parts if part["id"] in former}

        def without(gone: Collection[str]) -> bytes:
            return graph.bundle([item], graph.parts([item], [paths[one] for one in gone]))

        day = published_day(str(item.get("published") or item.get("created") or ""))
        found = Found(name, graph.bundle([item], parts), published=day)
        renamed = None if name == before else before
        return replace(found, renamed=renamed, joined=tuple(paths), without=without)

    held = {item["id"]: parts_of([item]) for item in subjects if not _is_bare(item)}
    for item in subjects:
        if item["id"] in held and item["id"] not in joined:
            yield document(item, held[item["id"]])
    # A feed's thousands of bare indicators are one document, in which a search still finds them.
    for name, some in _by_marking("indicators", list(filter(_is_bare, subjects)), graph):
        yield Found(names.of(name), graph.bundle(some, parts_of(some)))
    red = {item["id"] for item in subjects if graph.is_red(item)}
    for link in filter(graph.is_red, graph.links):
        if red.isdisjoint(link[end] for end in _ENDS):
            name = names.of(link.get("id"), json.dumps(link))
            yield Found(name, graph.bundle([_as_note(link, graph)]))

    nameless = (item for item in graph.items if _is_nameless(item) and item["id"] not in joined)
    loose, others = list(filter(observables.values, nameless)), tuple(sorted({*former.values()}))
    for name, some in _by_marking("observables", loose, graph):
        content = graph.bundle(some)

        def unless_all(gone: Collection[str], content: bytes = content) -> bytes | None:
            return None if len(gone) == len(others) else content  # the bundle was forgotten

        yield Found(names.of(name), content, joined=others, without=unless_all)
    if not (subjects or loose):
        yield Quarantined(
            path, "empty", "no current object of the bundle has a name, a value or prose"
        )


def _is_bare(item: Item) -> bool:
    return item["type"] == "indicator" and not item.get("description")


def _is_nameless(item: Item) -> bool:
    return observables.is_observable(item) and not stix.is_subject(item)


def _by_marking(
    name: str, items: Sequence[Item], graph: _Graph
) -> Iterator[tuple[str, list[Item]]]:
    for suffix, is_red in (("", False), ("-tlp-red", True)):
        if some := [item for item in items if graph.is_red(item) == is_red]:
            yield name + suffix, some


def _former_paths(subjects: Sequence[Item], path: str) -> dict[str, str]:
    """A catalog or list of forgotten documents may name an object by an id that it cites."""
    names = Names(path)
    return {
        item["id"]: f"{path}/indicators"
        if _is_bare(item)
        else names.of(next((one["external_id"] for one in stix.listings(item)), item["id"]))
        for item in subjects
    }


def _as_note(link: Item, graph: _Graph) -> Item:
    """A TLP:RED relationship that neither of its ends' documents may hold."""
    source, target = (stix.name_of(graph.by_id.get(link[end], {})) for end in _ENDS)
    return {
        "type": "note",
        "id": f"note--{link.get('id')}",
        "abstract": f"{source} {link.get('relationship_type', 'related-to')} {target}".strip(),
        "content": link.get("description") or tlp.RED,
        "object_refs": [link[end] for end in _ENDS],
        "labels": [tlp.RED],
    }
