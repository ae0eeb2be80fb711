"""The `retrain` flow: poll, screen, and if enough is new, train on from the champions and gate."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from prefect import flow, runtime
from prefect.artifacts import create_markdown_artifact

from outlinevec.errors import OutlinevecError
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_run, read_retraining
from outlinevec_flows.config.params import Params
from outlinevec_flows.execution.runner import CORPUS_STAGES
from outlinevec_flows.execution.tasks import conclude, run_stages, step
from outlinevec_flows.runtime.failures import withholding_flow
from outlinevec_flows.runtime.run_lock import Busy, only_run
from outlinevec_flows.services import alarms, catching_up
from outlinevec_flows.services.links import link_report
from outlinevec_flows.services.outcomes import Outcome, notify
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.versioning.dvc_repo import stage_graph
from outlinevec_flows.versioning.git import commit_run
from outlinevec_flows.versioning.raw import commit_raw
from outlinevec_flows.workspace import experiments
from outlinevec_flows.workspace.removal import departures, unfinished
from outlinevec_flows.workspace.upgrades import upgrade


def _announced(work: Callable[[str, bool], Outcome]) -> Callable[..., Outcome]:
    """However it ends, the webhook and Prefect are told."""

    def announce(outcome: Outcome, place: Workspace) -> Outcome:
        notify(outcome, runtime.flow_run.id)  # first: it needs no disk
        create_markdown_artifact(outcome.markdown(), key="retrain")
        report = [f"The full report is {place.report}"] * bool(outcome.decisions)
        conclude([*outcome.counted().lines(), *report])
        return outcome

    @wraps(work)
    def run(workspace: str, force: bool = False) -> Outcome:
        place = Workspace.at(workspace)
        try:
            outcome = work(workspace, force)
        except Busy as error:
            outcome = Outcome("skipped", str(error))
        except Exception as error:
            announce(Outcome.of_failure(place, error), place)
            raise
        return announce(outcome, place)

    return run


@flow(name="retrain", persist_result=False)
@withholding_flow
@_announced
def retrain(workspace: str, force: bool = False) -> Outcome:
    """Poll the sources, and train on from the champions if enough is new, or with `force`."""
    place = Workspace.at(workspace)
    with only_run(place), alarms.watched_retraining(place):
        upgrade(place)
        experiments.set_aside(place)
        catching_up.note_start(place)
        force = unfinished.catch_up(place) or force
        params, config = check_run(place), read_retraining(place)
        polled = step(intake.poll)(place, params)
        commit_raw(place)
        polled.require_some()

        if not arrivals.has_learned(place):
            run_stages(place)
            reason = f"the first run, on {polled.documents} documents"
            first = Outcome("kept", reason, polled.documents, faults=polled.faults)
            return _pruned(place, params, _decided(place, first))

        removed = departures.notice(place)
        new = step(arrivals.examine)(place, params, config)
        outcome = replace(new.outcome(), faults=polled.faults, removed_documents=removed)
        if not force and (waiting := new.waiting(outcome, config)):
            outcome = waiting
            if departures.are_pending(place):
                run_stages(place, departures.STAGES)
        else:
            from outlinevec_flows.runs.warm_start import place_champions  # which imports MLflow

            run_stages(place, CORPUS_STAGES)
            families = step(place_champions)(place, params, config, new.documents)
            run_stages(place, _training_stages(place, params, families))
            outcome = _decided(place, outcome)

        if departures.are_pending(place):
            outcome = replace(outcome, faults=[*outcome.faults, *step(departures.unindex)(place)])
        return _pruned(place, params, outcome)


def _training_stages(workspace: Workspace, params: Params, families: list[str]) -> list[str]:
    """What leads from the corpus to `promote`, for these families and the studies that are due."""
    from outlinevec_flows.runs.studies import is_due  # which imports Optuna

    studies = {params.train[key].study for key in families if key in params.train}
    share = read_retraining(workspace).retune_share
    untuned = {study for study in studies if is_due(workspace, params, study, share)}
    graph, chosen, waiting = stage_graph(workspace), list[str](), ["promote"]
    while waiting:
        stage, _, key = (name := waiting.pop()).partition("@")
        wanted = not key or key in (untuned if stage == "tune" else families)
        if wanted and name not in (*chosen, *CORPUS_STAGES):
            chosen.append(name)
            waiting += graph[name]
    return chosen


def _decided(workspace: Workspace, outcome: Outcome) -> Outcome:
    commit_run(workspace)
    decisions = read_json(workspace.decided)["decisions"]
    link_report(workspace)
    made = {decision["outcome"] for decision in decisions}
    outcome = replace(outcome, status="kept", decisions=decisions)
    if "awaiting approval" in made:
        return replace(outcome, status="awaiting approval")
    return replace(outcome, status="promoted") if "promoted" in made else outcome


def _pruned(workspace: Workspace, params: Params, outcome: Outcome) -> Outcome:
    """What was decided stands, so a failure here is one of the outcome's faults."""
    if params.retention is None:
        return outcome

    from outlinevec_flows.workspace.removal.pruning import prune  # which imports MLflow

    try:
        pruned = step(prune)(workspace, params, params.retention)
    except OutlinevecError as error:
        return replace(outcome, faults=[*outcome.faults, f"prune: {error}"])
    return replace(outcome, pruned=pruned.removed)
