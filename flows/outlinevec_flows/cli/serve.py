"""`outlinevec serve`: embeddings, search and tags over HTTP."""

import gc
import logging
import os
import resource
import socket
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.serving.app import Offer

log = logging.getLogger(__name__)

_CONNECTIONS = 10_240


def serve(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port. 0 takes a free one.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            help="The address to listen on. Any but a loopback one needs `OUTLINEVEC_API_KEY`."
        ),
    ] = "127.0.0.1",
    model: Annotated[
        str | None,
        typer.Option(help="Serve only this model. An exported folder needs no workspace."),
    ] = None,
    catalog: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A catalog for `/v1/tags`, which requests name by the file's name up to its "
            "first dot. Repeat for more.",
        ),
    ] = None,
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Offer reranking. Its first use loads the model.")
    ] = False,
) -> None:
    """Serve the search page, and embeddings, search and tags for programs.

    Embeddings are in OpenAI's format. There, `champion` stays with its version until
    `outlinevec models switch` moves it. Search and tags follow the gate.
    """
    import uvicorn

    from outlinevec.serving.app import create_app
    from outlinevec.serving.guard import API_KEY, is_loopback

    if not (key := os.environ.get(API_KEY, "").strip()) and not is_loopback(host):
        raise OutlinevecError(f"others could reach {host}; put a secret key in {API_KEY}")
    app = create_app(offer := _offer(context.obj, model, catalog or [], rerank), key)
    # Each request has a connection, and macOS allows a process 256 unless it asks for more.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < _CONNECTIONS:
        wanted = _CONNECTIONS if most == resource.RLIM_INFINITY else min(most, _CONNECTIONS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise OutlinevecError(
            f"port {port} of {host} cannot be used ({error.strerror}); choose another with --port"
        ) from error
    # Or else an answer's body waits 40 ms for its headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if ":" in host else host
    log.info("serving at %s/v1", address := f"http://{shown}:{listening.getsockname()[1]}")
    if offer.workspace:
        log.info("the search page is %s/", address)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=10)
    gc.set_threshold(50_000)  # a search makes thousands of short-lived lists, and no cycles
    uvicorn.Server(config).run([listening])


def _offer(folder: Path, model: str | None, catalogs: list[Path], rerank: bool) -> "Offer":
    from outlinevec.models.embedder import HEADER
    from outlinevec.registry.listing import alias_of
    from outlinevec.serving.aliases import hold
    from outlinevec.serving.app import Offer
    from outlinevec.serving.served import OneModel, Registry
    from outlinevec.tagging.catalogs import read_catalog

    given = model or (folder if (folder / HEADER).exists() else None)
    workspace = None if given and not Workspace(folder).params.exists() else Workspace.at(folder)
    named = {path.name.partition(".")[0]: read_catalog(path) for path in catalogs}
    if len(named) < len(catalogs):
        raise OutlinevecError("two catalogs have the same name before the first dot; rename one")
    reranker = None
    if workspace and rerank:
        from outlinevec.searching import open_reranker

        reranker = partial(open_reranker, workspace)
    if workspace and (alias := alias_of(model or "")):  # or else a restart could change the vectors
        given = hold(workspace, alias).label
    if given:
        one = OneModel(outlinevec.load(given, workspace=folder), workspace)
        return Offer(one, workspace, named, reranker)
    assert workspace is not None
    return Offer(Registry(workspace), workspace, named, reranker)
