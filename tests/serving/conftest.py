import socket
import threading
import time
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from tests.tiny_base import write_tiny_base

from outlinevec.models.bases import find_base
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.serving.app import create_app
from outlinevec.stems import language_named


@pytest.fixture(scope="session")
def folders(pairs, tmp_path_factory):
    """`static` and `hybrid`, on a base with prompts."""
    home = tmp_path_factory.mktemp("served")
    write_tiny_base(home / "base", prompts={"query": "find: ", "document": "text: "})
    base = TransformerEmbedder.of_base(find_base("base", home))
    static = WordEmbedder(WordTable.untrained(language_named("english"), 32), "base")
    for model in (static, join_models(static, base, 0.3, pairs)):
        model.save(home / model.key)
    return {key: home / key for key in ("static", "hybrid")}


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(offer, key=""):
        server = uvicorn.Server(uvicorn.Config(create_app(offer, key), log_level="error"))
        with socket.create_server(("127.0.0.1", 0)) as listening:
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listening.getsockname()[1]}"
            (thread := threading.Thread(target=server.run, args=([listening],))).start()
            try:
                while thread.is_alive() and not server.started:
                    time.sleep(0.01)
                with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serve
