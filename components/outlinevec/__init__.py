"""Sentence embeddings learned from the structure of documents.

The names here are the public interface; the modules below them may change.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import switch_off

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder
    from outlinevec.structure.files import AnnotatedSentence

__all__ = ["OutlinevecError", "annotate", "load"]

switch_off()


def load(model: str | Path = "champion", *, workspace: str | Path = ".") -> "Embedder":
    """Open a model by folder, MLflow URI, family key (that family's champion) or `champion`."""
    from outlinevec.loading import load_model

    return load_model(model, workspace)


def annotate(path: str | Path) -> "list[AnnotatedSentence]":
    """Read a file or folder, and return each sentence with the sentences that govern it."""
    from outlinevec.structure import files

    return files.annotate(path)
