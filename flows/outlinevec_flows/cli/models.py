"""`outlinevec models`: the registry."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from outlinevec.workspace import Workspace

app = typer.Typer(help="The model registry.", no_args_is_help=True)


@app.command("list")
def list_models(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List every registered version, and mark the champions."""
    rows = _versions(Workspace.at(context.obj))
    if as_json:
        typer.echo(json.dumps(rows))
    elif not rows:
        typer.echo("No models yet; `outlinevec run` trains them.")
    else:
        typer.echo(f"{'model':<25}{'version':<9}{'family':<14}{'alias':<10}{'dev loss':<10}created")
        for row in rows:
            loss = row["metrics"].get("dev.loss.vocabulary_words", float("nan"))
            typer.echo(
                f"{row['name']:<25}{row['version']:<9}{row['family']:<14}"
                f"{'champion' if row['champion'] else '':<10}{loss:<10.3f}{row['created']}"
                + ("  (smoke test)" if row["smoke_test"] else "")
            )


def _versions(workspace: Workspace) -> list[dict[str, Any]]:
    from outlinevec.models.families import FAMILIES
    from outlinevec.registry.store import has_store, open_store
    from outlinevec.registry.versions import OVERALL, champion, family_name, versions

    if not has_store(workspace):
        return []
    store = open_store(workspace)
    rows = []
    for name in (OVERALL, *map(family_name, FAMILIES)):
        holder = champion(store, name)
        rows += [
            {
                "name": name,
                "version": version.number,
                "family": version.tags.get("family", ""),
                "champion": holder is not None and holder.number == version.number,
                "created": datetime.fromtimestamp(version.created // 1000, UTC).isoformat(),
                "uri": version.uri,
                "smoke_test": version.tags.get("scores") == "smoke test",
                "metrics": store.client.get_run(version.run_id).data.metrics,
            }
            for version in versions(store, name)
        ]
    return rows
