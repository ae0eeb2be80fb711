"""Both distributions, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import httpx
import numpy as np
import pytest
from packaging.requirements import Requirement
from tests.servers import answers, free_ports, started
from tests.workspaces import ROOT

import outlinevec

pytestmark = pytest.mark.slow

FULL, SKINNY = (
    tomllib.loads((ROOT / name / "pyproject.toml").read_text())["project"]
    for name in (".", "infra/skinny")
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    home = tmp_path_factory.mktemp("repository")
    for name in ("components", "flows", "configs", "infra"):
        shutil.copytree(ROOT / name, home / name, ignore=shutil.ignore_patterns("__pycache__"))
    (home / ".dvc").mkdir()
    for name in ("pyproject.toml", "README.md", ".dvcignore", ".dvc/config"):
        shutil.copy(ROOT / name, home / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *words], cwd=home, check=True)
    return home


def install(home, repository, folder, origin):
    """Into a new environment, without dependencies. Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    [packages] = home.glob("env/lib/*/site-packages")
    source = f"git+{repository.as_uri()}" + (f"#subdirectory={folder}" if folder else "")
    if origin == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
        subprocess.run(build, cwd=repository / folder, check=True)
        [source] = home.glob("*.whl")
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", packages]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, source], check=True)
    return packages


def needed(requirements, found):
    for requirement in map(Requirement, requirements):
        wanted = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if wanted and (one := distribution(requirement.name)).name not in found:
            found[one.name] = one
            needed(one.requires or (), found)
    return found


def test_the_two_agree_on_versions():
    assert SKINNY["version"] == FULL["version"]
    assert set(SKINNY["dependencies"]) < set(FULL["dependencies"])


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_skinny_embeds_and_serves_with_only_what_it_declares(origin, repository, folders, tmp_path):
    packages = install(tmp_path, repository, "infra/skinny", origin)
    libraries, own = needed(SKINNY["dependencies"], {}), Path(sysconfig.get_path("purelib"))
    assert "torch" not in libraries
    for top in {file.parts[0] for one in libraries.values() for file in one.files} - {".."}:
        if top != "__pycache__":
            (packages / top).symlink_to(own / top)
    files = (
        Path(at, name) for at, _, names in os.walk(packages, followlinks=True) for name in names
    )
    assert sum(file.stat().st_size for file in files) < 300e6

    program, texts = [tmp_path / "env/bin/python", "-m", "outlinevec_flows"], ["It hides.", "é"]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    for folder in folders.values():
        embed = ["embed", "in.txt", "--out", "x.npy", "--model", folder]
        subprocess.run([*program, *embed], cwd=tmp_path, check=True)
        wanted = outlinevec.load(folder).encode(texts)
        np.testing.assert_allclose(np.load(tmp_path / "x.npy"), wanted, atol=1e-6)

    [port] = free_ports(1)
    url, serve = f"http://127.0.0.1:{port}", ["serve", "--model", folder, "--port", str(port)]
    with started([*program, *serve], tmp_path / "log", lambda: answers(f"{url}/health"), 60):
        answer = httpx.post(f"{url}/v1/embeddings", json={"input": texts}, trust_env=False).json()
        asked = {"input": texts, "catalog": [{"id": "1", "name": "hiding"}]}
        assert httpx.post(f"{url}/v1/tags", json=asked, trust_env=False).status_code == 200
    np.testing.assert_allclose([row["embedding"] for row in answer["data"]], wanted, atol=1e-6)
    refused = subprocess.run([*program, "init", "w"], cwd=tmp_path, capture_output=True, text=True)
    assert refused.stderr.startswith("error: ") and "install outlinevec in its" in refused.stderr


def test_the_whole_distribution_from_a_git_url(repository, tmp_path):
    """tests/end_to_end/test_from_a_wheel.py has the wheel."""
    packages = install(tmp_path, repository, "", "git")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    program = [tmp_path / "env/bin/python", "-m", "outlinevec_flows"]
    subprocess.run([*program, "init", "w"], cwd=tmp_path, check=True)
    said = subprocess.check_output([*program, "-C", "w", "ingest", "--json"], cwd=tmp_path)
    assert json.loads(said)["documents"] == 40
