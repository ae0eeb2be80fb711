import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from typer.testing import CliRunner

import outlinevec
from outlinevec_flows.cli import app

pytestmark = pytest.mark.slow


def export(workspace, model, folder):
    words = ["-C", workspace.root, "models", "export", model, folder]
    return CliRunner().invoke(app, list(map(str, words)))


@pytest.mark.parametrize("release", ["used", "used_6cce996"])
def test_an_earlier_static_is_exported_without_its_corpuss_words(release, request, tmp_path):
    workspace = request.getfixturevalue(release)
    stored = outlinevec.load("static", workspace=workspace.root)
    base = Tokenizer.from_file(str(workspace.root / "base/tokenizer.json")).get_vocab()
    words = sorted(stored.tokenizer.get_vocab().keys() - base.keys())
    assert words and stored.lists_words
    assert outlinevec.load("ours", workspace=workspace.root).lists_words

    out = tmp_path / "out"
    assert export(workspace, "static", out).exit_code == 0
    exported = outlinevec.load(out)
    assert exported.tokenizer.get_vocab() == base
    assert (exported.version, exported.lists_words) == (f"{stored.version}-pieces", False)
    np.testing.assert_array_equal(exported.encode(["x y z"]), stored.encode(["x y z"]))
    stock = SentenceTransformer(str(out))
    np.testing.assert_allclose(stock.encode(words), exported.encode(words), atol=1e-5)

    shutil.rmtree(workspace.root / "base")
    (workspace.root / "base").mkdir()
    (workspace.root / "base/pytorch_model.bin").touch()
    refused = export(workspace, "static", tmp_path / "again")
    assert "`outlinevec run` trains one that has none" in str(refused.exception)
    assert not (tmp_path / "again").exists()
