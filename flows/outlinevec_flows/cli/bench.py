"""`outlinevec bench`: speed, beside a baseline in the same run."""

import json
from pathlib import Path
from typing import Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.models.families import recurrent_keys
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import keep_freed_memory

app = typer.Typer(no_args_is_help=True)

_SAMPLE = Path(__file__).parents[1] / "sample" / "posts"
Data = Annotated[
    Path | None,
    typer.Option(help="The folder of documents to measure on. The default is the sample corpus."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@app.callback()
def bench() -> None:
    """Measure speed against a baseline in the same run."""
    keep_freed_memory()


@app.command()
def ingest(
    data: Data = None,
    limit: Annotated[int, typer.Option(min=1, help="Time at most this many documents.")] = 300,
    as_json: AsJson = False,
) -> None:
    """Measure how fast documents are read.

    It gives documents per second on one core, for full annotation by outlinevec and for the
    unchanged `unstructured` library.
    """
    from outlinevec_flows.speed.ingest import measure_ingest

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
    """Measure how fast sentences are embedded.

    It gives sentences per second and the latency of one query, for the champion and for
    sentence-transformers.
    """
    from outlinevec_flows.speed.encode import BASELINE, measure_encode

    speeds = measure_encode(data or _SAMPLE, Workspace(context.obj.resolve()))
    if as_json:
        rates = {variant: speed.sentences for variant, speed in speeds.items()}
        rates |= {f"{variant}-one-query": speed.queries for variant, speed in speeds.items()}
        typer.echo(json.dumps({variant: round(rate, 2) for variant, rate in rates.items()}))
        return
    for variant, speed in speeds.items():
        ratio = speed.sentences / speeds[BASELINE].sentences
        rates_shown = f"{speed.sentences:8.0f} sentences/s {ratio:7.1f} ×"
        typer.echo(f"{variant:22}{rates_shown} {1000 / speed.queries:7.1f} ms for one query")


@app.command()
def train(
    data: Data = None,
    family: Annotated[str, typer.Option(help="The key of a recurrent family.")] = "ours",
    width: Annotated[int, typer.Option(min=1, help="The size of word vectors and states.")] = 256,
    vocabulary: Annotated[int, typer.Option(min=10, help="The number of words.")] = 20_000,
    batch: Annotated[int, typer.Option(min=1, help="The number of targets in a step.")] = 64,
    seconds: Annotated[float, typer.Option(min=0, help="How long to time each variant.")] = 9,
    race: Annotated[
        int,
        typer.Option(
            min=0,
            help="Also time how long `sampled` takes to reach the loss of this many plain steps.",
        ),
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how fast a recurrent family trains.

    It gives target sentences per second for three variants: the plain implementation, the exact
    fast path and the sampled softmax.
    """
    from outlinevec.models.recurrent.speed import measure
    from outlinevec_flows.speed.train import benchmark_corpus

    if family not in recurrent_keys():
        raise OutlinevecError(f"no family {family!r}; use one of {', '.join(recurrent_keys())}")
    settings = measure.paper_settings(family, width, batch)
    with benchmark_corpus(data or _SAMPLE, vocabulary, width) as corpus:
        speeds = measure.measure_speed(family, corpus, settings, seconds)
        typer.echo(measure.speed_table(speeds), err=as_json)
        if race:
            typer.echo(measure.race_line(measure.race(family, corpus, settings, race)), err=as_json)
    if as_json:
        typer.echo(json.dumps({name: round(s.targets_per_second, 2) for name, s in speeds.items()}))
