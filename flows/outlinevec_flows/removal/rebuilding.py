"""Makes again what `forget` dropped, and replaces the models that learned the documents."""

import logging
from collections.abc import Iterable
from graphlib import TopologicalSorter

from joblib import cpu_count

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import model_hash
from outlinevec.models.families import BASE
from outlinevec.progress import Progress, report
from outlinevec.registry import by_hand, deleting
from outlinevec.registry.backups import renew_backup
from outlinevec.registry.store import Store, open_store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    NAMES,
    OVERALL,
    Version,
    all_versions,
    champion,
    family_name,
)
from outlinevec.searching import refresh_index
from outlinevec.sources.manifest import read_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.config.params import Params
from outlinevec_flows.runtime.dvc_runner import CORPUS_STAGES, StageRunner, stage_graph
from outlinevec_flows.runtime.preloading import preloaded
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.versioning.sharing import share_weights

log = logging.getLogger(__name__)


def screen_waiting(workspace: Workspace, params: Params) -> None:
    """What was ingested since the last run would otherwise enter the new corpus unscreened."""
    try:
        if arrivals.has_learned(workspace):
            arrivals.examine(workspace, params, read_retraining(workspace))
    except OutlinevecError as error:  # which must not keep a secret in the workspace
        log.warning("the new documents were not screened: %s", error)


def rebuild(workspace: Workspace) -> None:
    """The corpus and the index, where a run had made them and some document is left."""
    if workspace.decided.exists() and read_manifest(workspace.manifest):
        _run(workspace, CORPUS_STAGES)
        refresh_index(workspace)
        share_weights(workspace)


def retrain_without(workspace: Workspace, params: Params) -> list[Version]:
    """Train every family from its start, and return the versions that were then deleted.

    Each name has a champion throughout, and nothing is deleted unless the training succeeds.
    """
    _run(workspace, TopologicalSorter(stage_graph(workspace)).static_order())
    store = open_store(workspace)
    made = {model_hash(workspace.models / key) for key in params.families}
    heirs, leaving = dict[str, Version](), []
    for version in all_versions(store):
        if version.model_hash in made:  # even an old one, since the documents made no difference
            heirs[version.name] = version
            if LEARNED_FORGOTTEN in version.tags:
                number = str(version.number)
                store.client.delete_model_version_tag(version.name, number, LEARNED_FORGOTTEN)
        elif LEARNED_FORGOTTEN in version.tags:
            leaving.append(version)
    if leaving:
        _unseat(store, heirs)
        deleting.delete(store, leaving, deleting.unregistered(store, leaving))
        renew_backup(workspace)
        for version in leaving:
            for cached in workspace.vectors.rglob(f"{version.vector_key}*"):
                cached.unlink()
        _run(workspace, ["promote"])  # so that the best of the new models can win
    return leaving


def _unseat(store: Store, heirs: dict[str, Version]) -> None:
    """The best of all starts again from the base model, as it did in the first run."""
    for name in NAMES:
        if (holder := champion(store, name)) and LEARNED_FORGOTTEN in holder.tags:
            base = champion(store, family_name(BASE)) if name == OVERALL else None
            if heir := base or heirs.get(family_name(holder.family)):
                by_hand.promote(store, name, heir)


def _run(workspace: Workspace, stages: Iterable[str]) -> None:
    """One after the other and without Prefect, which need not be there for this."""

    def pass_on(said: Progress | str) -> None:
        report(said) if isinstance(said, Progress) else log.info("    %s", said)

    with preloaded() as forks, StageRunner(workspace, {**forks, **intake.AS_POLLED}) as runner:
        for name in stages:
            log.info("%s", name)
            runner.run(name, cpu_count(), pass_on)
