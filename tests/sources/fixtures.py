import time
from types import SimpleNamespace

import pytest
from tests.sources.blog import Blog, Follower

from outlinevec.sources.web import fetching


@pytest.fixture
def blog():
    with Blog().running() as server:
        yield server


@pytest.fixture
def other_blog():
    with Blog().running() as server:
        yield server


@pytest.fixture
def team(tmp_path):
    return Follower(tmp_path / "w")


@pytest.fixture
def waits(monkeypatch):
    """The fetcher's sleeps, which pass at once, on a clock that nothing else moves."""
    slept = []
    start = time.monotonic()
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: start + sum(slept))
    monkeypatch.setattr(fetching, "time", clock)
    return slept
