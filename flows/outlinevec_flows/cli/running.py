"""Commands that run the pipeline, now or on request."""

import json
import os
from dataclasses import asdict
from importlib import import_module
from typing import Annotated, Literal

import typer

from outlinevec.errors import OutlinevecError, message_of
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.hints import command
from outlinevec_flows.cli.workspace import upgraded
from outlinevec_flows.runtime.processes import UNDER_FLOW, keep_freed_memory

_IMPORTED_MEANWHILE = ("outlinevec_flows.pipeline", "prefect.flow_engine", "dvc.repo")
_BEFORE_A_FIRST_RUN = ("outlinevec.quality.validation", "outlinevec.registry.store")


def run(
    context: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the scores and decisions as JSON.")
    ] = False,
    screen: Annotated[
        bool, typer.Option("--screen", help="Quarantine new documents that are unlike the corpus.")
    ] = False,
) -> None:
    """Run the whole pipeline now.

    It reads the sources, trains and scores the models, lets the gate choose the champion, and
    writes reports/report.html. Stages that are up to date are skipped, so the same command carries
    on after an interruption.
    """
    workspace = with_prefect(context)
    from outlinevec_flows.pipeline import train_pipeline

    results = train_pipeline(str(workspace.root), screen)
    if as_json:
        typer.echo(json.dumps(read_json(workspace.decided)))
        return
    typer.echo(f"\n{results}\nThe full report is {workspace.report}\n")
    embed = command(context.obj, "embed", "FILE", "--out", "vectors.npy")
    typer.echo(f"To embed the lines of a file:  {embed}")
    typer.echo(f"To search the corpus:          {command(context.obj, 'search', 'QUERY')}")
    typer.echo(f"To test it on your questions:  {command(context.obj, 'questions', 'add', 'FILE')}")
    typer.echo(f"To serve the champion:         {command(context.obj, 'serve')}")
    typer.echo(f"To retrain on a schedule:      {command(context.obj, 'up')}")


def retrain(
    context: typer.Context,
    force: Annotated[bool, typer.Option("--force", help="Train however little is new.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Poll the sources, and retrain if enough is new.

    Training continues from the current champions, and the gate decides whether the results replace
    them. This is the flow that `up` runs on a schedule. Its settings are in configs/retrain.yaml.
    """
    from outlinevec_flows.services.outcomes import Outcome, notify

    try:
        workspace = with_prefect(context)
    except Exception as error:  # the flow posts its own failures, and it has not started
        notify(Outcome.of_failure(Workspace(context.obj.resolve()), error), None)
        raise
    from outlinevec_flows import retraining

    outcome = retraining.retrain(str(workspace.root), force)
    typer.echo(json.dumps(asdict(outcome)) if as_json else "\n".join(outcome.lines()))


def with_prefect(context: typer.Context) -> Workspace:
    """Prefect reads its settings at import. Its own log goes to its server, not the terminal."""
    from outlinevec_flows.config.files import check_run
    from outlinevec_flows.services.background import prefect_settings
    from outlinevec_flows.services.temporary_server import temporary_server

    workspace = upgraded(context.obj)
    check_run(workspace)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.update(prefect_settings(workspace))
    if "PREFECT_API_URL" in os.environ:
        _require_server()
        return workspace
    typer.echo("Starting Prefect", err=True)
    with temporary_server(workspace):
        first = not workspace.decided.exists()  # when the server also has a database to make
        for name in _IMPORTED_MEANWHILE + _BEFORE_A_FIRST_RUN * first:
            import_module(name)
    return workspace


def _require_server() -> None:
    from prefect import get_client

    from outlinevec_flows.services.work_pools import api_url

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise OutlinevecError(
                f"Prefect at {api_url()} does not answer ({message_of(error)}); check "
                "PREFECT_API_URL, or start it again with `outlinevec up`"
            ) from error


def reproduce(
    context: typer.Context,
    paper: Annotated[
        Literal["structure", "cse"] | None,
        typer.Option(help="Which paper. The default is the profile's, or else both."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The training steps of each model.")
    ] = None,
    width: Annotated[int | None, typer.Option(min=1, help="The hidden size of each model.")] = None,
    checks: Annotated[
        int | None, typer.Option(min=1, help="How many checkpoints to score.")
    ] = None,
    rate: Annotated[
        list[float] | None,
        typer.Option(
            min=1e-9,
            max=1e3,
            help="A learning rate to try. Repeat it for several, and each model takes its best.",
        ),
    ] = None,
    trial_steps: Annotated[
        int,
        typer.Option(min=1, help="How long each rate is tried, in steps of the cheapest model."),
    ] = 400,
) -> None:
    """Repeat a paper's experiments on this corpus.

    It trains the paper's models, and writes their results beside the paper's own to
    reports/papers/. If it is stopped, the same command carries on.
    """
    from outlinevec_flows.papers import Changes, reproduce_papers

    keep_freed_memory()
    changes = Changes(steps, width, checks, sorted(set(rate or ())), trial_steps)
    for page in reproduce_papers(upgraded(context.obj), paper, changes):
        typer.echo(page.read_text(encoding="utf-8"))
        typer.echo(f"Written, with its plot, to {page}", err=True)


def stage(
    context: typer.Context, name: str, key: Annotated[str | None, typer.Argument()] = None
) -> None:
    """Run one stage. dvc.yaml calls this."""
    from outlinevec_flows.runtime.run_lock import lock_for_stage
    from outlinevec_flows.workspace.experiments import before_stage

    before_stage(Workspace.at(context.obj), name)
    context.with_resource(lock_for_stage(Workspace.at(context.obj)))
    from outlinevec_flows.execution.runner import call_stage

    # `dvc repro` begins with ingest.
    workspace = upgraded(context.obj) if name == "ingest" else Workspace.at(context.obj)
    options = {"polled": UNDER_FLOW in os.environ} if name == "ingest" else {}
    call_stage(workspace, name, key, **options)
