"""Registers a trained model once, however often it is offered: its hash is its identity."""

import logging
import shutil
import stat
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from outlinevec.models.bases import BaseModel
from outlinevec.models.embedder import model_hash, version_name
from outlinevec.models.families import BASE
from outlinevec.registry.deleting import local_folder
from outlinevec.registry.packaging import log_model
from outlinevec.registry.store import Store
from outlinevec.registry.tracking import CORPUS, Run, find_run, new_run, running
from outlinevec.registry.versions import (
    BASE_REVISION,
    Version,
    add_version,
    family_name,
    find_version,
    is_intact,
    set_champion,
)
from outlinevec.training.loop import Check

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidate:
    key: str
    folder: Path
    params: Mapping[str, object]
    curve: Sequence[Check]
    metrics: Mapping[str, float]
    lineage: Mapping[str, str]


def register(store: Store, candidate: Candidate, attach: Callable[[Run], None]) -> Version:
    """`attach` adds to the model's run what must be there before the version is."""
    name, digest = family_name(candidate.key), model_hash(candidate.folder)
    if version := find_version(store, name, digest):
        _log_scores(Run(store, version.run_id), candidate.metrics)
        return version

    tags = {"family": candidate.key, "model_hash": digest, **candidate.lineage}
    run = find_run(store, "model_hash", digest)
    if run is None:  # the model came from DVC's cache or remote, not from training here
        run = new_run(store, candidate.key, tags)
        for check in candidate.curve:
            run.log_check(check)
        run.log_kept(candidate.curve)
    with running(run):
        logged = store.client.get_run(run.id).data.params
        run.log(params={k: v for k, v in candidate.params.items() if k not in logged}, tags=tags)
        _log_scores(run, candidate.metrics)
        store.client.update_run(run.id, name=version_name(candidate.key, digest))
        if CORPUS in tags and candidate.key != BASE:
            run.log_corpus(tags[CORPUS], "training")
        attach(run)
        source = log_model(run, candidate.key, candidate.folder)
    return add_version(store, name, source, run.id, tags)


def register_base(
    store: Store,
    base: BaseModel,
    metrics: Mapping[str, float],
    lineage: Mapping[str, str],
    attach: Callable[[Run], None],
) -> Version:
    """Register the unadapted model like a family's, so that it can be served and compared."""
    version = find_version(store, family_name(BASE), base.revision, BASE_REVISION)
    if version is None:
        from outlinevec.models.transformer.embedder import TransformerEmbedder

        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, BASE)
            TransformerEmbedder.of_base(base).save(folder)
            tags = {**lineage, BASE_REVISION: base.revision}
            candidate = Candidate(BASE, folder, {"base": base.name}, [], metrics, tags)
            version = register(store, candidate, attach)
    else:
        _mend_base(store, version, base)
    _log_scores(Run(store, version.run_id), metrics)
    set_champion(store, version)
    return version


def _mend_base(store: Store, version: Version, base: BaseModel) -> None:
    """In place, since on disk every `hybrid` has a hard link to the same weights."""
    logged = store.client.get_logged_model(version.source.removeprefix("models:/"))
    folder = local_folder(logged.artifact_location)
    if folder is None or is_intact(version, folder):
        return
    from outlinevec.models.transformer.embedder import TransformerEmbedder

    with tempfile.TemporaryDirectory() as scratch:
        TransformerEmbedder.of_base(base).save(made := Path(scratch, BASE))
        for weights in made.rglob("*.safetensors"):
            stored = folder / "artifacts" / weights.relative_to(scratch)
            if stored.exists() and model_hash(made) == version.model_hash:
                stored.chmod(stored.stat().st_mode | stat.S_IWUSR)
                shutil.copyfile(weights, stored)
    if is_intact(version, folder):
        log.warning(
            "the weights of %s were damaged, and are mended from %s", version.label, base.name
        )


def _log_scores(run: Run, metrics: Mapping[str, float]) -> None:
    recorded = run.store.client.get_run(run.id).data
    if new := dict(metrics.items() - recorded.metrics.items()):
        run.log(metrics=new)
