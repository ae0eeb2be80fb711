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
    from outlinevec.index.hits import Hit
    from outlinevec.index.settings import Unit
    from outlinevec.models.embedder import Embedder
    from outlinevec.structure.files import AnnotatedSentence
    from outlinevec.tagging.results import TaggedSentence

__all__ = ["OutlinevecError", "annotate", "coref", "load", "search", "tag"]


def load(model: str | Path = "champion", *, workspace: str | Path = ".") -> "Embedder":
    """Load a model, ready to embed text.

    Only the model's weights are read. No code that is stored with it is run.

    Args:
        model: `champion` for the workspace's best model, a family's key such as `static` for that
            family's champion, a version such as `static/2` or `hybrid-3f9c0a51d2e7`, a model's
            folder, an MLflow URI, or a name on the Hugging Face hub, which is downloaded.
        workspace: The workspace whose registry has the model. A folder or a hub name needs none.

    Raises:
        OutlinevecError: There is no such model, or it cannot be opened.

    Example:
        ```python
        model = outlinevec.load("champion", workspace="W")
        vectors = model.encode(["The loader steals browser cookies."])
        ```
    """
    from outlinevec.loading import load_model

    return load_model(model, workspace)


def search(
    query: str,
    *,
    workspace: str | Path = ".",
    limit: int = 10,
    unit: "Unit" = "passage",
    per_document: int | None = None,
    rerank: bool = False,
    sources: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    markings: Sequence[str] = (),
) -> "list[Hit]":
    """Search a workspace's corpus by meaning and by words.

    The first call builds the index if there is none. The index then stays open, so later calls
    take milliseconds.

    Args:
        query: Plain text of up to 10,000 characters, or an identifier such as a CVE id or a hash.
        workspace: The workspace to search.
        limit: The most hits to return, from 1 to 10,000.
        unit: What a hit is: `passage`, `sentence`, or `document`, which is shown by its best
            passage.
        per_document: The most hits from one document.
        rerank: Whether a cross-encoder reorders the best hits. Its first use downloads it.
        sources: The names of the sources to search. The default is all of them.
        since: Search only documents of this day or later. Undated ones are left out.
        until: Search only documents of this day or earlier. Undated ones are left out.
        markings: Search only documents with one of these TLP markings. `none` is no marking.

    Returns:
        The hits, best first. The list is empty if nothing is found.

    Raises:
        OutlinevecError: The query or a filter is invalid, or the workspace has nothing to search.

    Example:
        ```python
        for hit in outlinevec.search("steals browser cookies", workspace="W", limit=3):
            print(hit.document, hit.text)
        ```
    """
    from outlinevec import searching
    from outlinevec.index.queries import Wanted, check_query
    from outlinevec.index.scope import Scope
    from outlinevec.workspace import Workspace

    sources, markings = ([one] if isinstance(one, str) else one for one in (sources, markings))
    scope = Scope(sources, since, until, markings)
    check_query(query, limit, scope, Wanted(unit, per_document))
    index = searching.current_index(place := Workspace.at(workspace))
    reranker = searching.open_reranker(place) if rerank else None
    return index.search(query, limit, scope, Wanted(unit, per_document, reranker))


def tag(
    path: str | Path,
    catalog: str | Path | None = None,
    *,
    model: "str | Path | Embedder | None" = None,
    workspace: str | Path = ".",
    threshold: float | None = None,
) -> "list[TaggedSentence]":
    """Tag a report with the entries of a catalog that it describes, on their sentences.

    The first call with a catalog builds its tagger, which the workspace keeps.

    Args:
        path: The report, in any format that outlinevec reads, or a folder of reports.
        catalog: The file of entries: a STIX bundle such as ATT&CK's, CWE's XML, or CSV, JSON or
            JSON Lines with `id`, `name` and, optionally, `description` and `examples`. The default
            is the workspace's catalog.
        model: The model whose vectors the tagger reads, loaded or as `load` takes it. The default
            is the workspace's base model.
        workspace: The workspace that has the model, the tagger and analysts' corrections.
        threshold: The probability that a tag needs, unless it is stated or confirmed. A higher one
            gives fewer and surer tags. The default is 0.4, or 0.3 with few examples.

    Returns:
        Every sentence of each report, in order. Most have no tag.

    Raises:
        OutlinevecError: No report can be read, or the catalog or the model cannot.

    Example:
        ```python
        for sentence in outlinevec.tag("report.pdf", "enterprise-attack.json", workspace="W"):
            print(sentence.text, [tag.id for tag in sentence.tags])
        ```
    """
    from outlinevec.taggers import tag_files

    file = None if catalog is None else Path(catalog)
    _, reports = tag_files([Path(path)], file, model, Path(workspace), threshold)
    return [sentence for report in reports for sentence in report.sentences]


def annotate(path: str | Path) -> "list[AnnotatedSentence]":
    """Cut documents into sentences, and find the governors of each.

    A governor is a text that gives a sentence its context, such as the title, a heading or the
    sentence that introduces a list. This function needs no workspace and no model.

    Args:
        path: A file, or a folder of files. Links are resolved among a folder's files, and each
            file that cannot be read is named in a warning.

    Returns:
        Every sentence, headings included, in order of path and then of reading.

    Raises:
        OutlinevecError: No file can be read.

    Example:
        ```python
        for sentence in outlinevec.annotate("report.pdf"):
            print(sentence.text, [governor.text for governor in sentence.governors])
        ```
    """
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
    vectors: "str | Path | Embedder | None" = "champion",
) -> "list[Coreference]":
    """Say which entity each pronoun or generic phrase in a document stands for.

    This function needs no workspace, but uses a workspace's models, known names and learned weights
    if it has them.

    Args:
        path: The document, as one file.
        model: A model of the family `ours`, loaded or as `load` takes it. The default is the
            workspace's `models/ours`, if it has one.
        workspace: The workspace to take the models, known names and learned weights from.
        method: How to choose an answer: `default`, `paper`, `corrected`, or one of the baselines
            `nearest`, `frequent` and `title`. `paper` and `corrected` need a model.
        names: Further files of known names, each with lines of `type,name,alias,...` or with
            ATT&CK's JSON.
        margin: The lead that the default method needs to answer. A larger one gives fewer and
            surer answers.
        vectors: The model whose vectors the default method weighs, loaded or as `load` takes it.
            With None, or in a workspace that has no champion, it does without.

    Returns:
        A record for each phrase that has a candidate, including those that were left unresolved.

    Raises:
        OutlinevecError: The document cannot be read, or the method, margin or model is unfit.

    Example:
        ```python
        for found in outlinevec.coref("report.pdf"):
            print(found.mention, "=", found.antecedent)
        ```
    """
    from outlinevec.coreference.resolver import open_resolver
    from outlinevec.loading import load_vectors

    if isinstance(names, str | Path):
        raise TypeError("`names` is a list of files; write [names] for one")
    loaded = load(model, workspace=workspace) if isinstance(model, str | Path) else model
    embedder = load_vectors(vectors, workspace) if method == "default" else None
    resolver = open_resolver(workspace, loaded, method, names, margin, embedder)
    return resolver.resolve(Path(path)).coreferences()
