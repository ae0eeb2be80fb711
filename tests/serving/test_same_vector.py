"""Every path gives a text the same vector, in whatever company it comes."""

import json
from concurrent.futures import ThreadPoolExecutor

import mlflow
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

import outlinevec
from outlinevec.models.embedder import nonzero_unit
from outlinevec.models.loading import load_folder
from outlinevec.models.transformer.quantizing import write_int8
from outlinevec.models.transformer.tracing import TOLERANCE
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.store import as_default, open_store
from outlinevec.serving.app import Offer
from outlinevec.serving.served import OneModel
from outlinevec.workspace import Workspace

pytestmark = pytest.mark.slow

ODD = ["", " \t\n", "🔒👩‍👩‍👧", "\U000e0100\ufffe", "[PAD] [SEP]", "the loader " * 90, "a\x00b"]
BATCHES = st.lists(
    st.text() | st.text("the loader.", max_size=300) | st.sampled_from(ODD), max_size=6
)


@pytest.fixture(scope="module", params=["static", "hybrid"])
def paths(request, folders, serving, tmp_path_factory):
    folder, store = folders[request.param], open_store(Workspace(tmp_path_factory.mktemp("w")))
    version = register(store, Candidate(request.param, folder, {}, [], {}, {}), lambda run: None)
    with as_default(store.uri):
        pyfunc = mlflow.pyfunc.load_model(version.uri)
    with serving(Offer(OneModel(model := outlinevec.load(folder)))) as client:

        def served(texts):
            body, kind = json.dumps({"input": list(texts)}), {"Content-Type": "application/json"}
            answer = client.post("/v1/embeddings", content=body, headers=kind)
            return [row["embedding"] for row in answer.json()["data"]]

        yield {
            "load": model.encode,
            "torch": load_folder(folder).encode,
            "truncated": lambda texts: model.encode(texts, truncate=True),
            "sentence-transformers": SentenceTransformer(
                str(folder), trust_remote_code=True
            ).encode,
            "pyfunc": pyfunc.predict,
            "server": served,
        }


def assert_same(found, wanted, name=""):
    assert len(found) == len(wanted), name
    np.testing.assert_allclose(np.ravel(found), np.ravel(wanted), atol=TOLERANCE, err_msg=name)


def wanted_of(paths, name, texts):
    """sentence-transformers cuts a long text, and no served row is zero."""
    alone = paths["truncated" if name in ("truncated", "sentence-transformers") else "load"]
    rows = np.concatenate([alone([]), *(alone([text]) for text in texts)])
    return nonzero_unit(rows) if name in ("pyfunc", "server") else rows


@given(BATCHES, st.randoms())
def test_alone_or_in_a_batch_in_any_order(paths, texts, chance):
    for name, encode in paths.items():
        chance.shuffle(texts)
        assert_same(encode(texts), wanted_of(paths, name, texts), name)


def test_from_several_threads(paths):
    batches = [[f"text {n} " * (n + 1), ODD[n % 5], "the end"] for n in range(16)]
    for name, encode in paths.items():
        wanted = [wanted_of(paths, name, batch) for batch in batches]
        with ThreadPoolExecutor(4) as pool:
            assert_same(list(pool.map(encode, batches)), wanted, name)


def test_a_series_with_gaps_and_a_table_of_one_column(paths):
    texts = ["one", "two", "three"]
    series, wanted = pd.Series(texts, index=[7, 0, 3]), paths["load"](texts)
    for name in ("load", "torch"):
        for table in (series, series.to_frame("text"), np.array([texts]).T):
            assert_same(paths[name](table), wanted, name)
    assert_same(paths["pyfunc"](series.to_frame("text")), wanted)
    with pytest.raises(TypeError, match="one column"):
        paths["load"](pd.DataFrame({"a": texts, "b": texts}))


def test_int8_has_its_own_name_and_a_vector_that_no_batch_changes(folders, tmp_path):
    whole = outlinevec.load(folders["hybrid"])
    write_int8(whole, tmp_path)
    small, texts = outlinevec.load(tmp_path), ["the cat", "the dog", *ODD]
    assert small.version == f"{whole.version}-int8"
    together = small.encode(texts)
    np.testing.assert_array_equal(together, [small.encode([text])[0] for text in texts])
    assert not np.array_equal(together, whole.encode(texts))
    assert (together * whole.encode(texts)).sum(axis=1).min() > 0.99


def test_the_graph_holds_no_second_copy_of_the_weights(folders):
    import onnx

    path = folders["hybrid"] / "contextual/embedder.onnx"
    graph = onnx.load(path, load_external_data=False).graph
    assert max(len(tensor.raw_data) for tensor in graph.initializer) < 1024
