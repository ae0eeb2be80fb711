import json
import subprocess
import sys

import numpy as np
import pytest

import outlinevec
from outlinevec.models.families import recurrent_keys
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import RecurrentSettings

TEXTS = ["The loader steals cookies.", "", "   ", "勒索软件 🔒 \ud800", "word " * 50_000]


def saved(prepared, folder, key="ours"):
    network = new_network(key, prepared, RecurrentSettings(12, "adam", 0.01, dropout=0.5))
    model = RecurrentEmbedder(network, prepared.vocabulary)
    model.save(folder)
    return model


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_saved_model_gives_the_same_finite_rows(prepared, tmp_path, key):
    before = saved(prepared, tmp_path / "m", key).encode(TEXTS)
    model = outlinevec.load(tmp_path / "m")
    assert before.shape == (5, 12)
    assert np.isfinite(before).all()
    np.testing.assert_array_equal(model.encode(TEXTS), before)
    np.testing.assert_allclose(model.encode(TEXTS[::-1]), before[::-1], atol=1e-6)
    assert model.encode([]).shape == (0, 12)


@pytest.mark.parametrize(("texts", "message"), [("one", r"\[text\]"), (["a", None], "text 1")])
def test_what_is_not_a_list_of_texts_is_refused(prepared, tmp_path, texts, message):
    with pytest.raises(TypeError, match=message):
        saved(prepared, tmp_path / "m").encode(texts)


def test_damaged_and_later_models_are_named(prepared, tmp_path):
    saved(prepared, tmp_path / "m")
    (tmp_path / "m" / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(outlinevec.OutlinevecError, match="damaged"):
        outlinevec.load(tmp_path / "m")
    (tmp_path / "m" / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(outlinevec.OutlinevecError, match="upgrade"):
        outlinevec.load(tmp_path / "m")


def test_loading_a_folder_imports_no_platform_tool(prepared, tmp_path):
    saved(prepared, tmp_path / "m")
    script = "import sys, outlinevec; outlinevec.load('m').encode(['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert {"mlflow", "prefect", "dvc", "great_expectations"}.isdisjoint(loaded.split())
