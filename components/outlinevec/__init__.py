"""Sentence embeddings learned from the structure of documents.

The names here are the public interface; the modules below them may change.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import switch_off

if TYPE_CHECKING:
    from outlinevec.coreference.resolver import Coreference
    from outlinevec.models.embedder import Embedder
    from outlinevec.structure.files import AnnotatedSentence

__all__ = ["OutlinevecError", "annotate", "coref", "load"]

switch_off()


def load(model: str | Path = "champion", *, workspace: str | Path = ".") -> "Embedder":
    """Open `champion`, a family's champion by its key, a folder, an MLflow URI or a hub name."""
    from outlinevec.loading import load_model

    return load_model(model, workspace)


def annotate(path: str | Path) -> "list[AnnotatedSentence]":
    """Read a file or folder, and return each sentence with the sentences that govern it."""
    from outlinevec.structure import files

    return files.annotate(path)


def coref(
    path: str | Path,
    *,
    model: "str | Path | Embedder | None" = None,
    workspace: str | Path = ".",
    method: str = "default",
    names: Sequence[str | Path] = (),
    margin: float | None = None,
) -> "list[Coreference]":
    """Read a file, and say which entity each pronoun or generic phrase stands for.

    Without `model`, the workspace's trained `ours` is used if there is one. `names` are files of
    known names, besides the workspace's.
    """
    from outlinevec.coreference.resolver import open_resolver

    if isinstance(names, str | Path):
        raise TypeError("`names` is a list of files; write [names] for one")
    loaded = load(model, workspace=workspace) if isinstance(model, str | Path) else model
    resolver = open_resolver(workspace, loaded, method, names, margin)
    return resolver.resolve(Path(path)).coreferences()
