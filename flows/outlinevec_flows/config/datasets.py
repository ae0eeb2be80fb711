"""The schema of configs/datasets.yaml."""

from typing import Annotated

from pydantic import Field

from outlinevec.workspace import Workspace
from outlinevec_flows.config.strict_yaml import Strict, read_yaml


class Download(Strict):
    url: str
    into: str = ""
    members: list[str] = []
    sitemap: bool = False


class Dataset(Strict):
    folder: Annotated[str, Field(pattern=r"^(corpora|benchmarks)/\w[\w.-]*$")]
    credit: str
    licence: str
    non_commercial: bool = False
    downloads: list[Download] = []
    by_hand: str = "get it from its publisher"


def read_datasets(workspace: Workspace) -> dict[str, Dataset]:
    return read_yaml(workspace.configs / "datasets.yaml", dict[str, Dataset])
