"""A report's tags by entry: for the page, and for ATT&CK Navigator."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from outlinevec.errors import OutlinevecError
from outlinevec.pages import render
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.tagger import Tag, TaggedSentence

_TECHNIQUE = re.compile(r"T\d{4}(\.\d{3})?")


@dataclass(frozen=True)
class Finding:
    """An entry's best tag, and every sentence that has it."""

    tag: Tag
    evidence: list[TaggedSentence]


def findings(sentences: Sequence[TaggedSentence]) -> list[Finding]:
    """Best first."""
    tags, evidence = defaultdict(list), defaultdict(list)
    for sentence in sentences:
        for tag in sentence.tags:
            tags[tag.id].append(tag)
            evidence[tag.id].append(sentence)
    found = (Finding(max(own, key=lambda t: t.score), evidence[n]) for n, own in tags.items())
    return sorted(found, key=lambda finding: -finding.tag.score)


def render_page(sentences: Sequence[TaggedSentence], name: str, model: str) -> Iterator[str]:
    found = findings(sentences)
    return render("outlinevec.tagging", name=name, model=model, sentences=sentences, findings=found)


def require_techniques(catalog: Catalog) -> None:
    if other := next((e for e in catalog.entries if not _TECHNIQUE.fullmatch(e.id)), None):
        raise OutlinevecError(
            f"a Navigator layer holds only ATT&CK's techniques, and {other.id!r} is none; give "
            "ATT&CK's bundle as the catalog"
        )


def navigator_layer(
    sentences: Sequence[TaggedSentence], catalog: Catalog, name: str, model: str
) -> dict[str, object]:
    """In version 4.5 of the layer format."""
    found = findings(sentences)
    scores = [finding.tag.score for finding in found]
    release = {"attack": catalog.release.partition(".")[0]} if catalog.release else {}
    return {
        "name": name,
        "versions": {**release, "navigator": "4.9.0", "layer": "4.5"},
        "domain": catalog.domain,
        "description": f"Techniques that the model {model} found in {name}",
        "sorting": 3,  # the highest score first
        "layout": {"showID": True, "expandedSubtechniques": "annotated"},
        "techniques": [
            {
                "techniqueID": finding.tag.id,
                "score": finding.tag.score,
                "comment": "\n".join(dict.fromkeys(s.text for s in finding.evidence)),
            }
            for finding in found
        ],
        "gradient": {
            "colors": ["#ffffff", "#e6550d"],
            "minValue": 0,
            "maxValue": max([1, *scores]),
        },
    }
