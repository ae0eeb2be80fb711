import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import outlinevec
from outlinevec.registry.listing import find_listed
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, set_champion, version_under
from outlinevec.serving import aliases, app
from outlinevec.serving.served import Registry
from outlinevec_flows.workspace.creation import create_workspace

pytestmark = pytest.mark.slow


def test_champions_come_and_go_while_clients_keep_asking(
    serving, folders, put_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr(app, "POLL_SECONDS", 0.05)
    workspace = create_workspace(tmp_path / "w", "sample", [])
    put_corpus(workspace.corpus, {"blog/a": ["Loader", "It steals cookies.", "It hides."]})

    def promote(key):
        store = open_store(workspace)
        version = register(store, Candidate(key, folders[key], {}, [], {}, {}), lambda run: None)
        set_champion(store, version)
        set_champion(store, version_under(store, OVERALL, version))
        aliases.switch(workspace, store, "champion", find_listed(workspace, "champion"))
        for _ in range(1200):
            if client.get("/health").json()["model"] == version.exact_name:
                return version.exact_name
            time.sleep(0.05)
        raise AssertionError(f"{key} is not served")

    def ask(model):
        return client.post("/v1/embeddings", json={"input": "a text", "model": model})

    def keep_asking(model):
        seen, stopped = set(), False
        while not stopped:
            stopped = stop.wait(0.02)
            answer = ask(model).raise_for_status().json()
            seen.add((answer["model"], len(answer["data"][0]["embedding"])))
        return seen

    stop = threading.Event()
    with serving(app.Offer(Registry(workspace), workspace)) as client:
        assert (client.get("/health").json()["model"], ask("champion").status_code) == (None, 404)
        first = promote("static")
        with ThreadPoolExecutor() as pool:
            following, pinned = (pool.submit(keep_asking, name) for name in ("champion", first))
            try:
                second = promote("hybrid")
            finally:
                stop.set()
        assert following.result() == {(first, 32), (second, 64)}
        assert pinned.result() == {(first, 32)}
        listed = {m["id"]: m["version"] for m in client.get("/v1/models").json()["data"]}
        names = {"champion": second, "hybrid": second, "static": first}
        assert listed == {**names, first: first, second: second}
        for name in (str(folders["static"]), "models:/outlinevec/1", "intfloat/e5-small-v2", "."):
            assert ask(name).status_code == 404

        found = client.post("/v1/search", json={"query": "cookies", "unit": "passage"}).json()
        assert (found["model"], found["hits"][0]["text"]) == (
            second,
            "It steals cookies. It hides.",
        )
        for body, status in (
            ({"model": first}, 409),
            ({"model": "static/1"}, 409),
            ({"model": "hybrid/1"}, 200),
            ({"sources": ["x"]}, 400),
            ({"limit": 0}, 400),
        ):
            assert client.post("/v1/search", json={"query": "a", **body}).status_code == status

    with serving(app.Offer(Registry(workspace), workspace)) as client:  # a pin outlasts a restart
        [row] = ask(first).json()["data"]
    expected = outlinevec.load(first, workspace=workspace.root).encode(["a text"])
    np.testing.assert_array_equal([row["embedding"]], expected)
    assert outlinevec.load(folders["static"]).version == first
