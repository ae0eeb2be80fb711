"""The `outlinevec` command. Each command imports what it needs when it runs."""

import gc
import logging
import sys
from importlib.metadata import distributions
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import NO_INSTANCE_ROLE, switch_off
from outlinevec.workspace import Workspace
from outlinevec_flows.cli import (
    annotate,
    bench,
    compare,
    coref,
    doctor,
    documents,
    embed,
    experiments,
    models,
    questions,
    removing,
    running,
    search,
    serve,
    services,
    switching,
    tag,
    team,
    workspace,
)
from outlinevec_flows.runtime.console import ERROR, end_progress, one_line, show_progress

log = logging.getLogger(__name__)


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        """An error that nobody foresaw keeps its traceback, unless a damaged file explains it."""
        try:
            return super().invoke(context)
        except (OutlinevecError, typer.Exit, typer.Abort, typer.TyperException, ImportError):
            raise
        except Exception as error:
            from outlinevec_flows.local_files.damage import explanation

            if context.obj and (found := explanation(Workspace(context.obj.resolve()), error)):
                raise OutlinevecError(found) from error
            raise


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


_SKINNY = "outlinevec-skinny"
# The children of `up` outlive it on purpose, and the other two may run in an image with no shell.
_UNWATCHED = ("up", "embed", "serve")
# These use no workspace, or must work on one as it is, or migrate it themselves.
_UNMIGRATED = ("annotate", "bench", "init", "doctor", "down", "stage", "upgrade")


def _is_skinny() -> bool:
    return not any(distributions(name="outlinevec"))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(installed_version(_SKINNY if _is_skinny() else "outlinevec"))
        raise typer.Exit


@app.callback()
def _choose_workspace(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Option(
            "-C", metavar="DIR", help="The workspace to use. Put this before the command."
        ),
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Learn sentence embeddings from the structure of documents."""
    context.obj = folder
    show_progress()
    if context.invoked_subcommand not in _UNWATCHED:
        from outlinevec_flows.runtime.watchdog import children_watched

        context.with_resource(children_watched())
    if context.invoked_subcommand not in _UNMIGRATED:
        _migrate(Workspace(folder.resolve()))
    removing.complete_before(folder, context.invoked_subcommand)


def _migrate(workspace: Workspace) -> None:
    """A command that only reads goes on after a failure. One that writes will meet it again."""
    if workspace.params.is_file() and workspace.is_writable and not _is_skinny():
        from outlinevec_flows.workspace.migrations import migrate

        try:
            migrate(workspace)
        except OutlinevecError as error:
            log.warning("%s", error)


app.command()(workspace.init)
app.add_typer(workspace.data, name="data")
app.command()(workspace.ingest)
app.command()(running.run)
app.command()(running.retrain)
app.command()(services.up)
app.command()(services.down)
app.command()(services.unit)
app.command()(team.deploy)
app.command()(running.reproduce)
app.command()(workspace.status)
app.command()(workspace.upgrade)
app.command()(removing.prune)
app.command()(removing.forget)
app.command()(doctor.doctor)
app.command()(annotate.annotate)
app.command()(embed.embed)
app.command()(search.search)
app.command()(documents.similar)
app.command()(documents.documents)
app.command()(documents.mcp)
app.add_typer(questions.app, name="questions")
app.command()(compare.compare)
app.command()(search.vectors)
app.command()(tag.tag)
app.command()(serve.serve)
app.command()(coref.coref)
app.add_typer(models.app, name="models")
models.app.command()(switching.switch)
app.add_typer(experiments.app, name="experiments")
app.add_typer(bench.app, name="bench")
app.command(hidden=True)(running.stage)
app.command(hidden=True)(services.run_deployments)


def main() -> None:
    # Imports and shards make objects by the million, and hardly any dead cycles.
    gc.set_threshold(50_000)
    switch_off(NO_INSTANCE_ROLE)
    try:
        try:
            app(prog_name="outlinevec")
        finally:
            end_progress()
    except OutlinevecError as error:
        sys.exit(ERROR + one_line(str(error)))
    except ModuleNotFoundError as error:
        if not _is_skinny():
            raise
        sys.exit(
            f"{ERROR}this needs {error.name}, and {_SKINNY} only embeds and serves an exported "
            "model; install outlinevec in its place"
        )
    except OSError as error:
        if error.strerror is None:
            raise
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(ERROR + one_line(f"{place}{error.strerror}; check the path, its access and space"))
