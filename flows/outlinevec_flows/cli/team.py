"""The command that hands the flows to a team's workers."""

import os
import shlex
from typing import Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec_flows.cli.workspace import upgraded


def deploy(
    context: typer.Context,
    pool: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The work pool. If there is none of this name, a process pool is made.",
        ),
    ],
) -> None:
    """Register both flows with a team's work pool.

    The pool is on the Prefect server that `PREFECT_API_URL` names.
    """
    from outlinevec_flows.config.files import check_workspace
    from outlinevec_flows.services import background

    workspace = upgraded(context.obj)
    check_workspace(workspace)
    if not os.environ.get("PREFECT_API_URL"):
        raise OutlinevecError(
            "PREFECT_API_URL is not set; set it to your team's server, or use `outlinevec up` to "
            "run the flows on this machine"
        )
    if background.running(workspace):
        raise OutlinevecError("`outlinevec up` is serving these flows; run `outlinevec down` first")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from outlinevec_flows.services.work_pools import register

    for name in register(workspace, pool):
        typer.echo(f"Registered {name}")
    typer.echo(f"Start a worker that has {workspace.root} and the team's settings:")
    typer.echo(f"  prefect worker start --pool {shlex.quote(pool)}")
