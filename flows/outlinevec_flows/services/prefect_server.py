"""Prefect's server, closed to web pages and to other users: whoever can use its API can run code.

It takes the two settings that its clients have. PREFECT_API_AUTH_STRING is the password, and
PREFECT_API_URL may give it a name besides the loopback ones.
"""

import os
import secrets
from socket import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from outlinevec.errors import OutlinevecError
from outlinevec_flows.runtime.processes import tool

PASSWORD = "PREFECT_API_AUTH_STRING"
SIGN_IN = "/sign-in"

# A browser sends no fragment to the server. Prefect's UI keeps the password under this key.
_SIGN_IN_PAGE = """<script>
localStorage.setItem("prefect-password", btoa(location.hash.slice(1)));
location.replace("/");
</script>"""


def new_password() -> str:
    return f"outlinevec:{secrets.token_urlsafe(32)}"


def server_command(port: int | socket) -> list[str]:
    where = f"--port={port}" if isinstance(port, int) else f"--fd={port.fileno()}"
    options = ("--host=127.0.0.1", where, "--log-level=error", "--lifespan=on")
    return tool("uvicorn", "--factory", f"{__name__}:create_app", *options)


def create_app() -> ASGIApp:
    if not (password := os.environ.get(PASSWORD)):
        raise OutlinevecError(f"{PASSWORD} is not set; set it to USER:PASSWORD")
    os.environ.update(
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED="true",
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS="",
        # Without these two, `prefect deployment run --watch` shows none of a flow's log.
        PREFECT_SERVER_LOGS_STREAM_OUT_ENABLED="true",
        PREFECT_SERVER_LOGS_STREAM_PUBLISHING_ENABLED="true",
    )
    os.environ.setdefault("PREFECT_SERVER_UI_API_URL", "/api")
    from prefect.server.api import server  # which reads the settings

    urls = (os.environ.get(name, "") for name in ("PREFECT_API_URL", "PREFECT_SERVER_UI_API_URL"))
    names = {name for url in urls if (name := urlsplit(url).hostname)}
    return SameOrigin(server.create_app(final=True), {"127.0.0.1", "localhost", *names})


class SameOrigin:
    """Refuses other sites' pages, also one whose name has been pointed at this machine.

    Prefect checks no Host, and CORS stops neither a websocket nor a simple request.
    """

    def __init__(self, app: ASGIApp, names: set[str]) -> None:
        self._app, self._names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan" and not self._allows(Headers(scope=scope)):
            refusal = PlainTextResponse("This Host or Origin is not the server's own.", 403)
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        elif scope["type"] == "http" and scope["path"] == SIGN_IN:
            answer = HTMLResponse(_SIGN_IN_PAGE)
        await answer(scope, receive, send)

    def _allows(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        own = (None, f"http://{host}", f"https://{host}")
        return host.partition(":")[0] in self._names and headers.get("origin") in own
