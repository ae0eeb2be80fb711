"""Registers each trained model, lets it challenge the champions, and reports what came of it."""

import logging
from contextlib import suppress
from dataclasses import asdict
from functools import cache

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.results import Results
from outlinevec.models.bases import Unavailable, find_base
from outlinevec.models.families import BASE
from outlinevec.registry.gate import Gate
from outlinevec.registry.registration import Candidate, register, register_base
from outlinevec.registry.rules import Rules
from outlinevec.registry.store import Store, open_store
from outlinevec.registry.tracking import Run
from outlinevec.registry.versions import OVERALL, Version, champion, family_name
from outlinevec.storage import write_json, write_text
from outlinevec.training.curves import read_curve
from outlinevec.workspace import Workspace
from outlinevec_flows import snapshots
from outlinevec_flows.arrivals import mark_learned
from outlinevec_flows.configs import read_gate
from outlinevec_flows.fingerprints import fingerprint_file
from outlinevec_flows.indexing import refresh_index
from outlinevec_flows.lineage import current_families, lineage
from outlinevec_flows.params import Params
from outlinevec_flows.reporting import publish
from outlinevec_flows.stages.evaluate import open_suite
from outlinevec_flows.stages.train import run_params
from outlinevec_flows.summary import results_page

log = logging.getLogger(__name__)


def promote(workspace: Workspace, params: Params) -> None:
    store, suite = open_store(workspace), open_suite(workspace, params)
    families = current_families(workspace, params.families)
    results = Results.load(*map(workspace.evaluation, (*families, "baselines")))
    if not (trained := [key for key in families if key in results.rows]):
        cause = results.skipped[families[0]] if families else "run the stages before this one"
        raise OutlinevecError(f"no family was trained: {cause}")
    registered = _register(workspace, params, store, trained, results)

    rules = Rules(**read_gate(workspace).model_dump())
    gate = Gate(store, DevelopmentSets.of(suite), suite.vectors, rules)
    decisions = [d for key in trained for d in gate.contest(family_name(key), [registered[key]])]
    decisions += gate.contest(OVERALL, [registered[key] for key in trained], registered.get(BASE))
    for one in decisions:
        log.info("%s: %s %s: %s", one.name, one.challenger, one.verb, one.reason)

    page = results_page(results, decisions, champion(store, OVERALL), params)
    write_text(workspace.reports / "results.md", page)
    run = publish(workspace, params, store, suite, results, registered, decisions)
    place = {"experiment": store.experiment(), "run": run}
    made = {"scores": results.rows, "decisions": list(map(asdict, decisions))}
    write_json(workspace.decided, {**place, **made})
    try:
        refresh_index(workspace, params)
    except OutlinevecError as error:
        log.warning("the search index is not up to date: %s", error)
    mark_learned(workspace)


def _register(
    workspace: Workspace, params: Params, store: Store, keys: list[str], results: Results
) -> dict[str, Version]:
    tags = {**lineage(workspace), "profile": params.profile}
    if params.smoke_test:
        tags["scores"] = "smoke test"
    prepared_with = {f"prepare.{k}": v for k, v in params.prepare.model_dump().items()}
    push_once = cache(lambda: snapshots.push(workspace))

    def attach(run: Run) -> None:
        push_once()
        snapshots.attach(workspace, store, run.id)

    registered = {}
    for key in keys:
        candidate = Candidate(
            key,
            workspace.models / key,
            {**run_params(workspace, params, key), **prepared_with},
            read_curve(workspace.curve(key)) if key in params.train else [],
            results.rows[key],
            {**tags, "code_fingerprint": fingerprint_file(workspace, key).read_text().strip()},
        )
        registered[key] = register(store, candidate, attach)
    for name in params.base_models:
        with suppress(Unavailable):  # which the results already say
            base = find_base(name, workspace.root)
            scores = results.rows.get(base.label, {})
            return {**registered, BASE: register_base(store, base, scores, tags, attach)}
    return registered
