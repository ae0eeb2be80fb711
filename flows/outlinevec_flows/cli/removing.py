"""Commands that remove things from a workspace."""

from typing import Annotated

import typer

from outlinevec_flows.cli.output import print_lines
from outlinevec_flows.cli.running import with_prefect
from outlinevec_flows.cli.workspace import upgraded


def prune(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove old versions, their data, and Prefect's old runs, as `retention` says."""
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
        from outlinevec_flows.removal import pruning

        rules = params.retention or RetentionParams()
        pruned = pruning.prune(workspace, params, rules, dry_run=dry_run)
    if not pruned.removed:
        typer.echo("There is nothing to remove.")
        return
    verb, total = ("Would remove", "That would free") if dry_run else ("Removed", "That freed")
    lines = [f"{verb} {what}" for what in pruned.removed]
    print_lines([*lines, f"{total} {pruned.size / 1e6:,.1f} MB."])
