"""Other programs' clients: RAG tools, an assistant, and the routes about documents."""

import asyncio
import os
import sys

import numpy as np
import openai
import pytest
from mcp import Client, StdioServerParameters
from tests.examples import example

import outlinevec
from outlinevec.index.withdrawals import record
from outlinevec.serving.app import Offer
from outlinevec.serving.served import OneModel
from outlinevec_flows.workspace.creation import create_workspace

WIPES = "The wiper scrambles every document on the disk to demand payment."
DOCUMENTS = {
    "blog/wiper": ["Wiper", WIPES, "It then reboots the host."],
    "blog/stealer": ["Stealer", "The stealer copies browser sessions from profiles."],
}


@pytest.fixture(scope="module")
def model(folders):
    return outlinevec.load(folders["hybrid"])


@pytest.fixture
def workspace(put_corpus, folders, tmp_path):
    made = create_workspace(tmp_path / "w", "sample", [])
    with made.params.open("a") as params:
        params.write(f"search: {{model: {folders['static']}}}\n")
    put_corpus(made.corpus, DOCUMENTS, {"blog/wiper": "2025-01-05"}, {"blog/wiper": "TLP:AMBER"})
    return made


@pytest.fixture
def client(serving, model, workspace):
    with serving(Offer(OneModel(model), workspace)) as opened:
        yield opened


def at(client, text):
    return text.replace("http://127.0.0.1:8000", str(client.base_url))


@pytest.mark.parametrize("library", ["from langchain_openai", "from llama_index"])
def test_the_manuals_programs_find_their_text(client, library, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec(at(client, example(library)), names := {})
    assert names["found"] == "The loader steals cookies."


def test_the_requests_that_open_webui_makes_with_the_manuals_settings(client, model):
    lines = at(client, example("RAG_EMBEDDING_ENGINE")).replace("RAG_", "").split()
    settings = dict(line.split("=") for line in lines)
    for kind, encode in (("QUERY", model.encode_query), ("CONTENT", model.encode)):
        body = {"input": [WIPES], "model": settings["EMBEDDING_MODEL"]}
        body[settings["EMBEDDING_PREFIX_FIELD_NAME"]] = settings[f"EMBEDDING_{kind}_PREFIX"]
        headers = {"Authorization": f"Bearer {settings['OPENAI_API_KEY']}"}
        url = f"{settings['OPENAI_API_BASE_URL']}/embeddings"
        rows = client.post(url, json=body, headers=headers).json()["data"]
        np.testing.assert_allclose([row["embedding"] for row in rows], encode([WIPES]), atol=1e-6)


def test_one_model_is_described_and_an_unknown_one_points_to_the_champion(client, model):
    asking = openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="none", http_client=client)
    assert asking.models.retrieve("champion") == next(iter(asking.models.list()))
    assert asking.models.retrieve(model.version).version == model.version
    for name in ("text-embedding-ada-002", "static/2"):
        with pytest.raises(openai.NotFoundError, match="give `champion`"):
            asking.models.retrieve(name)
        with pytest.raises(openai.NotFoundError, match="give `champion`"):
            asking.embeddings.create(model=name, input="a")


def test_the_routes_list_and_compare_documents(client):
    def found(route, **body):
        return [one["document"] for one in client.post(route, json=body).json()["documents"]]

    assert found("/v1/documents") == ["blog/wiper", "blog/stealer"]
    assert found("/v1/documents", markings=["none"]) == ["blog/stealer"]
    assert found("/v1/similar", text="It copies browser sessions.", limit=1) == ["blog/stealer"]
    assert found("/v1/similar", document="blog/stealer") == ["blog/wiper"]
    for body in ({}, {"text": " "}, {"document": "none"}, {"text": "a", "limit": 101}):
        assert client.post("/v1/similar", json=body).status_code == 400


def test_an_assistant_searches_reads_compares_lists_and_tags(workspace, folders, tmp_path):
    (catalog := tmp_path / "catalog.csv").write_text(
        "id,name,description\nT1486,Ransom,Scrambles documents to demand payment.\n"
        "T1539,Cookie Theft,Copies browser sessions from profiles.\n"
    )
    words = ["-m", "outlinevec_flows", "-C", str(workspace.root), "mcp", "--catalog", str(catalog)]
    words += ["--model", str(folders["static"])]

    async def talk():
        server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
        async with Client(server) as assistant:

            async def call(name, **given):
                answer = await assistant.call_tool(name, given)
                if answer.is_error:
                    return answer.content[0].text
                return answer.structured_content.get("result", answer.structured_content)

            tools = (await assistant.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "search",
                "read",
                "similar",
                "documents",
                "tag",
            ]
            assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
            cited = {
                "document": "blog/wiper",
                "title": "On wiper",
                "url": "https://example.org/wiper",
                "marking": "TLP:AMBER",
            }.items()
            assert cited <= (await call("search", query="scrambles the disk"))[0].items()
            assert cited <= (await call("similar", text=WIPES))[0].items()
            [listed] = await call("documents", since="2025-01-01")
            part = await call("read", document="blog/wiper", start=1, count=1)
            assert cited <= listed.items() and cited <= part.items()
            assert ([one["text"] for one in part["sentences"]], part["next_start"]) == ([WIPES], 2)
            [tagged] = await call("tag", text="TLP:RED\n\nThe gang used T1486 on the hospital.")
            assert (tagged["tags"][0]["id"], tagged["marking"]) == ("T1486", "TLP:RED")

            record(workspace, ["blog/wiper"])
            for name in ("read", "similar", "tag"):
                for document in (str(catalog), "blog/wiper"):
                    assert "the index has no document" in await call(name, document=document)
            assert "blog/wiper" not in str(await call("search", query="scrambles the disk"))

    asyncio.run(talk())
