"""The `retrain` flow: poll, screen, and if enough is new, train on from the champions and gate."""

from collections.abc import Collection
from dataclasses import replace

from prefect import flow, runtime, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from outlinevec.errors import OutlinevecError
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows import arrivals, catching_up, intake, snapshots
from outlinevec_flows.configs import RetrainConfig, read_retraining
from outlinevec_flows.outcomes import Outcome, notify
from outlinevec_flows.params import Params, read_params
from outlinevec_flows.pipeline import link_report, run_stages
from outlinevec_flows.reproduction import CORPUS_STAGES, Busy, only_run, stage_graph

NAME = "retrain"
_step = task(cache_policy=NO_CACHE)


@flow(name=NAME, persist_result=False)
def retrain(workspace: str, force: bool = False) -> Outcome:
    """Poll the sources, and train on from the champions if enough is new, or with `force`."""
    place = Workspace.at(workspace)
    try:
        with only_run(place):
            catching_up.note_start(place)
            outcome = _retrain(place, force)
    except Busy as error:
        outcome = Outcome("skipped", str(error))
    except Exception as error:
        told = isinstance(error, OutlinevecError | OSError)
        _announce(Outcome("failed", str(error) if told else f"{type(error).__name__}; see the log"))
        raise
    _announce(outcome)
    return outcome


def _announce(outcome: Outcome) -> None:
    notify(outcome, runtime.flow_run.id)  # first: it needs no disk
    create_markdown_artifact(outcome.markdown(), key="retrain")


def _retrain(workspace: Workspace, force: bool) -> Outcome:
    params, config = read_params(workspace), read_retraining(workspace)
    polled = _step(intake.poll)(workspace, params)
    polled.require_some()
    if not arrivals.has_learned(workspace):
        run_stages(workspace, stage_graph(workspace))
        first = f"the first run, on {polled.documents} documents"
        return _decided(workspace, Outcome("kept", first, polled.documents, faults=polled.faults))

    new = _step(arrivals.examine)(workspace, params, config)
    documents, terms = len(new.documents), len(new.terms)
    reason = f"{documents} new documents with {terms} new terms"
    outcome = Outcome("skipped", reason, documents, new.terms, new.quarantined, polled.faults)
    if not force and documents < config.min_new_documents and terms < config.min_new_terms:
        needed = f"{config.min_new_documents} documents or {config.min_new_terms} terms"
        return replace(outcome, reason=f"{reason}; it takes {needed}")

    graph = stage_graph(workspace)
    run_stages(workspace, _part(graph, CORPUS_STAGES))
    _step(snapshots.push)(workspace)
    families = _place_champions(workspace, params, config, new.documents)
    run_stages(workspace, _part(graph, _stages(workspace, params, families)))
    return _decided(workspace, outcome)


@task(cache_policy=NO_CACHE, name="place champions")
def _place_champions(
    workspace: Workspace, params: Params, config: RetrainConfig, documents: list[str]
) -> list[str]:
    from outlinevec_flows.succession import place_champions

    return place_champions(workspace, params, config, documents)


def _stages(workspace: Workspace, params: Params, families: list[str]) -> list[str]:
    """Nothing is tuned again, but what a family needs and never had is made."""
    trained = [key for key in families if key in params.train]
    studies = {params.train[key].study for key in trained}
    return [
        *(f"tune@{study}" for study in studies if not workspace.tuning(study).exists()),
        *(f"{stage}@{key}" for key in trained for stage in ("train", "evaluate")),
        *(
            f"{s}@{key}"
            for key in families
            if key in params.join
            for s in ("join", "evaluate_joined")
        ),
        *("baselines", "promote"),
    ]


def _part(graph: dict[str, set[str]], names: Collection[str]) -> dict[str, set[str]]:
    return {name: needs & set(names) for name, needs in graph.items() if name in names}


def _decided(workspace: Workspace, outcome: Outcome) -> Outcome:
    decisions = read_json(workspace.decided)["decisions"]
    link_report(workspace)
    made = {decision["outcome"] for decision in decisions}
    outcome = replace(outcome, status="kept", decisions=decisions)
    if "awaiting approval" in made:
        return replace(outcome, status="awaiting approval")
    return replace(outcome, status="promoted") if "promoted" in made else outcome
