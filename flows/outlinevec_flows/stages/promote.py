"""Registers each trained model, lets it challenge the champions, and reports what came of it."""

import logging
from dataclasses import asdict

from outlinevec.errors import OutlinevecError
from outlinevec.models.families import BASE
from outlinevec.storage import write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def promote(workspace: Workspace, params: Params) -> None:
    from outlinevec.evaluation.comparison import DevelopmentSets
    from outlinevec.evaluation.results import Results
    from outlinevec.index.withdrawals import readmit
    from outlinevec.registry.backups import renew_backup
    from outlinevec.registry.gate import Gate
    from outlinevec.registry.store import open_store
    from outlinevec.registry.tracking import CORPUS
    from outlinevec.registry.versions import OVERALL, champion, family_name
    from outlinevec.searching import refresh_index
    from outlinevec.serving.aliases import advance
    from outlinevec_flows.config.files import read_gate
    from outlinevec_flows.report.finished import FinishedRun
    from outlinevec_flows.report.publishing import publish
    from outlinevec_flows.report.summary import results_page
    from outlinevec_flows.report.verdict import fate
    from outlinevec_flows.runs import replacement
    from outlinevec_flows.runs.comparison import compare
    from outlinevec_flows.runs.held_out import remember
    from outlinevec_flows.runs.registration import register_run
    from outlinevec_flows.runs.suite import open_suite
    from outlinevec_flows.updates.arrivals import mark_learned
    from outlinevec_flows.versioning.lineage import current_families, dvc_hashes
    from outlinevec_flows.versioning.sharing import share_weights

    store, suite = open_store(workspace), open_suite(workspace, params)
    families = current_families(workspace, params.families)
    results = Results.load(*map(workspace.evaluation, (*families, "baselines")))
    if not (trained := [key for key in families if key in results.rows]):
        cause = results.skipped[families[0]] if families else "run the stages before this one"
        raise OutlinevecError(f"no family was trained: {cause}")
    remember(workspace)
    registered = register_run(workspace, params, store, trained, results)

    rules = read_gate(workspace)
    gate = Gate(store, DevelopmentSets.of(suite), suite.vectors, rules)
    gate.try_champions([*map(family_name, trained), OVERALL])
    gate.set_aside_saturated(registered.get(BASE))
    decisions = [d for key in trained for d in gate.contest(family_name(key), [registered[key]])]
    decisions += gate.contest(OVERALL, [registered[key] for key in trained], registered.get(BASE))
    for one in decisions:
        log.info("%s", fate(one))
    advance(workspace)

    finished = FinishedRun(
        workspace, params, store, suite, results, registered, decisions, gate.sets.aside
    )
    write_text(workspace.reports / "results.md", results_page(finished))
    run = publish(finished)
    holder, base = champion(store, OVERALL), registered.get(BASE)
    roles = {"champion": holder, "challenger": finished.challenger, "base": base}
    if finished.former and finished.former.source not in {v and v.source for v in roles.values()}:
        roles["former champion"] = finished.former
    compare(store, gate, roles, results, dvc_hashes(workspace)[CORPUS])
    place = {"experiment": store.experiment(), "run": run}
    made = {"scores": results.rows, "decisions": list(map(asdict, decisions))}
    write_json(workspace.decided, {**place, **made})
    renew_backup(workspace)
    try:
        readmit(workspace)
        refresh_index(workspace)
    except OutlinevecError as error:
        log.warning("the search index is not up to date: %s", error)
    share_weights(workspace)
    reigning = {held.source for key in trained if (held := champion(store, family_name(key)))}
    learners = {registered[key].source for key in trained if key in params.train}
    mark_learned(workspace, refused=not learners <= reigning)
    replacement.settle(workspace)


STAGE = Stage(
    name="promote",
    run=promote,
    every_time=True,
    deps=["models", "reports/curves", "reports/evaluation", "configs/gate.yaml"],
    outs=["reports/results.md"],
    cached=False,
)
