"""`outlinevec bench`: speed, beside a baseline in the same run."""

import json
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def bench() -> None:
    """Measure speed beside a baseline."""


@app.command()
def ingest(
    data: Annotated[
        Path | None, typer.Option(help="A folder of documents. The default is the sample corpus.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most documents to time.")] = 300,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Documents a second on one core: fully annotated, and through stock unstructured."""
    from outlinevec_flows.ingest_speed import measure_ingest

    speed = measure_ingest(data or Path(__file__).parents[1] / "sample", limit)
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
