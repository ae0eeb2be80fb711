"""Takes what a `forget` has recorded out of every store. Each step may be done again."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments import store as judgments
from outlinevec.registry import deleting, retiring
from outlinevec.registry.backups import renew_backup
from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import all_versions
from outlinevec.searching import outlast_corpus, withdraw
from outlinevec.sources import erasure as records
from outlinevec.sources import forgetting as catalog
from outlinevec.sources.erasure import Erasure
from outlinevec.sources.forgotten import Mark, content_hashes
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import remove_drafts
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.config.params import Params
from outlinevec_flows.report.publishing import FIRST_REPORT, REPORT
from outlinevec_flows.runs import replacement
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.versioning import scrubbing
from outlinevec_flows.versioning.objects import failures_named, open_objects
from outlinevec_flows.workspace import experiments
from outlinevec_flows.workspace.removal import derived
from outlinevec_flows.workspace.removal.plans import remove
from outlinevec_flows.workspace.removal.prefect_runs import erase_history

log = logging.getLogger(__name__)


def erase(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    """The caller holds the run lock. The record stays until every store is seen to be clean.

    A store that fails holds up no other.
    """
    if unset := [name for name in erasure.variables if not os.environ.get(name)]:
        cause = f"it was begun with {' and '.join(unset)}, which must be set here too"
        raise OutlinevecError(records.explanation(replace(erasure, failure=cause)))
    failures: list[Exception] = []
    for step in _STEPS:
        try:
            step(workspace, params, erasure)
        except (OutlinevecError, OSError) as error:
            failures.append(error)
    if failures:
        failed = replace(erasure, failure=" | ".join(dict.fromkeys(map(str, failures))))
        records.record(workspace, failed)
        raise OutlinevecError(records.explanation(failed)) from failures[0]
    if not read_manifest(workspace.manifest):  # then the next run is like a first one
        replacement.settle(workspace)
    elif erasure.runs or workspace.decided.exists():
        replacement.owe(workspace, "corpus")
        if erasure.runs:
            replacement.owe(workspace, "models")
    records.record_file(workspace).unlink()


def _marks(erasure: Erasure) -> list[Mark]:
    return [Mark(*row) for row in erasure.marks]


def _from_index(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    withdraw(workspace, erasure.identities, erasure.models)
    outlast_corpus(workspace)


def _from_registry(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    if has_store(workspace):
        try:
            retiring.retire(open_store(workspace), erasure.runs)
        finally:
            renew_backup(workspace)


def _from_catalog(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    with intake.changing_catalog(workspace, params) as session:
        catalog.keep_out(session, workspace, _marks(erasure))
    catalog.compact(workspace.catalog)  # which an attempt that was killed may not have done


def _from_judgments(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    judgments.erase(workspace, erasure.identities)


def _from_raw_store(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    for file in map(RawStore(workspace.raw).path, content_hashes(_marks(erasure))):
        file.unlink(missing_ok=True)
        remove_drafts(file)


def _from_experiment(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    """Or else its settings would train the new models. This takes outputs from DVC's cache."""
    with failures_named("the last experiment cannot be undone"):
        experiments.set_aside(workspace)


def _screen_waiting(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    """What was ingested since the last run would otherwise enter the new corpus unscreened."""
    try:
        if arrivals.has_learned(workspace):
            arrivals.examine(workspace, params, read_retraining(workspace))
    except (OutlinevecError, OSError) as error:  # which must not keep a secret in the workspace
        log.warning("the new documents were not screened: %s", error)


def _from_derived(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    known = all_versions(open_store(workspace)) if has_store(workspace) else []
    staying = [version for version in known if version.run_id not in erasure.runs]
    with open_objects(workspace) as objects:
        paths = derived.derived_paths(workspace, params, staying, objects)
    for path in paths:
        remove(path)


def _from_logs(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    for file in (*workspace.state.glob("logs/*"), *workspace.state.glob("*.log")):
        if file.is_file():
            os.truncate(file, 0)  # in place, since a running service has its log open
    erase_history(workspace)


def _from_reports(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    """A report quotes the corpus of the last run that offered its model, whichever that is."""
    if has_store(workspace):
        store = open_store(workspace)
        deleting.delete_from_runs(store, (REPORT, FIRST_REPORT))
        deleting.delete(store, [], deleting.unregistered(store))


def _from_dvc(workspace: Workspace, params: Params, erasure: Erasure) -> None:
    kept, dropped = derived.split_lock(workspace)
    store = open_store(workspace) if has_store(workspace) else None
    with open_objects(workspace) as objects:
        if dropped:
            scrubbing.keep_only(workspace, kept)
        spared = [*scrubbing.outputs(kept).values()]
        for outputs in objects.tracked():
            spared += [outputs[path] for path in outputs if not derived.is_ours(path)]
        scrubber = scrubbing.Scrubber(objects, content_hashes(_marks(erasure)))
        scrubber.scrub(store, erasure.outputs, spared)


_STEPS: tuple[Callable[[Workspace, Params, Erasure], None], ...] = (
    *(_from_index, _from_registry, _from_catalog, _from_raw_store, _from_experiment),
    *(_from_judgments, _screen_waiting, _from_derived, _from_reports, _from_dvc, _from_logs),
)
