"""`outlinevec experiments`: what follows a `dvc exp run`."""

from typing import Annotated

import typer

from outlinevec_flows.cli import running
from outlinevec_flows.cli.workspace import upgraded

app = typer.Typer(help="Put an experiment before the gate.", no_args_is_help=True)


@app.command()
def offer(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `dvc exp show` lists it.")],
) -> None:
    """Make an experiment's models the challengers.

    It writes the experiment's settings into params.yaml, and runs the pipeline. The models are
    trained again only if the corpus has changed since.
    """
    from outlinevec_flows.runtime.run_lock import only_run
    from outlinevec_flows.workspace import experiments

    with only_run(workspace := upgraded(context.obj)):
        experiments.apply(workspace, name)
    running.run(context)
