"""`outlinevec models switch`: moves a name that the server's clients embed with."""

from typing import Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace


def switch(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="`champion` or a family's key.")
    ] = "champion",
    to: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="A version, such as static/3. The default is NAME's champion."
        ),
    ] = None,
    release: Annotated[
        bool,
        typer.Option(
            "--release",
            help="No client has vectors under NAME: let it follow its champion until one asks.",
        ),
    ] = False,
) -> None:
    """Move a name on /v1/embeddings to another version.

    Running servers follow within seconds. The vectors that clients have stored under that name do
    not compare with the new ones, so embed their texts again.
    """
    from outlinevec.registry.listing import alias_of, find_listed
    from outlinevec.registry.local import CHAMPION
    from outlinevec.registry.store import open_store
    from outlinevec.serving import aliases

    if (alias := alias_of(name)) is None:
        raise OutlinevecError(
            f"{name!r} is not `champion` or a family's key; to name a version, write --to {name}"
        )
    if to and release:
        raise typer.BadParameter("give --to or --release, not both")
    workspace = Workspace.at(context.obj)
    version, former = find_listed(workspace, to or alias), aliases.held(workspace, alias)
    if alias not in (CHAMPION, version.tags.get("family", alias)):
        raise OutlinevecError(f"{version.exact_name} is not of the family {alias}; choose another")
    if (store := open_store(workspace)).read_only:
        raise OutlinevecError(f"{workspace.state} is read-only; make the workspace writable")
    aliases.switch(workspace, store, alias, None if release else version)
    until = ", and follows its champion until a client asks for it" * release
    typer.echo(f"On /v1/embeddings, `{alias}` is {version.exact_name}{until}.")
    if former and former.identity != version.identity:
        typer.echo(
            f"It was {former.exact_name}. Running servers follow within seconds, as /v1/models "
            "shows. Then embed again what clients stored, or have them ask for the old name."
        )
