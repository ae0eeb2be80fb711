"""Passages and documents, reranking, and the corpus's vectors."""

import json
import uuid
from dataclasses import asdict

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from qdrant_client import QdrantClient, models
from tests.tiny_base import word_piece
from transformers import BertConfig, BertForSequenceClassification
from typer.testing import CliRunner

import outlinevec
from outlinevec.index.queries import Wanted
from outlinevec.index.scope import Scope
from outlinevec.models.embedder import Embedder
from outlinevec.searching import current_index, open_reranker, refresh_index
from outlinevec_flows.cli import app
from outlinevec_flows.workspace.creation import create_workspace

DOCUMENTS = {
    "blog/long": ["Long", *(f"Sample {n} steals cookies." for n in range(600))],
    "blog/loader": ["Loader", "It takes sessions.", "It abuses CVE-2021-44228 on a disk."],
    "blog/wiper": ["Wiper", "It locks the drive.", "It locks the drive."],
}


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = create_workspace(tmp_path / "w", "sample", [])
    with made.params.open("a") as params:
        params.write("search: {model: models/mine, reranker: cross, units: [passage]}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS)
    return made


def run(workspace, *words):
    words = ["-C", workspace.root, *words]
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_a_passage_is_shown_with_its_place_and_its_best_sentence(workspace, put_corpus):
    hits = outlinevec.search("cve-2021-44228", workspace=workspace.root, unit="passage")
    assert (hits[0].text, hits[0].index) == (" ".join(DOCUMENTS["blog/loader"][1:]), 1)
    assert (hits[0].headings, hits[0].exact) == (["Loader"], ["cve-2021-44228"])
    assert hits[0].model == outlinevec.load(workspace.models / "mine").version
    printed = run(workspace, "search", "cve-2021-44228", "--unit", "passage", "--json")
    assert json.loads(printed) == list(map(asdict, hits))

    long = outlinevec.search("sample", workspace=workspace.root, unit="passage", limit=12)
    assert sorted(hit.index for hit in long) == list(range(1, 601, 50))
    [hit] = outlinevec.search("sample 130", workspace=workspace.root, unit="passage", limit=1)
    assert hit.index == 101 and "Sample 130 " in hit.excerpt and len(hit.excerpt) < 200
    put_corpus(workspace.corpus, {"blog/new": ["New", "Petya came."], **DOCUMENTS})
    refresh_index(workspace)
    [hit] = outlinevec.search("petya", workspace=workspace.root, unit="document", limit=1)
    assert hit.document == "blog/new"


def test_a_cap_reaches_past_a_document_that_has_all_the_best_rows(workspace):
    def documents(**options):
        hits = outlinevec.search("steals cookies", workspace=workspace.root, limit=3, **options)
        return [hit.document.removeprefix("blog/") for hit in hits]

    assert documents() == ["long"] * 3
    assert documents(per_document=2) == ["long", "long", "loader"]
    assert documents(unit="document") == ["long", "loader", "wiper"]
    with pytest.raises(outlinevec.OutlinevecError, match="no unit 'page'"):
        documents(unit="page")


def test_one_shared_word_does_not_beat_the_meaning_and_all_words_do(workspace, put_corpus):
    texts = ["It takes the sessions.", "A quokka was seen.", "A quokka locks up a wombat."]
    put_corpus(workspace.corpus, {"blog/a": ["A", *texts]})

    def best(query):
        return outlinevec.search(query, workspace=workspace.root, unit="sentence")[0].text

    assert best("quokka steals cookies") == texts[0]
    assert best("wombat quokka") == texts[2]


def test_a_cross_encoder_gives_the_scores_that_torch_does_and_has_its_say(workspace, monkeypatch):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    tokenizer = word_piece()
    config = BertConfig(vocab_size=len(tokenizer), num_hidden_layers=1, num_labels=1, **sizes)
    config.initializer_range = 0.5
    (network := BertForSequenceClassification(config).eval()).save_pretrained(
        workspace.root / "cross"
    )
    tokenizer.save_pretrained(workspace.root / "cross")
    texts = ["It locks.", "It takes all of the sessions."]
    wanted = network(**tokenizer(["why"] * 2, texts, padding=True, return_tensors="pt")).logits
    found = open_reranker(workspace).scores("why", texts)
    np.testing.assert_allclose(found, wanted.detach()[:, 0], atol=1e-4)
    long, graph = "It takes all of the sessions. " * 200, open_reranker(workspace)._graph

    def finds_the_end(pairs):
        assert all(len(tokenizer(*pair)["input_ids"]) <= graph.notes.max_tokens for pair in pairs)
        return np.array(["locks" in text for _, text in pairs], np.float32)

    with monkeypatch.context() as patch:
        patch.setattr(graph, "run", finds_the_end)
        found = open_reranker(workspace).scores("why", [long, f"{long}It locks.", "It takes."])
    assert found.tolist() == [0, 1, 0]
    with pytest.raises(outlinevec.OutlinevecError, match="without reranking"):
        outlinevec.search(long, workspace=workspace.root, rerank=True)
    assert (
        len(
            outlinevec.search(
                "steals", workspace=workspace.root, rerank=True, limit=30, unit="sentence"
            )
        )
        == 30
    )

    class Fond:
        def scores(self, query, texts):
            return np.array(["Wiper" in text for text in texts], np.float32)

    index = current_index(workspace)
    hits = index.search("steals cookies", 3, Scope(), Wanted("document", None, Fond()))
    assert [hit.document for hit in hits].index("blog/wiper") < 2


@pytest.mark.parametrize("unit", ["sentence", "passage"])
def test_the_vectors_load_into_a_store_and_keep_their_ids(workspace, put_corpus, unit, tmp_path):
    model = outlinevec.load(mine := workspace.models / "mine")

    def written():
        run(workspace, "vectors", tmp_path / "v.parquet", "--model", mine, "--unit", unit)
        return pq.read_table(tmp_path / "v.parquet").to_pylist()

    rows = written()
    assert {row["model"] for row in rows} == {model.version}
    texts = [row["text"] for row in rows]
    vectors, plain = np.array([row["vector"] for row in rows]), model.encode(texts)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(vectors * np.linalg.norm(plain, axis=1)[:, None], plain, atol=2e-3)
    store = QdrantClient(path=str(tmp_path / "qdrant"))
    store.create_collection("c", models.VectorParams(size=model.dimension, distance="Dot"))
    store.upsert(
        "c", [models.PointStruct(id=r["id"], vector=r.pop("vector"), payload=r) for r in rows]
    )
    assert store.count("c").count == len(rows)
    [point] = store.query_points("c", model.encode_query(["encrypts disk"])[0], limit=1).points
    assert point.payload["document"] == "blog/wiper"
    store.close()

    put_corpus(workspace.corpus, {"blog/a": ["A", "New."], **DOCUMENTS})
    assert {row["id"] for row in rows} < {row["id"] for row in written()}


def test_passages_are_exported_from_the_index_under_their_released_ids(
    workspace, tmp_path, monkeypatch
):
    refresh_index(workspace)
    monkeypatch.setattr(Embedder, "encode", None)
    mine = workspace.models / "mine"
    run(workspace, "vectors", tmp_path / "v", "--model", mine, "--unit", "passage")
    rows = pq.read_table(tmp_path / "v").to_pylist()
    stored = current_index(workspace).ranker.vectors.vectors
    np.testing.assert_allclose([row["vector"] for row in rows], stored, atol=1e-3)
    recipe = ["blog/wiper", "passage", "Wiper. It locks the drive. It locks the drive.", 1]
    namespace = uuid.UUID("6f0c8a52-3d0e-4b55-9a57-0b1f6d6c2e41")
    assert rows[-1]["id"] == str(uuid.uuid5(namespace, json.dumps(recipe)))
