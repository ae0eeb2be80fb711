"""`outlinevec tag`: the entries of a catalog that reports describe."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_bytes, write_json
from outlinevec_flows.cli.output import json_line, print_lines, refuse_overwriting
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.tagging.results import TaggedReport

log = logging.getLogger(__name__)

_LONGEST_NAME, _LONGEST_TEXT = 36, 100


def tag(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The reports, or folders of them.", readable=False),
    ],
    catalog: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The entries to tag with: a STIX bundle, CWE's XML, or CSV, JSON or JSON Lines "
            "with `id`, `name` and `description`. The default is the workspace's catalog.",
            readable=False,
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, one for each sentence.")
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a web page with one report's tags and evidence."),
    ] = None,
    navigator: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write an ATT&CK Navigator layer.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model whose vectors the tagger reads. The default is `base`."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            help="The probability that a tag needs, unless it is stated or confirmed. A higher "
            "one gives fewer and surer tags. The default is 0.35."
        ),
    ] = None,
) -> None:
    """Tag reports from a catalog.

    Each report gets the entries of the catalog that it describes, such as ATT&CK's techniques,
    with the sentences that show them. The first call with a catalog builds its tagger.
    """
    from outlinevec.taggers import tag_files
    from outlinevec.tagging import outputs

    given = [*files, *filter(None, [catalog])]
    refuse_overwriting("--html", html, given)
    refuse_overwriting("--navigator", navigator, given)
    if html and navigator and html.resolve() == navigator.resolve():
        raise OutlinevecError("--html and --navigator name the same file; name two")
    entries, tagged = tag_files(files, catalog, model, context.obj, threshold)
    if navigator:
        outputs.require_techniques(entries)
    reports: list[TaggedReport] = []
    for report in tagged:
        if html and reports:
            raise OutlinevecError("--html shows one report; name only one")
        reports.append(report)
        lines = (json_line(asdict(one)) for one in report.sentences)
        print_lines(lines if as_json else _table(report))
        count, total = sum(bool(one.tags) for one in report.sentences), len(report.sentences)
        log.info("%s tagged %d of %d sentences", report.tagger, count, total)
    refuse_overwriting("--navigator", navigator, (Path(one.document) for one in reports))
    refuse_overwriting("--html", html, [Path(reports[0].document)])
    if html:
        write_bytes(html, "".join(outputs.render_page(reports[0])).encode(errors="replace"))
    if navigator:
        write_json(navigator, outputs.navigator_layer(reports, entries))
    for written in filter(None, (html, navigator)):
        log.info("wrote %s", written)


def _table(report: "TaggedReport") -> Iterator[str]:
    yield one_line(f"{report.document} [{report.marking}]" if report.marking else report.document)
    rows = [
        (
            one.tag.id,
            _cut(one.tag.name, _LONGEST_NAME),
            f"{one.tag.score:.2f}",
            "confirmed" if one.tag.confirmed else "stated" if one.stated else "",
            _cut(one.evidence[0].text),
        )
        for one in report.findings
    ]
    if rows:
        rows.insert(0, ("id", "name", "score", "", "best sentence"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from (one_line("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)


def _cut(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."
