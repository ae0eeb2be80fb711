"""MISP: each event is a document. Its reports and texts are prose, and the rest a table."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.reading.writing import element, paragraphs, section, table, titled
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Found, Names, Pieces

_PROSE_TYPES = ("text", "comment", "other", "email-body")
_TAGGED = ("Attribute", "Object", "EventReport")
_TAGS = ("Tag", "EventTag", "AttributeTag")
_GALAXY_TAG = re.compile(r'misp-galaxy:([^=]+)=\s*"?(.+?)"?', re.I)
_PROSE_WORDS = 4
_HEADING = re.compile(r"(</?h)([1-6])\b")

Item = dict[str, Any]


def events_in(value: Any) -> list[Item]:
    """One event, an array of them, or a search's response. Empty for anything else."""
    if isinstance(value, dict):
        value = value.get("response", value)
    items = value if isinstance(value, list) else [value]
    events = (item.get("Event", item) for item in items if isinstance(item, dict))
    return [
        event
        for event in events
        if isinstance(event, dict)
        and isinstance(event.get("info"), str)
        and event.keys() & {"Attribute", "Object", "EventReport", "threat_level_id", "Orgc"}
    ]


def split(events: Sequence[Item], path: str) -> Pieces:
    names = Names(path)
    for event in events:
        name, day = names.of(event.get("uuid"), event["info"]), str(event.get("date"))
        yield Found(name, json.dumps({"Event": event}).encode(), published=published_day(day))


def read_event(event: Item) -> Document:
    from outlinevec.reading.markdown import render_markdown

    parts = [_attributes(_live(event, "Attribute"))]
    for report in _live(event, "EventReport"):
        body = _HEADING.sub(_lowered, render_markdown(report.get("content") or ""))
        parts.append(section(report.get("name"), body))
    for item in _live(event, "Object"):
        body = paragraphs(item.get("comment")) + _attributes(_live(item, "Attribute"))
        parts.append(section(item.get("name"), body))
    clusters = {one.get("value"): one for part in _tagged(event) for one in _clusters(part)}
    for value, cluster in clusters.items():
        meta = cluster.get("meta") or {}
        known_as = (one for key in ("external_id", "synonyms") for one in _listed(meta.get(key)))
        names = element("pre", "\n".join(map(str, known_as)))
        parts.append(element("h2", value) + paragraphs(cluster.get("description")) + names)
    tags = dict.fromkeys(row for part in _tagged(event) for row in _subjects(part))
    rows = [row for row in tags if row[0] not in clusters]
    parts.append(section("Tags", table([("Value", "Type"), *rows] if rows else [])))
    return replace(titled(event["info"], "".join(parts)), marking=_marking(event))


def _tagged(item: Item) -> Iterator[Item]:
    yield item
    for key in _TAGGED:
        for part in _live(item, key):
            yield from _tagged(part)


def _clusters(item: Item) -> list[Item]:
    return [one for galaxy in _live(item, "Galaxy") for one in _live(galaxy, "GalaxyCluster")]


def _subjects(item: Item) -> Iterator[tuple[str, str]]:
    """Its galaxy tags and free tags, each with its kind. A taxonomy's tags only grade an event."""
    for tag in (tag for key in _TAGS for tag in _listed(item.get(key))):
        name = str(tag.get("Tag", tag).get("name") or "" if isinstance(tag, dict) else tag).strip()
        if galaxy := _GALAXY_TAG.fullmatch(name):
            yield galaxy[2], galaxy[1]
        elif name and ":" not in name:
            yield name, "tag"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _marking(item: Item) -> str | None:
    """The strictest tag of the event or of any part, since they are stored and read as one."""
    parts = (part for key in _TAGGED for part in item.get(key) or ())
    own = tlp.of_fields({key: item.get(key) for key in _TAGS})
    return tlp.strictest([own, *map(_marking, parts)])


def _lowered(tag: re.Match[str]) -> str:
    """A report's own headings go below its name."""
    return f"{tag[1]}{min(6, int(tag[2]) + 2)}"


def _live(parent: Item, key: str) -> list[Item]:
    return [item for item in parent.get(key) or () if item.get("deleted") not in (True, "1")]


def _attributes(attributes: Sequence[Item]) -> str:
    prose, rows, remarks = [], [], []
    for one in attributes:
        value, comment = str(one.get("value") or ""), one.get("comment")
        if one.get("type") in _PROSE_TYPES and len(value.split()) >= _PROSE_WORDS:
            prose.append(paragraphs(value))
        elif "\n" in value:  # a rule
            prose.append(element("pre", value))
        else:
            rows.append((value, one.get("type")))
        remarks.append(comment)
    said = "".join(map(paragraphs, dict.fromkeys(remarks)))
    return "".join(prose) + said + table([("Value", "Type"), *rows] if rows else [])
