"""The `retrain` flow: poll, screen, and if enough is new, train on from the champions and gate."""

from collections.abc import Collection
from dataclasses import replace

from prefect import flow, runtime
from prefect.artifacts import create_markdown_artifact

from outlinevec.errors import OutlinevecError
from outlinevec.storage import read_json
from outlinevec.telemetry import defaults_set
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import RetrainConfig, check_run, read_retraining
from outlinevec_flows.config.params import Params, read_params
from outlinevec_flows.runtime.dvc_runner import CORPUS_STAGES, stage_graph
from outlinevec_flows.runtime.failures import withholding_flow
from outlinevec_flows.runtime.preloading import preloaded
from outlinevec_flows.runtime.run_lock import Busy, only_run
from outlinevec_flows.runtime.tasks import run_stages, step
from outlinevec_flows.services import alarms, catching_up
from outlinevec_flows.services.links import link_report
from outlinevec_flows.services.outcomes import Outcome, notify
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.workspace.removal import departures, unfinished
from outlinevec_flows.workspace.upgrades import upgrade

Graph = dict[str, set[str]]


@flow(name="retrain", persist_result=False)
@withholding_flow
def retrain(workspace: str, force: bool = False) -> Outcome:
    """Poll the sources, and train on from the champions if enough is new, or with `force`."""
    place = Workspace.at(workspace)
    try:
        with only_run(place), alarms.watched_retraining(place):
            upgrade(place)
            catching_up.note_start(place)
            force = unfinished.catch_up(place) or force
            outcome = _pruned(place, _retrain(place, force))
    except Busy as error:
        outcome = Outcome("skipped", str(error))
    except Exception as error:
        _announce(Outcome.of_failure(place, error))
        raise
    _announce(outcome)
    return outcome


def _retrain(workspace: Workspace, force: bool) -> Outcome:
    params, config = check_run(workspace), read_retraining(workspace)
    polled = step(intake.poll)(workspace, params)
    polled.require_some()
    if not arrivals.has_learned(workspace):
        run_stages(workspace, stage_graph(workspace), intake.AS_POLLED)
        first = f"the first run, on {polled.documents} documents"
        return _decided(workspace, Outcome("kept", first, polled.documents, faults=polled.faults))

    removed = departures.notice(workspace)
    outcome = _learn(workspace, params, config, polled, force)
    if departures.are_pending(workspace):
        if outcome.status == "skipped":
            graph = _part(stage_graph(workspace), departures.STAGES)
            run_stages(workspace, graph, intake.AS_POLLED)
        outcome = replace(outcome, faults=[*outcome.faults, *step(departures.unindex)(workspace)])
    return replace(outcome, removed_documents=removed)


def _learn(
    workspace: Workspace, params: Params, config: RetrainConfig, polled: intake.Polled, force: bool
) -> Outcome:
    new = step(arrivals.examine)(workspace, params, config)
    documents, terms = len(new.documents), len(new.terms)
    reason = f"{_new(documents, 'document')} with {_new(terms, 'term')}"
    outcome = Outcome("skipped", reason, documents, new.terms, new.quarantined, polled.faults)
    if not force and documents < config.min_new_documents and terms < config.min_new_terms:
        needed = f"{config.min_new_documents} documents or {config.min_new_terms} terms"
        return replace(outcome, reason=f"{reason}; training waits for {needed}")
    if not force and not new.untried:
        waiting = f"the model of the last {documents} was not promoted, so training waits for more"
        return replace(outcome, reason=f"0 new documents; {waiting}", new_documents=0)

    with preloaded() as server, defaults_set(server):  # one for both runs of stages
        _train_on(workspace, params, config, new.documents)
    return _decided(workspace, outcome)


def _new(count: int, noun: str) -> str:
    return f"{count} new {noun}{'' if count == 1 else 's'}"


def _train_on(workspace: Workspace, params: Params, config: RetrainConfig, new: list[str]) -> None:
    from outlinevec_flows.runs.warm_start import place_champions  # which imports MLflow

    graph = stage_graph(workspace)
    run_stages(workspace, _part(graph, CORPUS_STAGES), intake.AS_POLLED)
    families = step(place_champions)(workspace, params, config, new)
    run_stages(workspace, _part(graph, _training_stages(workspace, params, graph, families)))


def _pruned(workspace: Workspace, outcome: Outcome) -> Outcome:
    """What was decided stands, so a failure here is one of the outcome's faults."""
    params = read_params(workspace)
    if params.retention is None:
        return outcome

    from outlinevec_flows.workspace.removal.pruning import prune  # which imports MLflow

    try:
        pruned = step(prune)(workspace, params, params.retention)
    except OutlinevecError as error:
        return replace(outcome, faults=[*outcome.faults, f"prune: {error}"])
    return replace(outcome, pruned=pruned.removed)


def _training_stages(
    workspace: Workspace, params: Params, graph: Graph, families: list[str]
) -> list[str]:
    """What leads from the corpus to `promote`, for these families. No study is run twice."""
    studies = {params.train[key].study for key in families if key in params.train}
    untuned = {study for study in studies if not workspace.tuning(study).exists()}
    chosen, waiting = list[str](), ["promote"]
    while waiting:
        stage, _, key = (name := waiting.pop()).partition("@")
        wanted = not key or key in (untuned if stage == "tune" else families)
        if wanted and name not in (*chosen, *CORPUS_STAGES):
            chosen.append(name)
            waiting += graph[name]
    return chosen


def _part(graph: Graph, names: Collection[str]) -> Graph:
    return {name: needs & set(names) for name, needs in graph.items() if name in names}


def _decided(workspace: Workspace, outcome: Outcome) -> Outcome:
    decisions = read_json(workspace.decided)["decisions"]
    link_report(workspace)
    made = {decision["outcome"] for decision in decisions}
    outcome = replace(outcome, status="kept", decisions=decisions)
    if "awaiting approval" in made:
        return replace(outcome, status="awaiting approval")
    return replace(outcome, status="promoted") if "promoted" in made else outcome


def _announce(outcome: Outcome) -> None:
    notify(outcome, runtime.flow_run.id)  # first: it needs no disk
    create_markdown_artifact(outcome.markdown(), key="retrain")
