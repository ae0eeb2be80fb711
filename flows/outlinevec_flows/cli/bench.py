"""`outlinevec bench`: speed, beside a baseline in the same run."""

import json
from pathlib import Path
from typing import Annotated

import typer

from outlinevec.workspace import Workspace

app = typer.Typer(no_args_is_help=True)

_SAMPLE = Path(__file__).parents[1] / "sample" / "posts"
Data = Annotated[
    Path | None, typer.Option(help="A folder of documents. The default is the sample corpus.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@app.callback()
def bench() -> None:
    """Measure speed beside a baseline."""


@app.command()
def ingest(
    data: Data = None,
    limit: Annotated[int, typer.Option(min=1, help="The most documents to time.")] = 300,
    as_json: AsJson = False,
) -> None:
    """Documents a second on one core: fully annotated, and through stock unstructured."""
    from outlinevec_flows.ingest_speed import measure_ingest

    speed = measure_ingest(data or _SAMPLE, limit)
    for variant, reason in speed.skipped.items():
        typer.echo(f"{variant}: skipped, since {reason}", err=True)
    if as_json:
        typer.echo(json.dumps({variant: round(rate, 2) for variant, rate in speed.rates.items()}))
        return
    for variant, rate in speed.rates.items():
        typer.echo(f"{variant:14}{rate:9.1f} documents/s")
    if "unstructured" in speed.rates:
        ratio = speed.rates["outlinevec"] / speed.rates["unstructured"]
        typer.echo(f"{ratio:.1f} times as fast, on {speed.documents} pages")


@app.command()
def encode(context: typer.Context, data: Data = None, as_json: AsJson = False) -> None:
    """Sentences a second: the workspace's static and transformer champions, and MiniLM."""
    from outlinevec_flows.encode_speed import measure_encode

    rates = measure_encode(data or _SAMPLE, Workspace(context.obj.resolve()))
    if as_json:
        typer.echo(json.dumps({variant: round(rate, 2) for variant, rate in rates.items()}))
        return
    for variant, rate in rates.items():
        typer.echo(f"{variant:14}{rate:10.0f} sentences/s {rate / rates['minilm']:7.1f} × MiniLM")
