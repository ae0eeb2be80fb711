"""When `promote` repeats the last decisions, and when it goes to the gate again."""

import json

import pytest

from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.report import standing
from outlinevec_flows.stages.promote import promote

pytestmark = pytest.mark.slow


def test_the_gate_is_skipped_until_something_that_it_reads_changes(trained, monkeypatch):
    def steps():
        taken = []
        promote(workspace, params, lambda work, name: taken.append(name) or work)
        return taken

    def outcomes():
        return {one["outcome"] for one in json.loads(workspace.decided.read_text())["decisions"]}

    def append(path):
        with path.open("a") as file:
            file.write("\n")

    params = read_params(workspace := Workspace(trained.root))
    assert "promoted" in outcomes()
    assert steps() == ["decide", "report", "index"]  # since a copy lies elsewhere
    assert (steps(), outcomes()) == (["index"], {"kept"})

    last = standing.recall(workspace, params)
    for change in (
        lambda: append(workspace.configs / "gate.yaml"),
        lambda: append(workspace.params),
        lambda: append(workspace.evaluation("baselines")),
        lambda: append(workspace.models / "static/model.json"),
        lambda: append(next(workspace.state.glob("artifacts/**/*.safetensors"))),
        lambda: open_store(workspace).client.delete_registered_model_alias(OVERALL, "champion"),
        workspace.report.unlink,
        lambda: monkeypatch.setenv("OUTLINEVEC_ARTIFACTS_URL", "s3://team/mlflow"),
    ):
        standing.keep(workspace, params, last)
        assert standing.recall(workspace, params) == last
        change()
        assert standing.recall(workspace, params) is None
