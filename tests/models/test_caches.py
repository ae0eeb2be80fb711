"""What is made of a base once for all workspaces, and vectors that are wanted twice at once."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from json import loads

import numpy as np
import pytest
from huggingface_hub import constants

from outlinevec.models.base_cache import made_once, user_cache
from outlinevec.models.embedder import Batch, model_hash
from outlinevec.models.transformer import tracing
from outlinevec.models.transformer.embedder import Frozen, TransformerEmbedder
from outlinevec.models.vector_cache import VectorCache


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


def counting(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(1) or real(*given))
    return calls


def test_an_entry_is_made_once_for_all_workspaces_and_again_if_damaged(tmp_path):
    calls, spares = [], [tmp_path / name for name in "abc"]

    def ask(spare):
        made = {"file": b'"whole"'}
        return made_once("a", lambda: calls.append(1) or made, lambda f: loads(f["file"]), spare)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, spares)) == ["whole"] * 3
    assert len(calls) == 1 and not any(spare.exists() for spare in spares)
    assert user_cache().stat().st_mode & 0o077 == 0
    os.truncate(user_cache() / "a/file", 2)
    assert (ask(None), ask(None), len(calls)) == ("whole", "whole", 2)


def test_a_cache_that_cannot_be_written_gives_way_to_the_workspace(assets, tmp_path):
    assets.touch()
    answers = iter([b"first", b"second", b"third"])

    def ask(spare):
        return made_once("a", lambda: {"file": next(answers)}, lambda files: files["file"], spare)

    assert ask(tmp_path / "spare") == ask(tmp_path / "spare") == b"first"
    assert [ask(None), ask(assets / "spare")] == [b"second", b"third"]


def test_a_base_is_traced_once_and_a_trained_model_adds_nothing(tiny_base, tmp_path, monkeypatch):
    monkeypatch.setattr("outlinevec.models.transformer.embedder.has_bf16", lambda _: False)
    calls, batch = counting(monkeypatch, tracing, "_exported"), Batch(["It hides."], "", True)
    for name in ("first", "second"):
        (base := TransformerEmbedder.of_base(tiny_base)).save(tmp_path / name)
    assert model_hash(tmp_path / "first") == model_hash(tmp_path / "second")
    joined = TransformerEmbedder("hybrid", base.network, base.base, base.frozen)
    np.testing.assert_allclose(joined.through_frozen(batch), base.encode(batch.texts), atol=1e-5)
    assert len(calls) == 1

    before = model_hash(user_cache())
    joined.save(tmp_path / "joined")
    tuned = TransformerEmbedder("hybrid", base.network, base.base, Frozen("a", len(base.network)))
    tuned.through_frozen(batch)
    assert (len(calls), model_hash(user_cache())) == (3, before)


def test_two_stages_that_want_the_same_vectors_encode_them_once(tmp_path, monkeypatch):
    from outlinevec.models.vector_cache import _Table

    both_have_looked, looked, encoded = threading.Barrier(2), threading.local(), []

    def read(*given, real=_Table._read):
        rows = real(*given)
        if not vars(looked).setdefault("once", False):
            looked.once = both_have_looked.wait(60) >= 0
        return rows

    def encode(texts):
        encoded.extend(texts)
        return np.ones((len(texts), 2), np.float32)

    monkeypatch.setattr(_Table, "_read", read)
    with ThreadPoolExecutor() as pool:
        list(pool.map(VectorCache(tmp_path).wrap("model", encode), (["a", "b"], ["b", "c"])))
    assert sorted(encoded) == ["a", "b", "c"]
