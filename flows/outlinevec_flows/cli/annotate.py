"""`outlinevec annotate`: the sentences of some files, and what governs each."""

import codecs
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing
from outlinevec_flows.runtime.console import UNSAFE, one_line

if TYPE_CHECKING:
    from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

_INDENT = " " * 17
_LONGEST_GOVERNOR = 110


def annotate(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.", readable=False)],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, one for each sentence.")
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a page that lights up a sentence's governors."),
    ] = None,
    window: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N",
            help="The sentence N places away governs; repeat for more. Without it, N is -1.",
        ),
    ] = None,
) -> None:
    """Show which sentences govern each sentence of some documents. Needs no workspace."""
    from outlinevec.structure.files import annotate_paths

    if as_json and html:
        raise typer.BadParameter("give --json or --html, not both")
    if (
        html
        and html.exists()
        and (not html.is_file() or html.resolve() in map(Path.resolve, paths))
    ):
        raise OutlinevecError(f"--html will not overwrite {html}; name another file")
    result = annotate_paths(paths, window or (-1,))
    for path, error in result.unread.items():
        typer.echo(one_line(f"{path}: {error}"), err=True)
    if not result.read:
        raise typer.Exit(1)
    if html:
        _write_page(result, html)
        return
    for sentences in result.documents():
        lines = map(_json_line, sentences) if as_json else _readable_lines(sentences)
        text = "".join(f"{line}\n" for line in lines)
        encoding = sys.stdout.encoding or "utf-8"
        typer.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)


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
    line = json.dumps(
        {
            "document": sentence.document,
            "index": sentence.index,
            "role": sentence.role,
            "text": sentence.text,
            "governors": [{"kind": g.kind, "text": g.text} for g in sentence.governors],
        },
        ensure_ascii=codecs.lookup(sys.stdout.encoding or "utf-8").name != "utf-8",
    )
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _readable_lines(sentences: Sequence["AnnotatedSentence"]) -> Iterable[str]:
    if sentences:
        yield typer.style(one_line(sentences[0].document), bold=True, underline=True)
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
