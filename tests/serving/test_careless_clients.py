import json
import socket
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from tests.serving.test_server import embed, metric

import outlinevec
from outlinevec.limits import MEGABYTE
from outlinevec.serving import messages
from outlinevec.serving.app import Offer
from outlinevec.serving.served import OneModel
from outlinevec.workspace import Workspace


@pytest.fixture
def server(serving, folders, tmp_path):
    """Its model encodes only while `go` is set, and `seen` has each batch."""
    model, go, seen = outlinevec.load(folders["static"]), threading.Event(), []
    real = model._encode
    model._encode = lambda texts: seen.append(texts) or (go.wait(60) and real(texts))
    with serving(Offer(OneModel(model), Workspace(tmp_path))) as client, ExitStack() as opened:

        def send(body, route="embeddings", length=None):
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            head = (
                f"POST /v1/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
                f"\r\nContent-Length: {length or len(content)}\r\n\r\n"
            )
            connection = socket.create_connection(("127.0.0.1", client.base_url.port), 60)
            opened.enter_context(connection).sendall(head.encode() + content)
            return connection

        def wait_for(requests):
            until(lambda: metric(client, "outlinevec_waiting_requests") == requests)

        yield SimpleNamespace(client=client, go=go, seen=seen, send=send, wait_for=wait_for)
        go.set()


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def status(connection):
    return int(connection.recv(12).split()[1])


def test_every_chunk_of_a_document_may_come_at_once(server):
    connections = [server.send({"input": [f"chunk {n} " * 100]}) for n in range(400)]
    server.wait_for(400)
    server.go.set()
    assert list(map(status, connections)) == [200] * 400


def test_large_requests_leave_room_for_small_ones(server, monkeypatch):
    monkeypatch.setattr(messages, "MAX_WAITING_WORK", 300_000)
    large = {"input": "word " * 18_000}
    admitted = [server.send(large), server.send(large)]
    server.wait_for(2)
    assert status(server.send(large)) == 429
    admitted.append(server.send({"input": "a query"}))
    server.wait_for(3)
    server.go.set()
    assert list(map(status, admitted)) == [200] * 3


def test_stalled_uploads_cost_only_themselves(server, monkeypatch):
    server.go.set()
    monkeypatch.setattr(messages, "MAX_ARRIVING_BYTES", MEGABYTE)
    for _ in range(3):
        server.send(b"{", length=8 * MEGABYTE)
    assert embed(server.client, "a").status_code == 200
    stalled = server.send(b" " * MEGABYTE, length=8 * MEGABYTE)
    until(lambda: metric(server.client, "outlinevec_requests_total", status="408") == 3)
    assert embed(server.client, ["word " * 18_000] * 8).status_code == 200
    assert status(stalled) == 408
    monkeypatch.setattr(messages, "BODY_SECONDS", 0.05)
    assert status(server.send(b"{", length=100)) == 408


@pytest.mark.parametrize(
    ("route", "more"), [("embeddings", {}), ("tags", {"catalog": [{"id": "1", "name": "a"}]})]
)
def test_work_stops_when_its_client_hangs_up(server, route, more):
    server.go.set()
    server.client.post(f"/v1/{route}", json={"input": "first", **more}).raise_for_status()
    server.go.clear()
    server.seen.clear()
    running = server.send({"input": ["long " * 2000] * 20, **more}, route)
    until(lambda: server.seen)
    queued = server.send({"input": "This one is queued.", **more}, route)
    server.wait_for(2)
    running.close()
    queued.close()
    server.wait_for(0)
    server.go.set()
    server.client.post(
        f"/v1/{route}", json={"input": "This one is last.", **more}
    ).raise_for_status()
    assert server.seen == [["long " * 2000], ["This one is last."]]


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ({"sources": ["a"] * 200_000}, 413, "256 KB"),
        ({"sources": ["a"] * 1001}, 400, "sources"),
        ({"query": "a" * 10_001}, 400, "10001 characters"),
    ],
)
def test_a_search_is_bounded_before_the_index_is_opened(server, body, code, said):
    answer = server.client.post("/v1/search", json={"query": "a", **body})
    assert (answer.status_code, said in answer.json()["error"]["message"]) == (code, True)
