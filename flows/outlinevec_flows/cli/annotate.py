"""`outlinevec annotate`: the sentences of some files, and what governs each."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing
from outlinevec_flows.cli.output import json_line, print_lines, refuse_overwriting
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

_INDENT = " " * 17
_LONGEST_GOVERNOR = 110


def annotate(
    paths: Annotated[
        list[Path], typer.Argument(help="The files or folders to read.", readable=False)
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, one for each sentence.")
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a web page that highlights the governors."),
    ] = None,
    window: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N",
            help="Count the sentence N places away as a governor. Repeat for more. "
            "The default is -1, the sentence before.",
        ),
    ] = None,
    text_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column of a CSV or JSON dump that holds the text."),
    ] = None,
) -> None:
    """Show the governors of each sentence in some documents.

    A governor is a text that gives a sentence its context, such as the title, a heading or the
    sentence that introduces a list. The command needs no workspace.

    It names each file that it cannot read on standard error, and exits with status 1 only if it
    could read none.
    """
    from outlinevec.structure.files import annotate_paths

    if as_json and html:
        raise typer.BadParameter("give --json or --html, not both")
    refuse_overwriting("--html", html, paths)
    result = annotate_paths(paths, window or (-1,), text_column)
    for path, error in result.unread.items():
        typer.echo(one_line(f"{path}: {error}"), err=True)
    for path, annotation in result.read.items():
        if annotation.unread:
            typer.echo(
                one_line(f"{path}: read without its {'; '.join(annotation.unread)}"), err=True
            )
    if not result.read:
        raise typer.Exit(1)
    if html:
        _write_page(result, html)
        return
    for sentences in result.documents():
        print_lines(map(_json_line, sentences) if as_json else _readable_lines(sentences))


def _write_page(result: "AnnotatedFiles", out: Path) -> None:
    from outlinevec.structure.page import render_page

    try:
        with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="replace") as page:
            page.writelines(render_page(result.documents()))
    except OSError as error:
        raise OutlinevecError(
            f"cannot write {out} ({error.strerror}); give --html another place"
        ) from error
    typer.echo(one_line(f"Wrote {out}. Open it in a browser and choose a sentence."))


def _json_line(sentence: "AnnotatedSentence") -> str:
    return json_line(
        {
            "document": sentence.document,
            "index": sentence.index,
            "role": sentence.role,
            "text": sentence.text,
            "governors": [{"kind": g.kind, "text": g.text} for g in sentence.governors],
            **({"marking": sentence.marking} if sentence.marking else {}),
        }
    )


def _readable_lines(sentences: Sequence["AnnotatedSentence"]) -> Iterable[str]:
    if sentences:
        name, marking = one_line(sentences[0].document), sentences[0].marking
        yield typer.style(name, bold=True, underline=True) + (f"  {marking}" if marking else "")
    for sentence in sentences:
        text = f"\n{_INDENT}".join(map(one_line, sentence.text.expandtabs(4).splitlines()))
        label = typer.style(f"{sentence.index:>5}  {sentence.role:<10}", dim=True)
        yield label + typer.style(text, bold=sentence.role in ("title", "heading"))
        for governor in sentence.governors:
            text = governor.text
            text = text if len(text) <= _LONGEST_GOVERNOR else f"{text[:_LONGEST_GOVERNOR]}..."
            kind = typer.style(f"{governor.kind:<14}", fg="cyan")
            yield f"{_INDENT}  {kind}{typer.style(one_line(text), dim=True)}"
    yield ""
