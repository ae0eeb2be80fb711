"""The first release's workspace, for tests that need one which has been through a whole run."""

import shutil
import tarfile
from pathlib import Path

import pytest

from outlinevec.workspace import Workspace


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    with tarfile.open(Path(__file__).with_name("ef76ae5.tar.xz")) as archive:
        archive.extractall(home := tmp_path_factory.mktemp("first"), filter="data")
    return home / "workspace"


@pytest.fixture
def used(first_release, tmp_path):
    """A copy, and so also a workspace that has been moved."""
    return Workspace(shutil.copytree(first_release, tmp_path / "used"))


@pytest.fixture
def used_6cce996(tmp_path):
    """The same of the second release."""
    with tarfile.open(Path(__file__).with_name("6cce996.tar.xz")) as archive:
        archive.extractall(tmp_path / "second", filter="data")
    return Workspace(tmp_path / "second/workspace")
