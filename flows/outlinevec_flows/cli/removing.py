"""Commands that remove things from a workspace."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.sources import erasure
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.output import print_lines
from outlinevec_flows.cli.running import with_prefect
from outlinevec_flows.cli.workspace import upgraded
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec_flows.workspace.removal.forgetting import Plan

log = logging.getLogger(__name__)

_NOT_COMPLETING = (*("status", "doctor", "down", "init"), *("annotate", "bench", "stage", "forget"))
_NOT_WAITING = ("search", "serve", "embed", "tag", "coref")  # for a store that has failed before
_DOCUMENT = (
    "A document's identity, its path within its source, or an archive or dump that holds several."
)


def prune(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list what would be removed.")
    ] = False,
) -> None:
    """Remove old model versions and their data.

    The `retention` section of params.yaml says what to keep. Prefect's old flow runs are removed
    too.
    """
    from outlinevec_flows.config.params import RetentionParams, read_params
    from outlinevec_flows.runtime.run_lock import only_run

    workspace = upgraded(context.obj)
    params = read_params(workspace)
    if params.retention is None:
        typer.echo(f"Retention is off. To turn it on, add `retention: {{}}` to {workspace.params}.")
        if not dry_run:
            typer.echo("Nothing was removed; --dry-run shows what its default rules would remove.")
            return
    with only_run(workspace):
        with_prefect(context)
        from outlinevec_flows.workspace.removal import pruning

        rules = params.retention or RetentionParams()
        pruned = pruning.prune(workspace, params, rules, dry_run=dry_run)
    if not pruned.removed:
        typer.echo("There is nothing to remove.")
        return
    verb, total = ("Would remove", "That would free") if dry_run else ("Removed", "That freed")
    lines = [f"{verb} {what}" for what in pruned.removed]
    print_lines([*lines, f"{total} {pruned.size / 1e6:,.1f} MB."])


def forget(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="DOCUMENT...", help=_DOCUMENT)
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    retrain: Annotated[
        bool,
        typer.Option(
            help="Replace the deleted models now, or leave that to the next run or retraining."
        ),
    ] = True,
    undo: Annotated[
        bool, typer.Option("--undo", help="Let later polls take the documents in again.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Complete a `forget` that did not finish.")
    ] = False,
) -> None:
    """Remove documents from every store and model.

    The versions that learned them are deleted, and the base model serves until new ones are
    trained. Later polls do not take the documents in again. The command first says what it will
    remove, and asks. It does not change the sources' own files.
    """
    if bool(names) == resume or (undo and resume):
        raise typer.BadParameter("name documents, or give --resume alone")

    from outlinevec_flows.config.params import read_params
    from outlinevec_flows.runs import replacement
    from outlinevec_flows.runtime.run_lock import only_run
    from outlinevec_flows.workspace.removal import erasing, forgetting

    workspace = upgraded(context.obj)
    params = read_params(workspace)
    with only_run(workspace):
        if names:
            chosen = forgetting.choose(workspace, params, names)
            if undo:
                forgetting.allow(workspace, params, chosen)
                typer.echo("The next poll takes them in again, if their sources still have them.")
                return
            plan = forgetting.plan(workspace, params, chosen)
            print_lines(map(one_line, _announcement(workspace, plan, retrain)))
            if not yes:
                typer.confirm("Go on?", abort=True)
            forgetting.begin(workspace, plan)
        elif not replacement.unfinished(workspace):
            typer.echo("No `forget` is unfinished.")
        if begun := erasure.pending(workspace):
            erasing.erase(workspace, params, begun)
            typer.echo("Forgotten. The sources' own files are as they were.")
        _replace(workspace, retrain)


def _replace(workspace: Workspace, retrain: bool) -> None:
    from outlinevec.serving.aliases import waiting
    from outlinevec_flows.runs.replacement import is_owed
    from outlinevec_flows.workspace.removal import rebuilding

    try:
        if is_owed(workspace, "corpus"):
            rebuilding.rebuild_corpus(workspace)
        if is_owed(workspace, "models") and retrain:
            rebuilding.train_anew(workspace)
            typer.echo("New models are trained; `outlinevec status` shows the champion.")
            print_lines(waiting(workspace))
    except OutlinevecError as error:
        raise OutlinevecError(
            "the documents and the models that learned them are gone, but the rest could not be "
            f"built again, which `outlinevec run` does: {error}"
        ) from error


def complete_before(folder: Path, command: str | None) -> None:
    """If that fails, the command still runs, and withholds the documents or refuses."""
    workspace = Workspace(folder.resolve())
    if command in _NOT_COMPLETING or not (pending := erasure.pending(workspace)):
        return
    if pending.failure and command in _NOT_WAITING:
        log.warning("%s", erasure.explanation(pending))
        return

    from outlinevec_flows.runtime.run_lock import Busy, only_run
    from outlinevec_flows.workspace.removal.unfinished import complete_erasure

    try:
        with only_run(workspace):
            complete_erasure(workspace)
    except Busy:
        log.info("another process is completing a `forget`")
    except (OutlinevecError, OSError) as error:
        log.warning("%s", error)


def _announcement(workspace: Workspace, plan: "Plan", retrain: bool) -> Iterator[str]:
    from outlinevec.registry.versions import PINNED
    from outlinevec_flows.workspace.removal.prefect_runs import may_quote

    chosen = plan.chosen
    yield "To be forgotten, with every earlier version:"
    yield from (f"- {one.identity}" for one in chosen.named)
    yield from (f"- {one.identity} (a copy)" for one in chosen.copies)
    yield from (f"- {name} (forgotten before)" for name in chosen.earlier)
    yield "They leave the search index, the raw store, the catalog, and DVC's cache and remote."
    yield "Their judgments, the run reports in MLflow, and the logs are removed."
    if may_quote(workspace):
        yield (
            "Prefect's database is an earlier release's, and may quote them. It is deleted, with "
            "any blocks and automations of yours, which needs `outlinevec down` if Prefect is up."
        )
    if plan.derived:
        folders = ", ".join(str(path.relative_to(workspace.root)) for path in plan.derived)
        yield f"These are removed, and made again when they are needed: {folders}."
    if plan.shared_remote:
        yield "Another workspace uses this DVC remote and has them too; run `forget` there as well."
    if labels := ", ".join(v.label + " (pinned)" * (PINNED in v.tags) for v in plan.learners):
        yield f"Versions that were trained on them, or descend from one that was: {labels}."
        when = "right afterwards" if retrain else "by the next run or retraining"
        yield f"These are deleted, and every family is trained anew {when}."
        yield "Clients that have stored their vectors must embed their texts again."
    else:
        yield "No version was trained on them."
