"""`outlinevec tag`: the entries of a catalog that reports describe."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_bytes
from outlinevec_flows.cli.output import in_columns, json_line, print_lines, refuse_overwriting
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
    stix: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a STIX 2.1 bundle.")
    ] = None,
    misp: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a MISP event for each report.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a row for each tag and sentence.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model whose vectors the tagger reads. The default is `base`."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            help="The probability that a tag needs, unless it is stated or confirmed. A higher "
            "one gives fewer and surer tags. The default is 0.4, or 0.3 with few examples."
        ),
    ] = None,
) -> None:
    """Tag reports from a catalog.

    Each report gets the entries of the catalog that it describes, such as ATT&CK's techniques,
    with the sentences that show them. The first call with a catalog builds its tagger.
    """
    from outlinevec.taggers import tag_files
    from outlinevec.tagging.exports import FORMATS, as_page

    named = {"html": html, "navigator": navigator, "stix": stix, "misp": misp, "csv": csv}
    outs = {kind: out for kind, out in named.items() if out}
    for kind, out in outs.items():
        refuse_overwriting(f"--{kind}", out, [*files, *filter(None, [catalog])])
    if len({out.resolve() for out in outs.values()}) < len(outs):
        raise OutlinevecError("two options name the same file; give each its own")
    entries, tagged = tag_files(files, catalog, model, context.obj, threshold)
    for kind in sorted(outs.keys() & FORMATS.keys()):
        FORMATS[kind].check(entries)
    reports: list[TaggedReport] = []
    for report in tagged:
        if html and reports:
            raise OutlinevecError("--html shows one report; name only one")
        reports.append(_dated(report) if stix or misp or csv else report)
        lines = (json_line(asdict(one)) for one in report.sentences)
        print_lines(lines if as_json else _table(report))
        count, total = sum(bool(one.tags) for one in report.sentences), len(report.sentences)
        log.info("%s tagged %d of %d sentences", report.tagger, count, total)
    for kind, out in outs.items():
        refuse_overwriting(f"--{kind}", out, (Path(one.document) for one in reports))
    for kind, out in outs.items():
        made = as_page(reports[0]) if kind == "html" else FORMATS[kind].write(reports, entries)
        write_bytes(out, made)
        log.info("wrote %s", out)


def _dated(report: "TaggedReport") -> "TaggedReport":
    """With the date that ingesting the file would give it, if its reader has found none."""
    from outlinevec.errors import UnreadableDocument
    from outlinevec.reading.dating.files import NeedsReader, stated_day
    from outlinevec.sources.damage import crash_as_unreadable

    if not report.date and (file := Path(report.document)).is_file():
        with suppress(NeedsReader, UnreadableDocument), crash_as_unreadable():
            day = stated_day(file.read_bytes(), file.name)
            return replace(report, date=day.date().isoformat() if day else None)
    return report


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
    yield from map(one_line, in_columns(rows))


def _cut(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."
