"""Where things lie in a workspace. dvc.yaml names the same paths."""

import os
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Workspace":
        workspace = cls(Path(folder).resolve())
        if not workspace.params.is_file():
            raise OutlinevecError(
                f"{workspace.root} is not a workspace (it has no params.yaml); "
                "make one with `outlinevec init DIR` and name it with `-C DIR`"
            )
        return workspace

    @property
    def is_writable(self) -> bool:
        """False too for one that has stored nothing yet."""
        return os.access(self.state, os.W_OK)

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def configs(self) -> Path:
        return self.root / "configs"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def benchmarks(self) -> Path:
        return self.data / "benchmarks"

    @property
    def raw(self) -> Path:
        return self.data / "raw"

    @property
    def manifest(self) -> Path:
        return self.data / "manifest.jsonl"

    @property
    def corpus(self) -> Path:
        return self.data / "corpus"

    @property
    def prepared(self) -> Path:
        return self.data / "prepared"

    @property
    def pairs(self) -> Path:
        return self.data / "pairs"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def state(self) -> Path:
        """What outlives a stage and is not DVC's: catalog, caches, studies, MLflow, Prefect."""
        return self.root / "state"

    @property
    def catalog(self) -> Path | str:
        """A SQLite file, or the URL of a team's database."""
        return os.environ.get("OUTLINEVEC_CATALOG_URL") or self.state / "catalog.db"

    @property
    def tracking_url(self) -> str | None:
        """A team's MLflow database or server; None for the workspace's own."""
        return os.environ.get("OUTLINEVEC_MLFLOW_URL") or None

    @property
    def mlflow_server(self) -> str | None:
        url = self.tracking_url or ""
        return url.rstrip("/") if url.startswith(("http://", "https://")) else None

    @property
    def index(self) -> Path:
        return self.state / "index"

    @property
    def vectors(self) -> Path:
        return self.state / "vectors"

    @property
    def shards(self) -> Path:
        """What `annotate` and `prepare` made of each shard of the corpus."""
        return self.state / "shards"

    @property
    def distilled(self) -> Path:
        return self.state / "distilled"

    @property
    def report(self) -> Path:
        return self.reports / "report.html"

    @property
    def validation(self) -> Path:
        return self.reports / "validation.json"

    @property
    def decided(self) -> Path:
        """What the last run's gate decided, and the MLflow run that holds its report."""
        return self.reports / "decisions.json"

    def parent(self, key: str) -> Path:
        """The model that a family trains on from, if any."""
        return self.data / "parents" / key

    def tuning(self, study: str) -> Path:
        return self.reports / "tuning" / f"{study}.json"

    def curve(self, key: str) -> Path:
        return self.reports / "curves" / f"{key}.csv"

    def evaluation(self, row: str) -> Path:
        return self.reports / "evaluation" / f"{row}.json"
