"""The code of every logged model. MLflow stores this file in place of a pickle."""

from pathlib import Path
from typing import Any, cast

import mlflow
from mlflow.pyfunc.model import PythonModel

from outlinevec.models.embedder import nonzero_unit
from outlinevec.models.loading import load_folder, onnx_is_faster


class Embedding(PythonModel):
    def load_context(self, context: Any) -> None:
        self._embedder = load_folder(Path(context.artifacts["model"]), onnx=onnx_is_faster())

    # MLflow makes the signature from the hints. It has none for the array that this returns, and
    # would fall back on "any" if it were given an example to try.
    def predict(
        self, context: Any, model_input: list[str], params: Any = None
    ) -> list[list[float]]:
        return cast(list[list[float]], nonzero_unit(self._embedder.encode(model_input)))


mlflow.models.set_model(Embedding())
