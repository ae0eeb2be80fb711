"""STIX: an object's name governs its description, and a relationship is a link to its other end."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape

from outlinevec import tlp
from outlinevec.document import Block, Document, Link
from outlinevec.reading import stix
from outlinevec.reading.markdown import render_markdown
from outlinevec.reading.stix import Item
from outlinevec.reading.writing import bullets, element, link, section, titled

_ABOUT = "about:"  # the anchor that opens a relationship's description, or ends one
_CLAUSE = re.compile(r"\w[^.!?]*")


def read_objects(objects: Sequence[Item], bundle: Item) -> Document:
    """A `bundle` that was cut from a larger one has the names and the marking from there."""
    current = stix.current(objects)
    names = {item["id"]: stix.name_of(item) for item in current if "id" in item}
    names = bundle.get(stix.NAMES, {}) | names
    related = defaultdict(list)
    for one in current:
        if one["type"] == "relationship":
            verb = one.get("relationship_type", "related-to").replace("-", " ")
            related[one["source_ref"]].append((verb.capitalize(), one["target_ref"], one))
            related[one["target_ref"]].append((f"What {verb} it", one["source_ref"], one))
    subjects = [item for item in current if stix.is_subject(item)]
    parents = {part: one["target_ref"] for part, one in stix.parents(current).items()}
    aliases = [f"/{item['id']}" for item in subjects]
    if len(subjects) == 1:
        body = _body(item := subjects[0], related[item["id"]], names, 2)
        url = str(stix.own_reference(item).get("url", ""))
        document = titled(stix.name_of(item), body, url, aliases)
    else:
        parts = (
            element("h2", stix.name_of(s)) + _body(s, related[s["id"]], names, 3) for s in subjects
        )
        document = titled("", "".join(parts), aliases=aliases)
    stated = tlp.of_label(bundle.get(stix.MARKING))
    marking = tlp.strictest([stated, *map(stix.Markings(objects).of, objects)])
    blocks = tuple(_linked(document.blocks, names, parents))
    return replace(document, blocks=blocks, marking=marking)


def _body(
    item: Item, related: Sequence[tuple[str, str, Item]], names: Mapping[str, str], level: int
) -> str:
    others = [
        a for a in item.get("aliases") or item.get("x_mitre_aliases") or () if a != item.get("name")
    ]
    # As list items, relationships stay out of the lead that stands for the object in training.
    by_verb = defaultdict(list)
    for verb, other, relationship in related:
        if names.get(other) and (text := _markdown(relationship.get("description"))):
            by_verb[verb].append(f'<div id="{_ABOUT}{escape(other)}">{text}</div>')
        elif names.get(other):
            by_verb[verb].append(f'<div id="{_ABOUT}{escape(other)}">{escape(names[other])}</div>')
    by_verb["Refers to"] = [
        link(f"/{r}", names[r]) for r in item.get("object_refs", ()) if names.get(r)
    ]
    return "".join(
        [
            *(_markdown(item.get(key)) for key in stix.PROSE),
            element("pre", item.get("pattern")),
            section("Other names", bullets(map(escape, others)), level),
            section("Detection", _markdown(item.get("x_mitre_detection")), level),
            *(section(verb, bullets(by_verb[verb]), level) for verb in sorted(by_verb)),
        ]
    )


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
