import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
from langchain_openai import OpenAIEmbeddings
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

import outlinevec
from outlinevec.serving import messages
from outlinevec.serving.app import Offer
from outlinevec.serving.served import OneModel
from outlinevec_flows.cli import app

TEXTS = ["The loader steals cookies.", "It hides."]


@pytest.fixture(scope="module")
def model(folders):
    return outlinevec.load(folders["hybrid"])


@pytest.fixture(scope="module")
def client(serving, model):
    with serving(Offer(OneModel(model))) as opened:
        yield opened


def embed(client, texts, **more):
    return client.post("/v1/embeddings", json={"input": texts, **more})


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}], ids=["base64", "float"])
def test_openais_client_gets_the_vectors_and_their_version(client, model, options):
    asking = openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="none", http_client=client)
    answer = asking.embeddings.create(model="champion", input=TEXTS, **options)
    assert answer.model == model.version == client.get("/health").json()["model"]
    np.testing.assert_array_equal([row.embedding for row in answer.data], model.encode(TEXTS))
    query = {"extra_body": {"input_type": "query"}, **options}
    [row] = asking.embeddings.create(model=answer.model, input=TEXTS[0], **query).data
    np.testing.assert_array_equal(row.embedding, model.encode_query(TEXTS[:1])[0])
    assert [one.id for one in asking.models.list()] == ["champion", "hybrid", model.version]
    with pytest.raises(openai.NotFoundError):
        asking.embeddings.create(model="hybrid-000000000000", input="a")


def test_all_of_a_long_text_is_read_and_counted(client):
    texts = [
        "It hides. " * 600 + end * 200 for end in ("The loader steals. ", "Nothing is known. ")
    ]
    answer = embed(client, texts).json()
    first, second = (row["embedding"] for row in answer["data"])
    assert np.dot(first, second) < 0.999
    assert answer["usage"]["prompt_tokens"] == 2 * (1200 + 600)


@pytest.mark.parametrize("scale", [0.2, 1, 30])
def test_every_vector_is_of_unit_length(serving, folders, scale):
    model = outlinevec.load(folders["static"])
    real = model._encode
    model._encode = lambda texts: real(texts) * np.float32(scale)
    with serving(Offer(OneModel(model))) as client:
        answer = embed(client, [*TEXTS, ""], dimensions=model.dimension).json()
    rows = np.array([row["embedding"] for row in answer["data"]])
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(rows[:2], real(TEXTS), atol=1e-6)


def test_langchains_client(client, model):
    embeddings = OpenAIEmbeddings(
        model=model.version,
        base_url=f"{client.base_url}/v1",
        api_key="none",
        check_embedding_ctx_length=False,
        http_client=client,
    )
    np.testing.assert_allclose(embeddings.embed_documents(TEXTS), model.encode(TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"input": ["a", None]}, 400, "input[1] is not a string"),
        ({"input": [[1, 2]]}, 400, "check_embedding_ctx_length=False"),
        ({"input": {"a": 1}}, 400, "input is not a string"),
        ({}, 400, "input: Field required"),
        ({"input": "a", "input_typ": "query"}, 400, "input_typ"),
        ({"input": "a", "encoding_format": "hex"}, 400, "encoding_format"),
        ({"input": "a", "dimensions": 3}, 400, "has 64 dimensions, not 3"),
        ({"input": "a", "model": 3}, 400, "model"),
        ({"input": "a", "model": "\ud800"}, 404, "no model"),
        ({"input": ["a", "a" * 100_001]}, 413, "input[1] has 100001 characters"),
        ({"input": ["a"] * 2049}, 413, "2049 texts"),
        ({"input": ["a" * 99_000] * 90}, 413, "over 8 MB"),
        ({"input": "a", **dict.fromkeys(map(str, range(99)))}, 400, "100 fields"),
        ([], 400, "JSON object"),
        (b"{", 400, "JSON object"),
        (b"\xff\xfe\xfd", 400, "body"),
        (b"[" * 100_000, 400, "body"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, body, status, said):
    content = body if isinstance(body, bytes) else json.dumps(body)
    kind = {"Content-Type": "application/json"}
    answer = client.post("/v1/embeddings", content=content, headers=kind)
    assert (answer.status_code, said in answer.json()["error"]["message"]) == (status, True)


def test_a_body_that_states_no_length_is_held_to_the_limit(client, monkeypatch):
    monkeypatch.setattr(messages, "MAX_BODY_BYTES", 1000)
    assert client.post("/v1/embeddings", content=iter([b" " * 600] * 2)).status_code == 413


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses(serving, folders, monkeypatch):
    monkeypatch.setattr(messages, "MAX_WAITING_WORK", 22_000)  # four short requests
    model, go, batches = outlinevec.load(folders["static"]), threading.Event(), []
    real = model._encode
    model._encode = lambda texts: batches.append(sorted(texts)) or (go.wait(60) and real(texts))
    with serving(Offer(OneModel(model))) as client, ThreadPoolExecutor(4) as pool:
        asked = []
        for text in "abcd":
            asked.append(pool.submit(embed, client, text))
            while metric(client, "outlinevec_waiting_requests") < len(asked) or not batches:
                time.sleep(0.01)
        refused = embed(client, "e")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        go.set()
        rows = [answer.result().json()["data"][0]["embedding"] for answer in asked]
        assert batches == [["a"], ["b", "c", "d"]]
        np.testing.assert_array_equal(rows, real(list("abcd")))
        assert metric(client, "outlinevec_requests_total", status="429") == 1
        assert metric(client, "outlinevec_texts_total", model=model.version) == 4
        assert embed(client, "e").status_code == 200


def test_a_key_is_asked_for_everywhere_but_at_health(serving, model):
    with serving(Offer(OneModel(model)), "secret") as client:
        assert client.get("/health").status_code == 200
        for wrong in ({}, {"Authorization": "Bearer secre"}, {"Authorization": "Basic secret"}):
            assert client.get("/metrics", headers=wrong).status_code == 401
        assert embed(client, "a").status_code == 401
        client.headers["Authorization"] = "Bearer secret"
        assert embed(client, "a").status_code == 200


def test_without_a_key_only_loopback_is_served(client, monkeypatch):
    for route in ("/v1/models", "/health"):
        for host in ("rebound.example", "re{bound.example:1", "rebound.example:99999", ""):
            assert client.get(route, headers={"Host": host}).status_code == 403
        for origin in ("https://page.example", "null", "http://127.0.0.1:1"):
            assert client.get(route, headers={"Origin": origin}).status_code == 403
    for host in ("localhost:1", "[::1]:1", "[::1]", "127.0.0.1"):
        own = {"Host": host, "Origin": f"http://{host}"}
        assert client.get("/v1/models", headers=own).status_code == 200
    monkeypatch.delenv("OUTLINEVEC_API_KEY", raising=False)
    with pytest.raises(outlinevec.OutlinevecError, match="OUTLINEVEC_API_KEY"):
        CliRunner().invoke(app, ["serve", "--host", "0.0.0.0"], catch_exceptions=False)


def test_tags_for_a_catalog_in_the_request(serving, small_model):
    entries = [{"id": "1", "name": "takes sessions"}, {"id": "2", "name": "locks the drive"}]
    sentences = ["Then it encrypts the whole disk.", "Nothing is known of the crew."]
    with serving(Offer(OneModel(small_model()))) as client:
        answer = client.post("/v1/tags", json={"input": sentences, "catalog": entries}).json()
        assert [[tag["id"] for tag in row["tags"]] for row in answer["data"]] == [["2"], []]
        for catalog, status in (("/etc/hosts", 404), ([{"id": "1"}], 400), (entries[:0], 400)):
            asked = {"input": "a", "catalog": catalog}
            assert client.post("/v1/tags", json=asked).status_code == status
        assert client.post("/v1/search", json={"query": "a"}).status_code == 404
