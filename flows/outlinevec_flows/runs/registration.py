"""Registers a run's models and their base, each with what it was made from."""

from contextlib import suppress
from dataclasses import asdict
from functools import cache

from outlinevec.evaluation.results import Results
from outlinevec.models.bases import Unavailable, find_base
from outlinevec.models.families import BASE
from outlinevec.registry.registration import Candidate, register, register_base
from outlinevec.registry.store import Store
from outlinevec.registry.tracking import Run
from outlinevec.registry.versions import Version
from outlinevec.training.curves import read_curve
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.runs.trainings import run_params
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.versioning.fingerprints import fingerprint_file
from outlinevec_flows.versioning.lineage import lineage


def register_run(
    workspace: Workspace, params: Params, store: Store, keys: list[str], results: Results
) -> dict[str, Version]:
    tags = {**lineage(workspace), "profile": params.profile}
    if params.smoke_test:
        tags["scores"] = "smoke test"
    prepared_with = {f"prepare.{k}": v for k, v in asdict(params.prepare).items()}
    push_once = cache(lambda: snapshots.push(workspace, store))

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
            registered[BASE] = register_base(store, base, scores, tags, attach)
            break
    for version in registered.values():
        snapshots.renew_judgments(workspace, store, version)
    return registered
