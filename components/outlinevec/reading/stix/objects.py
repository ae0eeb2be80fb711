"""STIX: an object's name governs its description, and a relationship is a link to its other end."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape

from outlinevec import tlp
from outlinevec.document import Block, Document, Link
from outlinevec.reading import stix
from outlinevec.reading.markdown import render_markdown
from outlinevec.reading.stix import Item, observables
from outlinevec.reading.writing import bullets, element, link, section, titled

_ABOUT = "about:"  # the anchor that opens a relationship's description, or ends one
_CLAUSE = re.compile(r"\w[^.!?]*")


def read_objects(objects: Sequence[Item], bundle: Item) -> Document:
    """A `bundle` that was cut from a larger one has the names and the marking from there."""
    current = stix.current(objects)
    by_id = {item["id"]: item for item in current if "id" in item}
    names = bundle.get(stix.NAMES, {}) | {name: stix.name_of(item) for name, item in by_id.items()}
    related, strategies = defaultdict(list), defaultdict(list)
    for one in (item for item in current if item["type"] == "relationship"):
        source, target = one["source_ref"], one["target_ref"]
        verb = one.get("relationship_type", "related-to").replace("-", " ")
        if (
            verb == "detects"
            and source.startswith(stix.STRATEGY)
            and {source, target} <= by_id.keys()
        ):
            strategies[target].append(by_id[source])
        else:
            related[source].append((verb.capitalize(), target, one))
            related[target].append((f"What {verb} it", source, one))
    joined = {one["id"] for listed in strategies.values() for one in listed}
    joined.update(one["id"] for item in current for one in _analytics(item, by_id))
    subjects = [item for item in current if stix.is_subject(item) and item["id"] not in joined]
    nameless = {name: item for name, item in by_id.items() if not stix.is_subject(item)}
    observed = {name: observables.values(item) for name, item in nameless.items()}

    def body(item: Item, level: int) -> str:
        detection = _markdown(item.get("x_mitre_detection")) + "".join(
            section(stix.name_of(one), _said(one, by_id), level + 1)
            for one in strategies[item["id"]]
        )
        referred = (r for r in item.get("object_refs", ()) if names.get(r) and not observed.get(r))
        return "".join(
            [
                _said(item, by_id),
                section("Other names", bullets(map(escape, _other_names(item))), level),
                section("Detection", detection, level),
                _relationships(
                    related[item["id"]], [link(f"/{r}", names[r]) for r in referred], names, level
                ),
            ]
        )

    listed = "".join(map(_code, observed.values()))
    aliases = [f"/{name}" for name in (*(item["id"] for item in subjects), *sorted(joined))]
    if len(subjects) == 1:
        own = {} if bundle.get(stix.CITES) else stix.own_reference(subjects[0])
        html = body(subjects[0], 2) + section("Observables", listed)
        document = titled(stix.name_of(subjects[0]), html, str(own.get("url", "")), aliases)
    elif subjects:
        html = "".join(element("h2", stix.name_of(item)) + body(item, 3) for item in subjects)
        document = titled("", html + section("Observables", listed), aliases=aliases)
    else:
        document = titled("Observables" if listed else "", listed)
    stated = tlp.of_label(bundle.get(stix.MARKING))
    marking = tlp.strictest([stated, *map(stix.Markings(objects).of, objects)])
    parents = {part: one["target_ref"] for part, one in stix.parents(current).items()}
    blocks = tuple(_linked(document.blocks, names, parents))
    return replace(document, blocks=blocks, marking=marking)


def _said(item: Item, by_id: Mapping[str, Item]) -> str:
    """Its prose, with its ids and values as code, which is searched and not trained on."""
    own = stix.own_reference(item).get("external_id")
    values = (one for one in observables.values(item) if one != stix.name_of(item))
    return "".join(
        [
            element("pre", own),
            *(_markdown(item.get(key)) for key in stix.PROSE),
            element("pre", item.get("pattern")),
            _code(values),
            _code(one for one in observables.cited(item) if one != own),
            *(_said(analytic, by_id) for analytic in _analytics(item, by_id)),
        ]
    )


def _analytics(item: Item, by_id: Mapping[str, Item]) -> list[Item]:
    named = item.get("x_mitre_analytic_refs", ()) if item["type"] == stix.STRATEGY else ()
    return [by_id[name] for name in named if name in by_id and name.startswith(stix.ANALYTIC)]


def _other_names(item: Item) -> list[str]:
    names = item.get("aliases") or item.get("x_mitre_aliases") or ()
    return [name for name in names if name != item.get("name")]


def _relationships(
    related: Sequence[tuple[str, str, Item]],
    referred: list[str],
    names: Mapping[str, str],
    level: int,
) -> str:
    """As list items, they stay out of the lead that stands for the object in training."""
    by_verb = defaultdict(list, {"Refers to": referred})
    for verb, other, relationship in related:
        if names.get(other):
            text = _markdown(relationship.get("description")) or escape(names[other])
            by_verb[verb].append(f'<div id="{_ABOUT}{escape(other)}">{text}</div>')
    return "".join(section(verb, bullets(by_verb[verb]), level) for verb in sorted(by_verb))


def _code(lines: Iterable[str]) -> str:
    return element("pre", "\n".join(lines))


def _markdown(text: object) -> str:
    return render_markdown(stix.CITATION.sub("", str(text))) if text and str(text).strip() else ""


def _linked(
    blocks: Sequence[Block], names: Mapping[str, str], parents: Mapping[str, str]
) -> Iterator[Block]:
    """A link governs one sentence, so each clause of a relationship's description gets its own.

    What is said of a sub-technique is also said of its technique, as on ATT&CK's pages.
    """
    other = ""
    for block in blocks:
        opened = [anchor for anchor in block.anchors if anchor.startswith(_ABOUT)]
        other = opened[-1].removeprefix(_ABOUT) if opened else "" if block.level else other
        if other in names and block.role != "code":
            spans = [found.span() for found in _CLAUSE.finditer(block.text)]
            ends = [end for end in (other, parents.get(other, "")) if end in names]
            added = (Link(*span, f"/{end}", names[end]) for end in ends for span in spans)
            block = replace(block, links=(*block.links, *added))
        yield block
