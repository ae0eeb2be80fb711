"""`outlinevec models`: the registry."""

import json
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import typer

import outlinevec
from outlinevec.errors import OutlinevecError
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
        typer.echo(f"{'model':<25}{'version':<9}{'family':<14}{'alias':<10}{'dev MRR':<9}created")
        for row in rows:
            scores = [v for k, v in row["metrics"].items() if fnmatchcase(k, "dev.*.mrr")]
            score = f"{sum(scores) / len(scores):.3f}" if scores else ""
            typer.echo(
                f"{row['name']:<25}{row['version']:<9}{row['family']:<14}"
                f"{'champion' if row['champion'] else '':<10}{score:<9}{row['created']}"
                + ("  (smoke test)" if row["smoke_test"] else "")
            )


@app.command()
def export(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="[MODEL] DIR")],
) -> None:
    """Write a folder that SentenceTransformer(DIR) loads without outlinevec."""
    from outlinevec.models.families import NETWORKS

    if len(names) > 2:
        raise typer.BadParameter("give a folder, or a model and a folder")
    folder = Path(names[-1])
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutlinevecError(f"{folder} already exists; name a new folder")
    model = outlinevec.load(names[0] if len(names) == 2 else "champion", workspace=context.obj)
    if model.key in NETWORKS:
        raise OutlinevecError(
            f"sentence-transformers has no module for {model.key}; export static, transformer "
            "or hybrid"
        )
    model.save(folder.resolve())
    typer.echo(f"Wrote {model.key} to {folder}; load it with SentenceTransformer({str(folder)!r})")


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
