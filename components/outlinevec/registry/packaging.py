"""Logs a model folder as an MLflow pyfunc that embeds raw text."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow

from outlinevec.models.families import family
from outlinevec.registry.store import as_default
from outlinevec.registry.tracking import Run

_NEEDS = ("mlflow", "numpy", "safetensors")


def log_model(run: Run, key: str, folder: Path) -> str:
    """Return the model's URI. It carries the library's code, so it loads without outlinevec."""
    needs = (*_NEEDS, *family(key).requirements)
    # A local label such as +cpu names a build that a package index does not have.
    requirements = [f"{name}=={version(name).partition('+')[0]}" for name in needs]
    with (
        tempfile.TemporaryDirectory() as scratch,
        as_default(run.store.uri),
        mlflow.start_run(run.id),
    ):
        code = shutil.copytree(
            Path(__file__).parents[1],
            Path(scratch, "outlinevec"),
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        logged = mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"model": str(folder)},
            code_paths=[str(code)],
            pip_requirements=requirements,
        )
    return str(logged.model_uri)
