"""Scores an experiment beside the champion. Nothing is registered, decided or indexed."""

import logging
from functools import partial

from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.encoders import cached
from outlinevec.evaluation.results import Results
from outlinevec.models.embedder import model_hash
from outlinevec.models.families import BASE
from outlinevec.models.loading import load_folder
from outlinevec.registry.comparing import SCORE, Contender, log_comparison
from outlinevec.registry.gate import Gate
from outlinevec.registry.store import open_store
from outlinevec.registry.tracking import CORPUS
from outlinevec.registry.versions import OVERALL, champion, family_name
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate
from outlinevec_flows.config.params import Params
from outlinevec_flows.runs.comparison import contenders, metrics
from outlinevec_flows.runs.suite import open_suite
from outlinevec_flows.versioning.lineage import current_families, dvc_hashes

log = logging.getLogger(__name__)


def log_experiment(workspace: Workspace, params: Params, name: str) -> None:
    store, suite = open_store(workspace), open_suite(workspace, params)
    families, corpus = current_families(workspace, params.families), dvc_hashes(workspace)[CORPUS]
    results = Results.load(*map(workspace.evaluation, (*families, "baselines")))
    roles = {"champion": champion(store, OVERALL), "base": champion(store, family_name(BASE))}
    gate = Gate(store, DevelopmentSets.of(suite), suite.vectors, read_gate(workspace))
    gate.set_aside_saturated(roles["base"])
    rows = contenders(gate, roles, results)
    for key in (key for key in families if key in results.rows):
        folder = workspace.models / key
        model = cached(suite.vectors, model_hash(folder), partial(load_folder, folder))
        scores = {task: ranks.mean() for task, ranks in gate.sets.mark(model).ranks.items()}
        rows.append(Contender("experiment", f"{name} {key}", metrics(gate.sets, scores), corpus))
    log_comparison(store, rows, corpus)
    for row in (row for row in rows if SCORE in row.metrics):
        log.info("%s %.4f  %s: %s", SCORE, row.metrics[SCORE], row.role, row.name)
    log.info("no champion was changed; `outlinevec experiments offer %s` asks the gate", name)
    if not (page := workspace.reports / "results.md").exists():  # DVC needs the stage's output
        write_text(page, "No model has been before the gate yet.\n")
