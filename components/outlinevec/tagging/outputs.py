"""Tagged reports as a page, and as a layer for ATT&CK Navigator."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from outlinevec import tlp
from outlinevec.errors import OutlinevecError
from outlinevec.pages import render
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.results import Finding, TaggedReport

_TECHNIQUE = re.compile(r"T\d{4}(\.\d{3})?")


def title_of(reports: Sequence[TaggedReport]) -> str:
    """It begins with the strictest of their markings, since what it heads quotes them."""
    marking = tlp.strictest(report.marking for report in reports)
    name = PurePath(reports[0].document).name if len(reports) == 1 else f"{len(reports)} reports"
    return " ".join(f"[{marking}] {name}".split() if marking else name.split())


def render_page(report: TaggedReport) -> Iterator[str]:
    return render("outlinevec.tagging", name=title_of([report]), report=report)


def require_techniques(catalog: Catalog) -> None:
    if other := next((e for e in catalog.entries if not _TECHNIQUE.fullmatch(e.id)), None):
        raise OutlinevecError(
            f"a Navigator layer holds only ATT&CK's techniques, and {other.id!r} is none; give "
            "ATT&CK's bundle as the catalog"
        )


def navigator_layer(reports: Sequence[TaggedReport], catalog: Catalog) -> dict[str, object]:
    """In version 4.5 of the layer format. A technique has its best score in any report."""
    by_id = defaultdict[str, list[Finding]](list)
    for report in reports:
        for finding in report.findings:
            by_id[finding.tag.id].append(finding)
    release = {"attack": catalog.release.partition(".")[0]} if catalog.release else {}
    return {
        "name": (name := title_of(reports)),
        "versions": {**release, "navigator": "4.9.0", "layer": "4.5"},
        "domain": catalog.domain,
        "description": f"Techniques that {reports[0].tagger} found in {name}",
        "sorting": 3,  # the highest score first
        "layout": {"showID": True, "expandedSubtechniques": "annotated"},
        "techniques": [
            {
                "techniqueID": technique,
                "score": max(finding.tag.score for finding in own),
                "comment": "\n".join(dict.fromkeys(s.text for one in own for s in one.evidence)),
            }
            for technique, own in by_id.items()
        ],
        "gradient": {"colors": ["#ffffff", "#e6550d"], "minValue": 0, "maxValue": 1},
    }
