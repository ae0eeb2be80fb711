"""The password of `up`'s Prefect server, and the files that give it to Prefect's clients."""

from pathlib import Path

from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.services.prefect_server import SIGN_IN, new_password

_MARK = "# Written by `outlinevec up`, and removed by `outlinevec down`.\n"


def password_file(workspace: Workspace) -> Path:
    return workspace.state / "prefect/password"


def sign_in_page(workspace: Workspace) -> Path:
    """A link with the password in it would end in a log, and on the browser's command line."""
    return workspace.state / "prefect/sign-in.html"


def password(workspace: Workspace) -> str:
    """Made once, so that a browser stays signed in."""
    path = password_file(workspace)
    if not path.exists() or not path.stat().st_size:
        _write_private(path, new_password())
    return path.read_text(encoding="utf-8").strip()


def write_logins(workspace: Workspace, server: str) -> None:
    secret = password(workspace)
    refresh = f'<meta http-equiv="refresh" content="0; url={server}{SIGN_IN}#{secret}">\n'
    _write_private(sign_in_page(workspace), refresh)
    if not has_own_settings(workspace):
        api = f'[api]\nurl = "{server}/api"\nauth_string = "{secret}"\n'
        _write_private(_settings(workspace), _MARK + api)


def remove_logins(workspace: Workspace) -> None:
    sign_in_page(workspace).unlink(missing_ok=True)
    if not has_own_settings(workspace):
        _settings(workspace).unlink(missing_ok=True)


def has_own_settings(workspace: Workspace) -> bool:
    """Whether the user wrote prefect.toml. Such a file may be in git, so it gets no password."""
    settings = _settings(workspace)
    return settings.exists() and not settings.read_bytes().startswith(_MARK.encode())


def _settings(workspace: Workspace) -> Path:
    """Prefect's own command reads this file from the folder that it is run in."""
    return workspace.root / "prefect.toml"


def _write_private(path: Path, text: str) -> None:
    with replacing(path, durable=True) as draft:
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8")
