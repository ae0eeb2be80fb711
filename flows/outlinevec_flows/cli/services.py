"""Commands that keep the flows, the MLflow UI and the champion's server running."""

import shlex
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from outlinevec.workspace import Workspace
from outlinevec_flows.cli.hints import command
from outlinevec_flows.cli.workspace import upgraded

PrefectPort = Annotated[int, typer.Option(min=1, max=65535, help="The Prefect server's port.")]
MlflowPort = Annotated[int, typer.Option(min=1, max=65535, help="The MLflow UI's port.")]
ServePort = Annotated[
    int | None,
    typer.Option(
        min=1, max=65535, help="The model server's port. The default is 8000, or else a free one."
    ),
]


def up(
    context: typer.Context,
    prefect_port: PrefectPort = 4200,
    mlflow_port: MlflowPort = 5000,
    serve_port: ServePort = None,
    foreground: Annotated[
        bool,
        typer.Option("--foreground", help="Stay in the foreground, and fail if a service stops."),
    ] = False,
) -> None:
    """Start the services and the retraining schedule.

    It starts a Prefect server with both flows, the MLflow UI and the model server in the
    background, on 127.0.0.1, and returns when they answer. The schedule is in configs/retrain.yaml.
    """
    from outlinevec_flows.config.files import check_workspace, read_retraining
    from outlinevec_flows.runtime.watchdog import children_watched
    from outlinevec_flows.services import background, logins
    from outlinevec_flows.services.links import comparison_link

    workspace = upgraded(context.obj)
    check_workspace(workspace)
    if foreground:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        background.down(workspace)  # those of an earlier `up` would not be this process's to end
        context.with_resource(children_watched())
        context.call_on_close(lambda: background.stop_own(workspace))
    started = background.up(workspace, prefect_port, mlflow_port, serve_port)
    prefect = started["prefect"].url
    typer.echo(f"Prefect  {prefect}\nMLflow   {comparison_link(workspace)}")
    typer.echo(f"Models   {(server := started['server'].url)}/v1\nSearch   {server}/")
    typer.echo(f"Judging  {server}/judge\n")
    due = read_retraining(workspace).next_run(datetime.now(UTC))
    typer.echo(
        f"The next retraining is at {due:%F %R %Z}." if due else "No retraining is scheduled."
    )
    password = logins.password_file(workspace)
    typer.echo(f"To sign in to Prefect, open {logins.sign_in_page(workspace).as_uri()}")
    typer.echo(f"  or give its page the contents of {password}")
    typer.echo(f"To start a run from {workspace.root}:")
    if logins.has_own_settings(workspace):
        secret = f'"$(cat {shlex.quote(str(password))})"'
        typer.echo(f"  export PREFECT_API_URL={prefect}/api PREFECT_API_AUTH_STRING={secret}")
    typer.echo("  prefect deployment run train-pipeline/train-pipeline --watch")
    typer.echo(f"To stop these services: {command(context.obj, 'down')}")
    if foreground:
        background.supervise(workspace, started)
    else:
        typer.echo(f"To have them start when the machine does: {command(context.obj, 'unit')}")


def down(context: typer.Context) -> None:
    """Stop the services that `up` started.

    The schedule ends with them, so `status` does not report a retraining as overdue afterwards.
    """
    from outlinevec_flows.services import background, timetable

    stopped = background.down(workspace := Workspace.at(context.obj))
    timetable.note_unscheduled(workspace)
    typer.echo(f"Stopped {', '.join(stopped)}" if stopped else "Nothing was running")


def unit(
    context: typer.Context,
    manager: Annotated[
        Literal["systemd", "launchd"] | None,
        typer.Option(
            "--for", help="The service manager. The default is launchd on macOS, and else systemd."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the unit to this file, and do not print it."),
    ] = None,
    prefect_port: PrefectPort = 4200,
    mlflow_port: MlflowPort = 5000,
    serve_port: Annotated[
        int, typer.Option(min=1, max=65535, help="The model server's port.")
    ] = 8000,
) -> None:
    """Write a service unit that keeps `up` running.

    With it, systemd or launchd starts `up` by itself and restarts it if it stops. The command
    installs nothing; it prints the steps that do.
    """
    from outlinevec.storage import write_text
    from outlinevec_flows.cli.output import refuse_overwriting
    from outlinevec_flows.services import units

    workspace = Workspace.at(context.obj)
    ports = {"prefect": prefect_port, "mlflow": mlflow_port, "serve": serve_port}
    launchd = manager == "launchd" if manager else sys.platform == "darwin"
    make = units.launchd_job if launchd else units.systemd_unit
    made = make(workspace, [f"--{name}-port={port}" for name, port in ports.items()])
    if out:
        refuse_overwriting("--out", out, [workspace.params])
        write_text(out, made.text)
    else:
        typer.echo(made.text, nl=False)
    lines = [
        f"Put OUTLINEVEC_HEARTBEAT_URL and other settings in {units.settings_file(workspace)}.",
        f"To start it, save the unit as {shlex.quote(str(made.path))} (--out does that), and run:",
        *(f"  {line}" for line in made.commands),
    ]
    typer.echo("\n".join(lines), err=True)


def run_deployments(context: typer.Context) -> None:
    """Serve the deployments. `up` calls this."""
    from outlinevec_flows.services import deployments

    deployments.serve(Workspace.at(context.obj))
