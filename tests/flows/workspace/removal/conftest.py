import shutil

import pytest
from prefect.settings import temporary_settings
from tests.flows.workspace.removal.nights import Team, after_three_nights
from tests.flows.workspace.removal.refusing_s3 import refusing_s3
from tests.servers import prefect_server, shared
from tests.workspaces import built_once


@pytest.fixture(scope="session")
def three_nights(trained_once, tmp_path_factory):
    def build(root):
        after_three_nights(shutil.copytree(trained_once, root, symlinks=True))

    return built_once(tmp_path_factory, "nights", build)


@pytest.fixture
def prefect_api(pytestconfig):
    with temporary_settings({"api.url": shared(pytestconfig, prefect_server)}):
        yield


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    with refusing_s3(s3_endpoint) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


@pytest.fixture
def owner(three_nights, tmp_path, prefect_api):
    return Team(shutil.copytree(three_nights, tmp_path / "w", symlinks=True))
