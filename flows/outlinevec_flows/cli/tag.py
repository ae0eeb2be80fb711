"""`outlinevec tag`: the entries of a catalog that each sentence of a report describes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_bytes, write_json
from outlinevec_flows.cli.embed import Model
from outlinevec_flows.cli.output import json_line, print_lines, refuse_overwriting
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.tagging.tagger import TaggedSentence

log = logging.getLogger(__name__)

_LONGEST_NAME, _LONGEST_TEXT = 36, 100


def tag(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The report to tag.", readable=False)
    ],
    catalog: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The entries to tag with: a STIX bundle, CWE's XML, or CSV, JSON or "
            "JSON Lines with `id`, `name` and `description`.",
            readable=False,
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, one for each sentence.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a web page with each tag's evidence.")
    ] = None,
    navigator: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write an ATT&CK Navigator layer.")
    ] = None,
    model: Model = "champion",
    threshold: Annotated[
        float | None,
        typer.Option(
            help="The score that a tag needs. A higher one gives fewer and surer tags. "
            "The default is set from the corpus, and is at least 2.5."
        ),
    ] = None,
) -> None:
    """Tag a report's sentences from a catalog.

    Each sentence gets the entries of the catalog that it describes, such as ATT&CK's techniques.
    Most sentences describe none, and get no tag.
    """
    from outlinevec.tagging import outputs
    from outlinevec.tagging.catalogs import read_catalog
    from outlinevec.tagging.reports import read_report, tag_report

    refuse_overwriting("--html", html, [file, catalog])
    refuse_overwriting("--navigator", navigator, [file, catalog])
    if html and navigator and html.resolve() == navigator.resolve():
        raise OutlinevecError("--html and --navigator name the same file; name two")
    entries = read_catalog(catalog)
    if navigator:
        outputs.require_techniques(entries)
    report, loaded = read_report(file), outlinevec.load(model, workspace=context.obj)
    tagged = tag_report(report, entries, loaded, context.obj, threshold)
    markings = sorted({sentence.marking for sentence in report if sentence.marking})
    name = one_line(" ".join([*(f"[{marking}]" for marking in markings), file.name]))
    if html:
        page = "".join(outputs.render_page(tagged, name, loaded.version))
        write_bytes(html, page.encode(errors="replace"))
    if navigator:
        write_json(navigator, outputs.navigator_layer(tagged, entries, name, loaded.version))
    print_lines((json_line(asdict(one)) for one in tagged) if as_json else _table(tagged))
    count = sum(bool(sentence.tags) for sentence in tagged)
    log.info("%s tagged %d of %d sentences", loaded.version, count, len(tagged))
    for written in filter(None, (html, navigator)):
        log.info("wrote %s", written)


def _table(tagged: "Sequence[TaggedSentence]") -> Iterator[str]:
    rows = [
        (str(s.index), t.id, _cut(t.name, _LONGEST_NAME), f"{t.score:5.1f}", _cut(s.text))
        for s in tagged
        for t in s.tags
    ]
    if rows:
        rows.insert(0, ("#", "id", "name", "score", "sentence"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (one_line("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)


def _cut(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."
