"""The repository root as a workspace."""

import shutil
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_make_demo_builds_nothing_that_dvc_built(place, tmp_path, shared_prefect):
    clone = place(tmp_path / "clone")
    shutil.copytree(ROOT / "configs", clone.root / "configs")
    (clone.root / ".dvc").mkdir()
    for name in ("Makefile", "dvc.yaml", "params.yaml", ".dvc/config", ".dvcignore", ".gitignore"):
        shutil.copy(ROOT / name, clone.root / name)
    (clone.root / ".venv").symlink_to(sys.prefix)
    clone.shrink(["skip-thought"])
    with clone.params() as params:
        params["tune"]["skip-thought"]["trials"] = 0
    git = (shutil.which("git"), "-c", "user.name=test", "-c", "user.email=test@example.org")
    clone.shell(*git, "init")
    clone.shell(*git, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start")

    clone.shell(".venv/bin/dvc", "repro")
    built = clone.built()
    demo = clone.shell(shutil.which("make"), "--assume-old=.venv/.installed", "demo")
    assert "skip-thought/1 stays the overall champion" in demo.stdout
    assert "The champion is skip-thought (models:/outlinevec/1)" in demo.stdout
    assert clone.built() == built
    assert "nothing has changed" in demo.stderr

    uri = f"sqlite:///{clone.root}/state/mlflow.db"
    version = MlflowClient(uri, uri).get_model_version_by_alias("outlinevec", "champion")
    assert version.tags["git_commit"] == clone.shell(*git, "rev-parse", "HEAD").stdout.strip()
