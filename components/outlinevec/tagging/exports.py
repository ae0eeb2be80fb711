"""Tagged reports for other tools. Each format says what is confirmed, and carries the marking."""

import csv
import io
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import PurePath
from textwrap import indent
from typing import Any, NamedTuple

from outlinevec import tlp
from outlinevec.errors import BadQuery
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.results import Finding, Tag, TaggedReport

_Json = dict[str, Any]
_TECHNIQUE = re.compile(r"T\d{4}(\.\d{3})?")
_PLAIN_URL = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w./~%-]*)?", re.ASCII)  # so with no token
_TLP_2 = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"
# A spreadsheet that is set to semicolons or tabs would begin a cell after one, quoted or not.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_COLUMNS = "document title date marking id name status score evidence example"
_NUMBER = re.compile(r"\W*\d[\W\deE]*")


def _title(reports: Sequence[TaggedReport]) -> str:
    """It begins with the strictest of their markings, since what it heads quotes them."""
    marking = tlp.strictest(report.marking for report in reports)
    name = PurePath(reports[0].document).name if len(reports) == 1 else f"{len(reports)} reports"
    return " ".join(f"[{marking}] {name}".split() if marking else name.split())


def as_page(report: TaggedReport) -> bytes:
    from outlinevec.pages import render  # a small host, which imports this module, has no Jinja

    page = render("outlinevec.tagging", name=_title([report]), report=report)
    return "".join(page).encode(errors="replace")


def _name(report: TaggedReport) -> str:
    return " ".join((report.title or PurePath(report.document).name).split())


def _status(tag: Tag) -> str:
    return "confirmed" if tag.confirmed else "suggested"


def _summary(tag: Tag) -> str:
    how = "confirmed by an analyst" if tag.confirmed else f"suggested, probability {tag.score:.2f}"
    return f"{tag.id} {tag.name}: {how}"


def _layer(reports: Sequence[TaggedReport], catalog: Catalog) -> _Json:
    """In version 4.5 of the layer format. A technique has its best score in any report."""
    by_id = defaultdict[str, list[Finding]](list)
    for report in reports:
        for finding in report.findings:
            by_id[finding.tag.id].append(finding)
    release = {"attack": catalog.release.partition(".")[0]} if catalog.release else {}
    marking = tlp.strictest(report.marking for report in reports)
    techniques = [
        {
            "techniqueID": technique,
            "score": (
                best := max((f.tag for f in own), key=lambda t: (t.confirmed, t.score))
            ).score,
            "comment": "\n".join(dict.fromkeys(s.text for one in own for s in one.evidence)),
            "metadata": [{"name": "status", "value": _status(best)}],
        }
        for technique, own in by_id.items()
    ]
    return {
        "name": (name := _title(reports)),
        "versions": {**release, "navigator": "4.9.0", "layer": "4.5"},
        "domain": catalog.domain,
        "description": f"Techniques that {reports[0].tagger} found in {name}",
        "metadata": [{"name": "marking", "value": marking}] if marking else [],
        "sorting": 3,  # the highest score first
        "layout": {"showID": True, "expandedSubtechniques": "annotated"},
        "techniques": techniques,
        "gradient": {"colors": ["#ffffff", "#e6550d"], "minValue": 0, "maxValue": 1},
    }


def _bundle(reports: Sequence[TaggedReport], catalog: Catalog) -> _Json:
    """The attack patterns have no marking or author, since a platform merges them with its own."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    objects, patterns = dict[str, _Json](), dict[str, str]()

    def add(kind: str, **values: object) -> str:
        name = f"{kind}--{uuid.uuid4()}"
        objects[name] = {"type": kind, "spec_version": "2.1", "id": name}
        objects[name] |= {"created": now, "modified": now}
        objects[name] |= {key: value for key, value in values.items() if value != []}
        return name

    author = add("identity", name="outlinevec", identity_class="system")
    for report in reports:
        marks = [_marking_definition(report.marking)] if report.marking else []
        objects |= {one["id"]: one for one in marks}
        own = {"created_by_ref": author, "object_marking_refs": [one["id"] for one in marks]}
        held = list[str]()
        for finding in (findings := report.findings):
            if (tag := finding.tag).id not in patterns:
                cited = [{"source_name": "mitre-attack", "external_id": tag.id}]
                patterns[tag.id] = add("attack-pattern", name=tag.name, external_references=cited)
            # OpenCTI shows a note as Markdown, in which only an indented block stays plain text.
            quotes = (indent(sentence.text, "    ") for sentence in finding.evidence)
            note = add(
                "note",
                abstract=_summary(tag),
                content="\n\n".join([f"Evidence of {tag.id}:", *quotes]),
                labels=[_status(tag)],
                confidence=round(100 * tag.score),
                object_refs=[patterns[tag.id]],
                **own,
            )
            held += [patterns[tag.id], note]
        links = [report.url] if _PLAIN_URL.fullmatch(report.url) else []
        add(
            "report",
            name=_name(report),
            description="\n\n".join(
                [f"Tagged by {report.tagger}.", *(_summary(f.tag) for f in findings)]
            ),
            report_types=["threat-report"],
            published=f"{report.date}T00:00:00Z" if report.date else now,
            external_references=[{"source_name": "original", "url": url} for url in links],
            object_refs=held or [author],  # which may not be empty
            **own,
        )
    return {"type": "bundle", "id": f"bundle--{uuid.uuid4()}", "objects": list(objects.values())}


def _marking_definition(marking: str) -> _Json:
    """STIX 2.1 itself defines the colours of TLP 1.0, and an extension those that 2.0 added."""
    name = next(name for name, label in tlp.STIX_IDS.items() if label == marking)
    both = {"type": "marking-definition", "spec_version": "2.1", "id": name, "name": marking}
    if (colour := marking.removeprefix("TLP:").lower()) in ("clear", "amber+strict"):
        extension = {_TLP_2: {"extension_type": "property-extension", "tlp_2_0": colour}}
        return both | {"created": "2022-10-01T00:00:00.000Z", "extensions": extension}
    definition = {"definition_type": "tlp", "definition": {"tlp": colour}}
    return both | {"created": "2017-01-20T00:00:00.000Z", **definition}


def _events(reports: Sequence[TaggedReport], catalog: Catalog) -> _Json:
    """As MISP itself writes one event, or several."""
    events = [{"Event": _event(report)} for report in reports]
    return events[0] if len(events) == 1 else {"response": events}


def _event(report: TaggedReport) -> _Json:
    """It is unpublished and stays in the organisation. MISP takes no value twice in an event."""

    def galaxy(tag: Tag) -> _Json:
        return {"name": f'misp-galaxy:mitre-attack-pattern="{tag.name} - {tag.id}"'}

    marks = [{"name": report.marking.lower()}] if report.marking else []
    quoted = {sentence.text: sentence.tags for sentence in report.sentences if sentence.tags}
    attributes = [
        {
            "uuid": str(uuid.uuid4()),
            "category": "External analysis",
            "type": "text",
            "value": text,
            "comment": "; ".join(map(_summary, tags)),
            "to_ids": False,
            "disable_correlation": True,
            "distribution": "5",  # the event's
            "Tag": [*marks, *map(galaxy, tags)],
        }
        for text, tags in quoted.items()
    ]
    return {
        "uuid": str(uuid.uuid4()),
        "info": _name(report),
        "date": report.date or datetime.now(UTC).date().isoformat(),
        "published": False,
        "distribution": "0",
        "threat_level_id": "4",  # undefined
        "analysis": "2" if all(one.tag.confirmed for one in report.findings) else "1",
        "Tag": [*marks, *(galaxy(one.tag) for one in report.findings)],
        "Attribute": attributes,
    }


def _table(reports: Sequence[TaggedReport], catalog: Catalog) -> bytes:
    """A row for each tag and sentence. Excel needs the byte order mark to read UTF-8."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS.split())
    for report in reports:
        names = map(_as_text, (PurePath(report.document).name, _name(report)))
        about = *names, report.date or "", report.marking or ""
        for sentence, tag in _evidence(report):
            said = *map(_as_text, (tag.id, tag.name)), _status(tag), tag.score
            writer.writerow([*about, *said, _as_text(sentence), _as_text(tag.example)])
    return text.getvalue().encode("utf-8-sig", "replace")


def _evidence(report: TaggedReport) -> Iterator[tuple[str, Tag]]:
    for finding in report.findings:
        for sentence in finding.evidence:
            yield from ((sentence.text, tag) for tag in sentence.tags if tag.id == finding.tag.id)


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number or a date."""
    return f"'{cell}" if _NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)


class Format(NamedTuple):
    title: str
    suffix: str
    make: Callable[[Sequence[TaggedReport], Catalog], _Json | bytes]

    def fits(self, catalog: Catalog) -> bool:
        return self.make is _table or all(_TECHNIQUE.fullmatch(one.id) for one in catalog.entries)

    def check(self, catalog: Catalog) -> None:
        if not self.fits(catalog):
            other = next(one.id for one in catalog.entries if not _TECHNIQUE.fullmatch(one.id))
            raise BadQuery(
                f"a {self.title} holds only ATT&CK's techniques, and {other!r} is none; give "
                "ATT&CK's bundle as the catalog, or write CSV"
            )

    def write(self, reports: Sequence[TaggedReport], catalog: Catalog) -> bytes:
        self.check(catalog)
        if isinstance(made := self.make(reports, catalog), bytes):
            return made
        return json.dumps(made, indent=1, ensure_ascii=False).encode(errors="replace")


FORMATS = {
    "navigator": Format("Navigator layer", "layer.json", _layer),
    "stix": Format("STIX bundle", "stix.json", _bundle),
    "misp": Format("MISP event", "misp.json", _events),
    "csv": Format("CSV", "csv", _table),
}
