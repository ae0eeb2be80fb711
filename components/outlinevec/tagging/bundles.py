"""A STIX bundle as a catalog. ATT&CK's has examples, actors' profiles and advice."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from outlinevec.reading import stix
from outlinevec.reading.stix import Item
from outlinevec.tagging.entries import Catalog, Entry, Example, Profile
from outlinevec.tagging.words import sentences_of

_DOMAINS = {"mitre-mobile-attack": "mobile-attack", "mitre-ics-attack": "ics-attack"}
_ACTORS = ("intrusion-set", "threat-actor", "campaign")
_ACTOR_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*/(?:groups|campaigns)/[^()]*\)")
_IN_CAMPAIGN = re.compile(r"^(?:During|For|In) (?:the )?the attacker, ")


def from_bundle(origin: str, objects: Sequence[Item]) -> Catalog:
    """Its techniques or, if it has none, whatever has a name and a description."""
    current = stix.current(objects)
    named = [item for item in current if item.get("name")]
    chosen = [item for item in named if item["type"] == "attack-pattern"] or [
        item for item in named if item.get("description") and item["type"] != "identity"
    ]
    ids, by_id = stix.public_ids(chosen), {item["id"]: item for item in named if "id" in item}
    uses = [o for o in current if o.get("relationship_type") == "uses" and o["target_ref"] in ids]
    used = defaultdict[str, list[str]](list)
    for use in uses:
        used[use["source_ref"]].append(ids[use["target_ref"]])
    described = [use for use in uses if _prose(use)]
    users = [user for user in used if _prose(by_id.get(user, {}))]
    chains = {p["kill_chain_name"] for item in chosen for p in item.get("kill_chain_phases", ())}
    domain = {"domain": _DOMAINS[min(chains)]} if chains and chains <= _DOMAINS.keys() else {}
    return Catalog.of(
        origin,
        (Entry(ids[item["id"]], item["name"], _prose(item)) for item in chosen),
        examples=tuple(_example(use, ids[use["target_ref"]], by_id) for use in described),
        profiles=tuple(Profile(_prose(by_id[user]), tuple(used[user])) for user in users),
        asides=tuple(_asides([item for item in current if item.get("id") not in ids])),
        successors=_successors(objects, ids),
        release=_release(named, chosen),
        **domain,
    )


def _prose(item: Item) -> str:
    return stix.prose(item.get("description") or "")


def _example(use: Item, entry: str, by_id: Mapping[str, Item]) -> Example:
    """A tool keeps its name, which says what it does. That of a group or of malware does not."""
    user = by_id.get(use["source_ref"], {})
    general = stix.prose(_ACTOR_LINK.sub("the attacker", use["description"]))
    if user.get("type") in ("malware", *_ACTORS):
        stand_in = "the malware" if user["type"] == "malware" else "the attacker"
        if user["name"] in general:
            before, _, after = general.partition(user["name"])
            general = general if after[:1].isalnum() else before + stand_in + after
    general = _IN_CAMPAIGN.sub("", general)
    cited = (str(one.get("source_name", "")) for one in use.get("external_references", ()))
    return Example(entry, _prose(use), general[:1].upper() + general[1:], next(cited, ""))


def _asides(objects: Sequence[Item]) -> Iterator[str]:
    """Advice, who the actors are, and lines of bibliography."""
    for item in objects:
        is_advice = item.get("relationship_type") == "mitigates"
        if is_advice or item["type"] in (*_ACTORS, "x-mitre-analytic"):
            yield from sentences_of(_prose(item))
        if item["type"] in _ACTORS:
            cited = item.get("external_references", ())
            yield from (one["description"] for one in cited if one.get("url") and _prose(one))


def _successors(objects: Sequence[Item], ids: Mapping[str, str]) -> dict[str, str]:
    replacing = (item for item in objects if item.get("relationship_type") == "revoked-by")
    later, found = {item["source_ref"]: item["target_ref"] for item in replacing}, {}
    for item in objects:
        if (last := str(item.get("id"))) in later and last not in ids:
            seen = set()
            while last in later and last not in ids and last not in seen:
                seen.add(last)
                last = later[last]
            if last in ids and (old := stix.own_reference(item).get("external_id")):
                found[old] = ids[last]
    return {old: found[old] for old in sorted(found.keys() - ids.values())}


def _release(named: Sequence[Item], chosen: Sequence[Item]) -> str:
    """Without a collection object, the last change tells: releases come in April and October."""
    for item in named:
        if item["type"] == "x-mitre-collection" and item.get("x_mitre_version"):
            return str(item["x_mitre_version"])
    own = (o for o in chosen if stix.own_reference(o).get("source_name", "").endswith("-attack"))
    last = re.match(r"(20\d\d)-(\d\d)", max((str(o.get("modified", "")) for o in own), default=""))
    if not last:
        return ""
    return str(max(1, 2 * (int(last[1]) - 2017) + (int(last[2]) + 2) // 6))
