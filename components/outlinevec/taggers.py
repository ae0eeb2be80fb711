"""Finds or builds the tagger for a catalog, and tags files with it."""

import hashlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.loading import FoundModel, find_model, unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder
from outlinevec.models.families import BASE
from outlinevec.models.vector_cache import Encode, VectorCache, can_write
from outlinevec.registry.listing import listed
from outlinevec.registry.local import CHAMPION, family_name
from outlinevec.storage import replacing
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.results import TaggedReport
from outlinevec.tagging.storing import (
    DECISION,
    FOLDER,
    FORMAT,
    read_classifier,
    read_decision,
    read_lessons,
    write_classifier,
)
from outlinevec.tagging.tagger import Tagger, check_threshold, encoder
from outlinevec.tagging.training import train
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

_KEPT = 5
_WORTH_TORCH = 3000  # examples, which its bfloat16 encodes in less time than it takes to import


def open_tagger(catalog: Path | None, model: str | Path | Embedder | None, folder: Path) -> Tagger:
    """Without a catalog it is the pipeline's. `folder` need not be a workspace.

    Without a model it reads the frozen base, so that a new champion changes nothing.
    """
    from outlinevec.tagging.catalogs import digest_of, read_catalog

    place, digest = Workspace(folder.resolve()), digest_of(catalog) if catalog else None
    if isinstance(model, Embedder):
        found = FoundModel(lambda: model.version, lambda _: model)
    else:
        found = find_model(model or _default_model(place), folder)
    loaded, workspace = found.load(), place if place.params.is_file() else None
    if own := pipelines_tagger(workspace, digest, loaded, any_model=model is None):
        return own
    if not (catalog and digest):
        raise OutlinevecError(
            f"there is no tagger for {loaded.version} here; give a catalog with --catalog, or name "
            "one under `tagging` in params.yaml and use `outlinevec run`"
        )

    def build() -> Classifier:
        entries = read_catalog(catalog)
        if not (workspace and model is not loaded and len(entries.examples) > _WORTH_TORCH):
            return built(entries, encoder(loaded), loaded.version, workspace)
        log.info("building the tagger for %s, once; later calls will not wait", catalog.name)
        bulk = found.load_whole().for_bulk(VectorCache(workspace.vectors))
        return train(entries, encoder(bulk), "")

    classifier = kept(workspace, digest, loaded.version, build)
    return Tagger(classifier, encoder(loaded), loaded.version)


def _default_model(workspace: Workspace) -> str:
    """A workspace of recurrent families alone has no base."""
    bases = listed(workspace, family_name(BASE))
    return BASE if any(CHAMPION in version.aliases for version in bases) else CHAMPION


def pipelines_tagger(
    workspace: Workspace | None, digest: str | None, model: Embedder, *, any_model: bool
) -> Tagger | None:
    """The one that the gate chose, if it answers for this catalog and can read this model."""
    decision = read_decision(folder := workspace.root / FOLDER) if workspace else None
    if not (workspace and decision and digest in (None, decision.catalog)):
        return None
    classifier = read_classifier(folder)
    if any_model and not classifier.fits(encoder(model)):
        model = unadapted(find_base(classifier.base, workspace.root)).load()
    if not classifier.fits(encoder(model)):
        return None
    return Tagger(classifier, encoder(model), model.version, read_lessons(folder))


def decided_at(workspace: Workspace | None) -> int:
    """It changes whenever the pipeline's tagger does."""
    decision = workspace.root / FOLDER / DECISION if workspace else None
    return decision.stat().st_mtime_ns if decision and decision.exists() else 0


def built(catalog: Catalog, encode: Encode, model: str, workspace: Workspace | None) -> Classifier:
    """The vectors are cached, so that work that is interrupted goes on where it stopped."""
    if workspace and model:
        encode = VectorCache(workspace.vectors).wrap(model, encode, "\0truncated\0")
    return train(catalog, encode, "")


def kept(
    workspace: Workspace | None, digest: str, model: str, build: Callable[[], Classifier]
) -> Classifier:
    """A workspace keeps the classifiers that it used last. A read-only one gives what it has."""
    if not (workspace and model):
        return build()
    cache = workspace.state / "taggers"
    folder = cache / f"{digest[:16]}-{model}-{FORMAT}"
    if not can_write(cache):
        return read_classifier(folder) if folder.exists() else build()
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / ".lock"):
        if not folder.exists():
            with replacing(folder) as draft:
                write_classifier(draft, build())
        folder.touch()
        for stale in sorted(cache.glob("*/"), key=lambda one: -one.stat().st_mtime)[_KEPT:]:
            shutil.rmtree(stale)
        return read_classifier(folder)


def tag_files(
    paths: Sequence[Path],
    catalog: Path | None,
    model: str | Path | Embedder | None,
    folder: Path,
    threshold: float | None,
) -> tuple[Catalog, Iterator[TaggedReport]]:
    """A file that cannot be read is named in a warning, unless no other can be read either."""
    from outlinevec.structure.files import annotate_paths

    check_threshold(threshold)
    files = annotate_paths(paths)
    for name, error in files.unread.items():
        if not files.read:
            raise type(error)(error.reason, f"{name}: {error.detail}")
        log.warning("%s: %s", name, error)
    tagger, corrections = open_tagger(catalog, model, folder), _by_content(folder)

    def reports() -> Iterator[TaggedReport]:
        for name, report in files.read.items():
            is_whole = corrections and Path(name).is_file()  # and not a document of a dump
            content = hashlib.sha256(Path(name).read_bytes()).hexdigest() if is_whole else ""
            yield tagger.tag(name, report, corrections.get(content, ()), threshold)

    return tagger.classifier.catalog, reports()


def _by_content(folder: Path) -> dict[str, list[Correction]]:
    """Today's corrections, by the hash of their document's bytes, wherever a copy of it lies."""
    from outlinevec.evaluation.judgments import store
    from outlinevec.sources.manifest import read_manifest

    workspace, found = Workspace(folder.resolve()), defaultdict[str, list[Correction]](list)
    if corrections := store.read(workspace).corrections:
        hashes = {one.identity: one.content_hash for one in read_manifest(workspace.manifest)}
        for one in corrections:
            found[hashes[one.document]].append(one)
    return found
