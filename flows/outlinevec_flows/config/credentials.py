"""Keeps logins and tokens out of params.yaml, which git and every version's snapshot copy."""

import re
from io import StringIO
from json import detect_encoding
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from outlinevec.sources.addresses import public
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.config.sources import LISTED, VARIABLE
from outlinevec_flows.config.strict_yaml import read_yaml

_ADDRESS = re.compile(r"""(?i)https?://[^\s"]*[^\s"',}\]]""")
_NAMED_LOGIN = re.compile(rf"(?<=//)(?:[^/?#@:]*:)?{VARIABLE.pattern}@")
_NAMED_PARAMETER = re.compile(rf"(?<=[?&])[^=&#]*={VARIABLE.pattern}(?=[&#]|$)")


def has_secret(address: str) -> bool:
    """`$NAME` stands for a secret, and is none."""
    rest = _NAMED_PARAMETER.sub("named", _NAMED_LOGIN.sub("", address))
    return public(rest) != rest


def without_secrets(text: str) -> str:
    """Of each web address in a settings file, its comments included."""
    return _ADDRESS.sub(lambda url: public(url[0]) if has_secret(url[0]) else url[0], text)


def strip_secrets(file: Path) -> bool:
    """Whether the file had any."""
    text = _text(file, errors="surrogateescape")
    if found := without_secrets(text) != text:
        _write(file, without_secrets(text), file.stat().st_mode)
    return found


def move_secret_sources(workspace: Workspace) -> list[str]:
    """From params.yaml to configs/sources.yaml. Returns a line for each that was moved."""
    if without_secrets(text := _text(workspace.params, errors="replace")) == text:
        return []
    read_yaml(workspace.params, dict[str, Any])  # which explains a file that is not YAML
    params, listed = _yaml().load(text), workspace.root / LISTED
    sources = params.get("sources")
    secret = list(filter(_is_secret, sources if isinstance(sources, list) else ()))
    if not secret:
        return []
    schema: Any = list[Any] | None
    known = (read_yaml(listed, schema) if listed.exists() else None) or []
    comments = f"{_text(listed)}\n" if listed.exists() and not known else ""
    rows = _yaml().load(_text(listed)) if known else []
    rows += [source for source in secret if source not in known]  # as after a kill, it may be there
    _write(listed, re.sub(r"(?m)^(\[\]|null)$", "", comments) + _dumped(rows), 0o600)
    for source in secret:
        sources.remove(source)
    _write(workspace.params, _dumped(params), workspace.params.stat().st_mode)
    return [
        f"source {source.get('name')}: its address holds a secret, so it was moved to {LISTED}, "
        "which is private and not for git; write $NAME there to use the environment's"
        for source in secret
    ]


def _is_secret(source: object) -> bool:
    addresses = map(source.get, ("path", "url")) if isinstance(source, dict) else ()
    return any(
        isinstance(one, str) and _ADDRESS.match(one) and has_secret(one) for one in addresses
    )


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    return yaml


def _dumped(value: object) -> str:
    _yaml().dump(value, text := StringIO())
    return text.getvalue()


def _text(file: Path, errors: str = "strict") -> str:
    content = file.read_bytes()
    return content.decode(detect_encoding(content), errors)


def _write(file: Path, text: str, mode: int) -> None:
    with replacing(file, durable=True) as draft:
        draft.touch(0o600)
        draft.write_bytes(text.encode(errors="surrogateescape"))
        draft.chmod(mode)
