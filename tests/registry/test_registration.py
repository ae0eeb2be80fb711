import shutil

import mlflow
import numpy as np
import pytest
import torch

import outlinevec
from outlinevec.models.embedder import nonzero_unit
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.registry.registration import Candidate, register, register_base
from outlinevec.registry.store import as_default, open_store
from outlinevec.registry.versions import versions
from outlinevec.training.loop import Check
from outlinevec.workspace import Workspace

pytestmark = pytest.mark.slow

NAME = "outlinevec-ours"
TEXTS = ["The loader steals cookies.", ""]


def attach(run):
    run.log(tags={"attached": "yes"})


@pytest.fixture(scope="module")
def registry(prepared, tmp_path_factory):
    """A store with two versions."""
    workspace = Workspace(tmp_path_factory.mktemp("a workspace"))
    store, candidates = open_store(workspace), []
    for seed, size in enumerate([4, 8]):
        torch.manual_seed(seed)
        network = new_network("ours", prepared, RecurrentSettings(size, "adam", 0.01))
        RecurrentEmbedder(network, prepared.vocabulary).save(folder := workspace.models / str(seed))
        curve = [Check(1, 5.0, 5.5), Check(2, 4.0, 4.5)]
        candidates.append(Candidate("ours", folder, {"size": size}, curve, {"dev.x.y": 1}, {}))
    return workspace, store, candidates, [register(store, item, attach) for item in candidates]


def test_registering_again_adds_nothing(registry):
    _, store, candidates, registered = registry
    assert register(store, candidates[0], attach).number == registered[0].number
    assert len(versions(store, NAME)) == len(store.client.search_runs([store.experiment()])) == 2
    assert store.client.get_run(registered[0].run_id).data.tags["attached"] == "yes"


def test_a_model_that_was_not_trained_here_gets_its_run(registry):
    _, store, _, registered = registry
    history = store.client.get_metric_history(registered[0].run_id, "dev_loss")
    assert [(point.step, point.value) for point in history] == [(1, 5.5), (2, 4.5)]


def test_the_logged_model_embeds_raw_text_without_a_pickle(registry):
    workspace, store, candidates, registered = registry
    with as_default(store.uri):
        served = mlflow.pyfunc.load_model(registered[1].uri)
    expected = outlinevec.load(candidates[1].folder).encode(TEXTS)
    np.testing.assert_array_equal(served.predict(TEXTS), nonzero_unit(expected))
    assert str(served.metadata.signature.outputs) == "[Array(double) (required)]"
    suffixes = {path.suffix for path in (workspace.state / "artifacts").rglob("*")}
    assert ".safetensors" in suffixes
    assert suffixes.isdisjoint({".pkl", ".pickle", ".pt", ".pth"})


def test_a_copied_workspace_uses_its_own_models(registry, tmp_path):
    workspace, _, candidates, registered = registry
    shutil.copytree(workspace.root, tmp_path / "copy")
    hidden = (workspace.state / "artifacts").rename(workspace.state / "hidden")
    try:
        model = outlinevec.load(registered[0].uri, workspace=tmp_path / "copy")
    finally:
        hidden.rename(workspace.state / "artifacts")
    expected = outlinevec.load(candidates[0].folder).encode(TEXTS)
    np.testing.assert_array_equal(model.encode(TEXTS), expected)
    assert not mlflow.is_tracking_uri_set()
    assert mlflow.get_registry_uri() == mlflow.get_tracking_uri()


def test_the_bases_damaged_weights_are_mended_for_all_that_share_them(registry, tiny_base):
    workspace, store, _, _ = registry
    register_base(store, tiny_base, {}, {}, attach)
    [weights] = workspace.state.glob("artifacts/**/base/model.safetensors")
    (shared := workspace.state / "a hybrid's").hardlink_to(weights)
    whole = shared.read_bytes()
    shared.write_bytes(whole[:100])
    register_base(store, tiny_base, {}, {}, attach)
    assert weights.read_bytes() == shared.read_bytes() == whole


@pytest.mark.parametrize(
    ("model", "message"),
    [("cse1", "no champion yet"), ("models:/none/1", "cannot be fetched"), ("our", "no model")],
)
def test_a_model_that_is_not_there(registry, model, message):
    with pytest.raises(outlinevec.OutlinevecError, match=message):
        outlinevec.load(model, workspace=registry[0].root)
