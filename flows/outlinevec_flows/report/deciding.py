"""Lets each trained model challenge the champions, and reports what came of it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

from outlinevec.corpus.shards import read_corpus
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.judgments.ranking import Questions
from outlinevec.evaluation.judgments.versions import read_part
from outlinevec.evaluation.results import Results
from outlinevec.models.families import BASE
from outlinevec.registry.backups import renew_backup
from outlinevec.registry.decisions import UNCHANGED, Decision
from outlinevec.registry.gate import Gate
from outlinevec.registry.store import open_store
from outlinevec.registry.tracking import CORPUS
from outlinevec.registry.versions import OVERALL, champion, family_name
from outlinevec.serving.aliases import advance
from outlinevec.storage import write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate
from outlinevec_flows.config.params import Params
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.publishing import publish
from outlinevec_flows.report.standing import Standing
from outlinevec_flows.report.summary import results_page
from outlinevec_flows.report.verdict import fate
from outlinevec_flows.runs.comparison import compare
from outlinevec_flows.runs.held_out import remember
from outlinevec_flows.runs.registration import register_run
from outlinevec_flows.runs.suite import open_suite
from outlinevec_flows.versioning.lineage import current_families, dvc_hashes

log = logging.getLogger(__name__)


def decide(workspace: Workspace, params: Params) -> tuple[FinishedRun, Gate]:
    """Register the models that are up to date, and offer them to the gate."""
    store, suite = open_store(workspace), open_suite(workspace, params)
    families = current_families(workspace, params.families)
    results = Results.load(*map(workspace.evaluation, (*families, "baselines")))
    if not (trained := [key for key in families if key in results.rows]):
        cause = results.skipped[families[0]] if families else "run the stages before this one"
        raise OutlinevecError(f"no family was trained: {cause}")
    remember(workspace)
    registered = register_run(workspace, params, store, trained, results)

    questions = Questions.of(read_part(workspace, "held_out"), read_corpus(workspace.corpus))
    gate = Gate(store, DevelopmentSets.of(suite, questions), suite.vectors, read_gate(workspace))
    gate.try_champions([*map(family_name, trained), OVERALL])
    gate.set_aside_saturated(registered.get(BASE))
    decisions = [d for key in trained for d in gate.contest(family_name(key), [registered[key]])]
    decisions += gate.contest(OVERALL, [registered[key] for key in trained], registered.get(BASE))
    for one in decisions:
        log.info("%s", fate(one))
    advance(workspace)
    aside = gate.sets.aside
    return FinishedRun(workspace, params, store, suite, results, registered, decisions, aside), gate


def report(run: FinishedRun, gate: Gate) -> Standing:
    """Write the results, the report and MLflow's comparison."""
    workspace, store, registered = run.workspace, run.store, run.registered
    write_text(workspace.reports / "results.md", results_page(run))
    decided = {"experiment": store.experiment(), "run": publish(run), "scores": run.results.rows}
    roles = {"champion": champion(store, OVERALL), "challenger": run.challenger, **registered}
    if run.former and run.former.source not in {one and one.source for one in roles.values()}:
        roles["former champion"] = run.former
    compare(store, gate, roles, run.results, dvc_hashes(workspace)[CORPUS])
    write_json(workspace.decided, {**decided, "decisions": list(map(asdict, run.decisions))})
    renew_backup(workspace)
    log.info("wrote %s", workspace.report)

    later = replace(run, decisions=_settled(run.decisions))
    holders = (champion(store, family_name(key)) for key in run.trained)
    reigning = {holder.source for holder in holders if holder}
    return Standing(
        results_page(later),
        {**decided, "decisions": list(map(asdict, later.decisions))},
        refused=any(registered[key].source not in reigning for key in run.trained),
    )


def _settled(decisions: Sequence[Decision]) -> list[Decision]:
    """The last on each registered model. A challenger that won is the champion already."""
    return [
        replace(one, outcome="kept", reason=UNCHANGED, former=one.champion, against_champion=())
        if one.moves
        else one
        for one in {decision.name: decision for decision in decisions}.values()
    ]
