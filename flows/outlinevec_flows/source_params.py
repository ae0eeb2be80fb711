"""The schema of a source, in params.yaml or configs/sources.yaml."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from outlinevec.workspace import Workspace
from outlinevec_flows.strict_yaml import Strict


class SourceParams(Strict):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    path: Annotated[str, Field(min_length=1)]
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    exclude: list[str] = Field(["LICENSE", "LICENSE.*", "_LICENSE.*", "*.css", "*.js"])
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    split: Literal["train", "dev", "test"] | None = None

    def location(self, workspace: Workspace) -> Path:
        return workspace.root / Path(self.path).expanduser()


def with_listed_sources(workspace: Workspace, sources: list[SourceParams]) -> list[SourceParams]:
    return sources
