"""Tags a report that is a file."""

from collections.abc import Sequence
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.structure.files import AnnotatedSentence, annotate
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.tagger import TaggedSentence, open_tagger
from outlinevec.workspace import Workspace


def read_report(path: Path) -> list[AnnotatedSentence]:
    if path.is_dir():
        raise OutlinevecError(f"{path} is a folder; tag one report at a time")
    return annotate(path)


def tag_report(
    report: Sequence[AnnotatedSentence],
    catalog: Catalog,
    model: Embedder,
    folder: Path,
    threshold: float | None,
) -> list[TaggedSentence]:
    """`folder` need not be a workspace."""
    workspace = Workspace(folder.resolve())
    tagger = open_tagger(model, catalog, workspace if workspace.params.is_file() else None)
    return tagger.tag([s.text for s in report], [s.role for s in report], threshold)
