"""Registers each trained model, lets it challenge the champions, and writes the results."""

import logging

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.results import Results
from outlinevec.registry.gate import Gate
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, family_name
from outlinevec.storage import write_text
from outlinevec.training.curves import read_curve
from outlinevec.workspace import Workspace
from outlinevec_flows.configs import read_gate
from outlinevec_flows.fingerprints import fingerprint_file
from outlinevec_flows.lineage import lineage
from outlinevec_flows.params import Params
from outlinevec_flows.stages.evaluate import open_suite
from outlinevec_flows.stages.train import run_params
from outlinevec_flows.summary import results_page

log = logging.getLogger(__name__)


def promote(workspace: Workspace, params: Params) -> None:
    store = open_store(workspace)
    results = Results.load(*map(workspace.evaluation, (*params.families, "baselines")))
    tags = {**lineage(workspace), "profile": params.profile}
    if params.smoke_test:
        tags["scores"] = "smoke test"
    prepared_with = {f"prepare.{k}": v for k, v in params.prepare.model_dump().items()}
    gate = Gate(store, open_suite(workspace, params).development_mrr, read_gate(workspace).min_gain)

    decisions = []
    for key in (key for key in params.families if key in results.rows):
        candidate = Candidate(
            key,
            workspace.models / key,
            {**run_params(workspace, params, key), **prepared_with},
            read_curve(workspace.curve(key)) if key in params.train else [],
            results.rows[key],
            {**tags, "code_fingerprint": fingerprint_file(workspace, key).read_text().strip()},
        )
        decisions.append(gate.contest(family_name(key), [register(store, candidate)]))
    if not decisions:
        raise OutlinevecError(f"no family was trained: {results.skipped[params.families[0]]}")
    decisions.append(gate.contest(OVERALL, [decision.champion for decision in decisions]))
    for decision in decisions:
        log.info("%s: %s", decision.champion.name, decision.reason)
    write_text(workspace.reports / "results.md", results_page(results, decisions, params))
