"""Sentence embeddings learned from the structure of documents.

The names here are the public interface; the modules below them may change.
"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from outlinevec.errors import OutlinevecError

if TYPE_CHECKING:
    from outlinevec.coreference.resolver import Coreference
    from outlinevec.index.settings import Unit
    from outlinevec.index.shown import Hit
    from outlinevec.models.embedder import Embedder
    from outlinevec.structure.files import AnnotatedSentence
    from outlinevec.tagging.tagger import TaggedSentence

__all__ = ["OutlinevecError", "annotate", "coref", "load", "search", "tag"]


def load(model: str | Path = "champion", *, workspace: str | Path = ".") -> "Embedder":
    """Open `champion`, a family's key, an exact version, a folder, an MLflow URI or a hub name."""
    from outlinevec.loading import load_model

    return load_model(model, workspace)


def search(
    query: str,
    *,
    workspace: str | Path = ".",
    limit: int = 10,
    unit: "Unit" = "sentence",
    per_document: int | None = None,
    rerank: bool = False,
    sources: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
) -> "list[Hit]":
    """The sentences, passages or documents of a workspace that best match a query.

    The index stays open, so calls after the first take milliseconds.
    """
    from outlinevec import searching
    from outlinevec.index.queries import Wanted, check_query
    from outlinevec.index.words import Scope
    from outlinevec.workspace import Workspace

    scope = Scope([sources] if isinstance(sources, str) else sources, since, until)
    check_query(query, limit, scope, Wanted(unit, per_document))
    index = searching.current_index(place := Workspace.at(workspace), unit)
    reranker = searching.open_reranker(place) if rerank else None
    return index.search(query, limit, scope, Wanted(unit, per_document, reranker))


def tag(
    path: str | Path,
    catalog: str | Path,
    *,
    model: "str | Path | Embedder" = "champion",
    workspace: str | Path = ".",
    threshold: float | None = None,
) -> "list[TaggedSentence]":
    """Read a report, and give each sentence the entries of a catalog that it describes.

    `catalog` is a STIX bundle, CWE's XML, or CSV or JSON Lines with `id`, `name`, `description`.
    """
    from outlinevec.tagging.catalogs import read_catalog
    from outlinevec.tagging.reports import read_report, tag_report

    entries, report = read_catalog(Path(catalog)), read_report(Path(path))
    loaded = load(model, workspace=workspace) if isinstance(model, str | Path) else model
    return tag_report(report, entries, loaded, Path(workspace), threshold)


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
