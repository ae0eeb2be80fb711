"""`outlinevec models`: the registry."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import require_empty
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.registry.decisions import Decision
    from outlinevec.registry.store import Store
    from outlinevec.registry.versions import Version

app = typer.Typer(help="List, promote, roll back and export models.", no_args_is_help=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]
_MODEL = "`champion` or a family's key, perhaps with a version: static/3, outlinevec/2."
_VERSION = (
    "A version, such as static/3, outlinevec/2 or an exact name. "
    "`champion` or a family's key alone means that champion."
)


@app.command("list")
def list_models(context: typer.Context, as_json: AsJson = False) -> None:
    """List every registered version, and when it was champion."""
    from outlinevec_flows.cli.registry_views import version_lines, version_rows

    rows = version_rows(Workspace.at(context.obj))
    typer.echo(json.dumps(rows) if as_json else "\n".join(version_lines(rows)))


@app.command()
def decisions(context: typer.Context, as_json: AsJson = False) -> None:
    """List the gate's decisions, oldest first.

    Each comes with its reason, and `--json` adds the numbers. Promotions and rollbacks by hand are
    listed too.
    """
    from outlinevec_flows.cli.registry_views import all_decisions, decision_line

    made = all_decisions(Workspace.at(context.obj))
    lines = list(map(decision_line, made)) or ["No decisions yet; `outlinevec run` makes them."]
    typer.echo(json.dumps(list(map(asdict, made))) if as_json else "\n".join(lines))


@app.command()
def promote(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(metavar="[MODEL]", help=_VERSION)] = None,
    number: Annotated[
        int | None,
        typer.Argument(metavar="[VERSION]", help="The version's number, if MODEL has none."),
    ] = None,
    overall: Annotated[
        bool, typer.Option("--overall", help="Make it the overall champion.")
    ] = False,
) -> None:
    """Make a version champion, whatever the gate says.

    A version such as static/2 becomes its family's champion. A family's key alone makes that
    family's champion the overall champion. With no MODEL, the command promotes the challengers that
    await approval.
    """
    from outlinevec.registry import by_hand
    from outlinevec.registry.versions import NAMES, OVERALL

    store = _store(workspace := Workspace.at(context.obj), writing=True)
    if model is None:
        made = [decision for name in NAMES if (decision := by_hand.approve(store, name))]
        if not made:
            raise OutlinevecError("nothing awaits approval; name a version, such as static/2")
    else:
        version = _version(store, model := model if number is None else f"{model}/{number}")
        name = OVERALL if overall or _parsed(model)[1] is None else version.name
        made = [by_hand.promote(store, name, version)]
    _moved(workspace, made)


@app.command()
def rollback(
    context: typer.Context,
    model: Annotated[
        str,
        typer.Argument(
            metavar="[MODEL]", help="`champion` for the overall champion, or a family's key."
        ),
    ] = "champion",
) -> None:
    """Go back to the previous champion.

    The version that steps down is withdrawn, so that no run promotes it again.
    """
    from outlinevec.registry.by_hand import roll_back

    name, number = _parsed(model)
    if number is not None:
        raise OutlinevecError(f"rollback takes no version; use `outlinevec models promote {model}`")
    store = _store(workspace := Workspace.at(context.obj), writing=True)
    _moved(workspace, [roll_back(store, name)])


@app.command()
def pin(
    context: typer.Context, model: Annotated[str, typer.Argument(metavar="MODEL", help=_VERSION)]
) -> None:
    """Protect a version from `prune`.

    The version and the data that restores it are kept, whatever `retention` in params.yaml says.
    """
    from outlinevec.registry.retention import set_pinned

    store = _store(Workspace.at(context.obj))
    set_pinned(store, version := _version(store, model), pinned=True)
    typer.echo(f"{version.label} ({version.exact_name}) is pinned")


@app.command()
def unpin(
    context: typer.Context, model: Annotated[str, typer.Argument(metavar="MODEL", help=_VERSION)]
) -> None:
    """Let `prune` remove a version again."""
    from outlinevec.registry.retention import set_pinned

    store = _store(Workspace.at(context.obj))
    set_pinned(store, version := _version(store, model), pinned=False)
    typer.echo(f"{version.label} ({version.exact_name}) is not pinned")


@app.command()
def restore(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_VERSION)],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Restore a version's corpus and settings.

    It fills a folder with the exact documents, prepared data and parameters from which the version
    was trained.
    """
    from outlinevec_flows.workspace import restoring

    store = _store(workspace := Workspace.at(context.obj))
    restoring.restore(workspace, store, version := _version(store, model), folder)
    typer.echo(f"Restored the corpus and the parameters of {version.label} in {folder}")


@app.command()
def export(
    context: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="[MODEL] DIR",
            help="The model, by default `champion`, and a new or empty folder.",
        ),
    ],
    int8: Annotated[
        bool,
        typer.Option("--int8", help="Write only an 8-bit ONNX graph, if it scores nearly as well."),
    ] = False,
) -> None:
    """Export a model for use without a workspace.

    sentence-transformers and outlinevec-skinny can both load the folder. The recurrent families
    cannot be exported.
    """
    from outlinevec.loading import find_model
    from outlinevec.models.families import families, family

    if len(names) > 2:
        raise typer.BadParameter("give a folder, or a model and a folder")
    folder = Path(names[-1])
    require_empty(folder)
    found = find_model(names[0] if len(names) == 2 else "champion", context.obj)
    model = found.load_whole()
    if not family(model.key).exports:
        *others, last = (one.key for one in families() if one.exports)
        raise OutlinevecError(
            f"sentence-transformers has no module for {model.key}; export {', '.join(others)} "
            f"or {last}"
        )
    if model.lists_words:
        from outlinevec_flows.runs.exporting import without_words

        model = without_words(Workspace(context.obj.resolve()), model)
    if int8:
        from outlinevec_flows.runs.exporting import export_int8

        name = export_int8(Workspace.at(context.obj), model, found.identity(), folder.resolve())
        typer.echo(f"Wrote {name} to {folder}; load it with outlinevec.load({str(folder)!r})")
        return
    model.save(folder.resolve())
    trust = ", trust_remote_code=True" * any(folder.glob("*.py"))
    usage = f"load it with SentenceTransformer({str(folder)!r}{trust})"
    typer.echo(f"Wrote {model.version} to {folder}; {usage}")


def _store(workspace: Workspace, *, writing: bool = False) -> "Store":
    from outlinevec.registry.store import has_store, open_store

    if not has_store(workspace):
        raise OutlinevecError(f"{workspace.root} has no models yet; `outlinevec run` trains them")
    if (store := open_store(workspace)).read_only and writing:
        raise OutlinevecError(f"{workspace.state} is read-only; make the workspace writable")
    return store


def _parsed(model: str) -> tuple[str, int | None]:
    """The registered model's name, and the version if one is given."""
    from outlinevec.registry.listing import parse_reference

    if (found := parse_reference(model.removeprefix("models:/"))) and not found.digest:
        return found.name, found.number
    raise OutlinevecError(f"there is no model {model!r}; give {_MODEL}")


def _version(store: "Store", model: str) -> "Version":
    from outlinevec.registry.versions import champion, family_name, numbered, versions

    if exact := re.fullmatch(r"([a-z][\w-]*)-[0-9a-f]{12}", model):  # as `serve` names a version
        for version in versions(store, family_name(exact[1])):
            if version.exact_name == model:
                return version
    name, number = _parsed(model)
    if found := champion(store, name) if number is None else numbered(store, name, number):
        return found
    raise OutlinevecError(f"{name} has no champion yet; train one with `outlinevec run`")


def _moved(workspace: Workspace, made: "list[Decision]") -> None:
    from outlinevec.serving import aliases
    from outlinevec_flows.services.indexing import refresh_index

    for decision in made:
        typer.echo(f"{decision.name}: version {decision.champion} is champion ({decision.reason})")
    aliases.advance(workspace)
    for sentence in aliases.waiting(workspace):
        typer.echo(sentence)
    if workspace.index.exists():
        refresh_index(workspace)
