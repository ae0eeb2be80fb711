"""Workspaces that are used through the command line."""

import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from ruamel.yaml import YAML
from tests.tiny_base import write_tiny_base

ROOT = Path(__file__).parents[1]
TOOLS = Path(sysconfig.get_path("scripts"))


@dataclass
class Place:
    """A workspace, used from a shell in which no environment is activated."""

    root: Path
    program: Path = TOOLS / "outlinevec"

    def shell(self, *command, ok=True):
        environment = {
            **os.environ,
            "PATH": os.defpath,
            "PREFECT_HOME": str(self.root.parent / "p"),
        }
        environment.pop("VIRTUAL_ENV", None)
        done = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=1200
        )
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done

    def outlinevec(self, *words, ok=True):
        return self.shell(self.program, *words, ok=ok)

    def tool(self, name, *words, ok=True):
        return self.shell(TOOLS / name, *words, ok=ok)

    def refusal(self, *words):
        """The one line with which a command fails."""
        lines = self.outlinevec(*words, ok=False).stderr.splitlines()
        assert [line for line in lines if line.startswith("error: ")] == lines[-1:]
        return lines[-1]

    @contextmanager
    def params(self):
        params = YAML().load(self.root / "params.yaml")
        yield params
        YAML().dump(params, self.root / "params.yaml")

    def shrink(self, families=None, base=None):
        """Make the run tiny. The pretrained families start from `base`, a folder."""
        with self.params() as params:
            params["prepare"].update(max_words=12, word_size=16, cbow_epochs=2)
            for key in list(params["train"]):
                model = params["models"][key]
                model.update({"base": str(base)} if "base" in model else {"hidden_size": 16})
                params["train"][key].update(steps=6, checks=2)
                if families and key not in families:
                    del params["train"][key]
                    params["tune"].pop(key, None)
            for study in params["tune"].values():
                study.update(trials=2, steps=4, checks=2)
            if families and not {"static", "transformer"} <= set(families):
                params["join"] = {}

    def built(self):
        """When each cached stage last wrote."""
        names = ("data/*/*.json", "models/*/model.json", "reports/valid*.json", "reports/*/*.json")
        paths = (path for name in names for path in self.root.glob(name))
        return {str(path.relative_to(self.root)): path.stat().st_mtime_ns for path in paths}


@pytest.fixture(autouse=True)
def own_artifacts():
    """MLflow remembers a run's folder by its id, which the copies of a workspace share."""
    if tracking := sys.modules.get("mlflow.tracking._tracking_service.utils"):
        tracking._artifact_repos_cache.clear()


@pytest.fixture(scope="session")
def place():
    return Place


def built_once(tmp_path_factory, name, build):
    """A folder that `build(folder)` makes once in a test run, for all of xdist's workers."""
    home = tmp_path_factory.getbasetemp()
    folder = (home.parent if "PYTEST_XDIST_WORKER" in os.environ else home) / name
    with FileLock(f"{folder}.lock"):
        if not (done := Path(f"{folder}.done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            done.touch()
    return folder


def add_posts_and_base(root, source=ROOT):
    """Half of the sample's posts in posts/, and a tiny base model in base/."""
    (root / "posts").mkdir(parents=True)
    posts = sorted(source.glob("flows/*/sample/posts/*/*.md"))
    for post in (*posts[::2], *(post for post in posts if post.name == "brinelatch.md")):
        shutil.copy(post, root / "posts")
    write_tiny_base(root / "base", width=4)


def _train(root):
    add_posts_and_base(root)
    (place := Place(root)).outlinevec("init", ".", "--source", "posts")
    place.shrink(base="base")
    with place.params() as params:
        params["prepare"]["dev_share"] = 0.3
        for study in params["tune"].values():
            study["trials"] = 0
    place.outlinevec("run")


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    """The root of a tiny `own` workspace after one whole run. Tests change only copies of it."""
    return built_once(tmp_path_factory, "trained", _train)


@pytest.fixture
def trained(trained_once, tmp_path):
    return Place(shutil.copytree(trained_once, tmp_path / "trained", symlinks=True))


@pytest.fixture(scope="session")
def wheel_program(tmp_path_factory):
    """The command from a built wheel, in an environment that cannot see the checkout."""
    home = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "env/bin/python", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *home.glob("*.whl")], check=True)
    # The dependencies are borrowed. The editable install's own .pth file is not read this way.
    [packages] = home.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home / "env/bin/outlinevec"
