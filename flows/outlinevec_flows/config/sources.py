"""The schema of a source, in params.yaml or configs/sources.yaml."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import Field, field_serializer, field_validator, model_validator

from outlinevec.errors import OutlinevecError
from outlinevec.sources.addresses import is_web, public, site
from outlinevec.sources.web.settings import FetchSettings
from outlinevec.workspace import Workspace
from outlinevec_flows.config.strict_yaml import Strict, read_yaml

LISTED = "configs/sources.yaml"
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*://")
VARIABLE = re.compile(r"\$([A-Z][A-Z\d_]*)")


def is_url(path: str) -> bool:
    """Tell a URL from a local path. Raises ValueError for one that cannot be a source."""
    if not _SCHEME.match(path):
        return False
    if not is_web(path) and not re.fullmatch(r"s3://[\w.-]+(?:/.*)?", path):
        raise ValueError(
            "write a URL as http(s)://HOST/PATH or s3://BUCKET/PREFIX, and a local file as a path"
        )
    if is_web(path) and VARIABLE.search(public(path)):  # its value would be stored
        raise ValueError("use $NAME only for a login or a parameter such as `token`; or write %24")
    return True


class SourceParams(Strict, FetchSettings):  # type: ignore[misc]
    """Where a source is. pydantic takes the fields of `FetchSettings` for its own."""

    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    path: Annotated[str, Field(min_length=1, repr=False)]
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    exclude: list[str] = Field(["LICENSE", "LICENSE.*", "_LICENSE.*", "*.css", "*.js"])
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    text_column: Annotated[str, Field(min_length=1)] | None = None
    split: Literal["train", "dev", "test"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_keys(cls, given: Any) -> Any:
        if isinstance(given, str):  # pydantic's own message would quote any password
            raise ValueError("write a source as {name: NAME, path: PATH_OR_URL}")
        return given

    @field_validator("path")
    @classmethod
    def _usable(cls, path: str) -> str:
        is_url(path)
        return path

    @field_validator("url")
    @classmethod
    def _without_credentials(cls, url: str | None) -> str | None:
        return url and public(url)

    @field_validator("allow_hosts")
    @classmethod
    def _as_sites(cls, hosts: Sequence[str]) -> list[str]:
        if not all(is_web(f"http://{host}") and "/" not in host for host in hosts):
            raise ValueError("write each as HOST or HOST:PORT")
        return [site(f"http://{host.removesuffix(':443')}") for host in hosts]

    @field_serializer("path")
    def _shown(self, path: str) -> str:
        return self.shown

    @property
    def shown(self) -> str:
        """The path without credentials."""
        return public(self.path) if is_web(self.path) else self.path

    def location(self, workspace: Workspace) -> Path:
        return workspace.root / Path(self.shown).expanduser()

    def address(self) -> str | None:
        """A remote source's URL, with each $NAME in a web address taken from the environment."""
        if not is_web(self.path):
            return self.path if is_url(self.path) else None
        if unset := set(VARIABLE.findall(self.path)) - set(os.environ):
            raise OutlinevecError(f"the environment variable {min(unset)} is not set")
        return VARIABLE.sub(lambda name: quote(os.environ[name[1]], safe=""), self.path)


def with_listed_sources(workspace: Workspace, sources: list[SourceParams]) -> list[SourceParams]:
    """Those of params.yaml, then those that are switched on in configs/sources.yaml."""
    path = workspace.root / LISTED
    schema: Any = list[SourceParams] | None  # a file of comments is null
    merged = [*sources, *((read_yaml(path, schema) if path.exists() else None) or ())]
    names = [source.name for source in merged]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise OutlinevecError(f"{path}: {min(repeated)!r} names two sources; rename one")
    return merged
