"""Who can read a workspace, what git takes from it, and where a source's secret ends up."""

import stat
import subprocess
from pathlib import Path

import pytest
import yaml
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from tests.workspaces import Place

from outlinevec.registry.store import open_store
from outlinevec.registry.versions import all_versions
from outlinevec_flows.config.credentials import has_secret, without_secrets
from outlinevec_flows.config.params import read_params
from outlinevec_flows.workspace.creation import create_workspace
from outlinevec_flows.workspace.upgrades import upgrade

SECRET = "Vole-7731-kelp"
FEED = f"https://analyst:{SECRET}@feeds.example/rss?token={SECRET}&page=2"


def open_to_others(root):
    """The files that another user can reach, by their paths."""
    found, waiting = set(), [root]
    while waiting:
        mode = (path := waiting.pop()).stat().st_mode
        if path.is_dir() and mode & (stat.S_IXGRP | stat.S_IXOTH):
            waiting += path.iterdir()
        elif path.is_file() and mode & (stat.S_IRGRP | stat.S_IROTH):
            found.add(path.relative_to(root).as_posix())
    return found


def staged(root):
    git = ["git", "-c", "core.excludesFile=", "-C", root]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "add", "."], check=True)
    return set(subprocess.check_output([*git, "ls-files", "-z"], text=True).split("\0")) - {""}


def settings(paths):
    return {
        path
        for path in paths
        if path.startswith(("configs/", ".outlinevec/"))
        or path
        in ("params.yaml", "dvc.yaml", "dvc.lock", ".dvcignore", ".gitignore", ".dvc/config")
    } - {"configs/sources.yaml"}


def holding(root, secret):
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)) for path in files if secret.encode() in path.read_bytes()}


def test_a_new_workspace_is_its_owners_alone(tmp_path):
    create_workspace(tmp_path / "w", "sample", [])
    assert open_to_others(tmp_path / "w") == set()


def test_a_home_folder_stays_open_but_for_the_workspaces_data(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").write_text("mine")
    workspace = create_workspace(tmp_path, "sample", [])
    workspace.reports.rmdir()
    upgrade(workspace)
    workspace.report.write_text("a quotation")
    seen = open_to_others(tmp_path)
    assert seen - settings(seen) == {"notes.txt"}


def test_an_old_workspace_is_closed_by_any_command_and_can_then_be_shared(used):
    used.root.chmod(0o755)
    assert "data/manifest.jsonl" in open_to_others(used.root)
    assert "private to its owner" in Place(used.root).outlinevec("status").stderr
    assert open_to_others(used.root) == set()

    subprocess.run(["chmod", "-R", "g+rX", used.root], check=True)
    upgrade(used)
    assert "data/manifest.jsonl" in open_to_others(used.root)


def test_git_takes_only_the_settings_and_scores_of_an_old_workspace(used):
    (used.root / ".gitignore").write_text("/base/\n/state/")  # as its user left it
    (used.root / "vectors.parquet").write_text("sentences")
    upgrade(used)
    scores = {f"reports/metrics/{file.name}" for file in used.reports.glob("metrics/*.json")}
    taken = staged(used.root) - scores
    assert taken == settings(taken) >= {"params.yaml", "dvc.lock", ".dvc/config"}


@pytest.mark.parametrize("source", [".", "in [box]*", "in [box]*/report.md"])
def test_git_takes_no_source_that_lies_in_the_workspace(tmp_path, source):
    (tmp_path / "in [box]*").mkdir()
    (tmp_path / "in [box]*/report.md").write_text("# A report")
    create_workspace(tmp_path, "own", [str(tmp_path / source)])
    taken = staged(tmp_path)
    assert taken == settings(taken) >= {"params.yaml", "configs/gate.yaml", ".dvc/config"}


@pytest.mark.parametrize(
    ("address", "secret"),
    [
        ("https://h.example/rss?page=2", False),
        ("https://me:$PASSWORD@h.example/rss?token=$TOKEN&page=2", False),
        ("https://$TOKEN@h.example/rss", False),
        ("https://me:kelp@h.example/rss?token=$TOKEN", True),
        ("https://me:$PASSWORD@h.example/rss?token=kelp", True),
        ("https://kelp@h.example/rss", True),
    ],
)
def test_a_variable_is_no_secret(address, secret):
    assert has_secret(address) == secret
    line = f"# - {{name: a, path: '{address}'}}\n"
    assert (without_secrets(line) != line, "kelp" in without_secrets(line)) == (secret, False)
    assert without_secrets(line).endswith("'}\n")


@pytest.mark.parametrize("listed", ["# none\n", "[]\n", '[{"name": "own", "path": "posts"}]'])
def test_a_secret_that_is_written_into_params_is_moved(tmp_path, listed):
    workspace = create_workspace(tmp_path, "sample", [])
    (tmp_path / "configs/sources.yaml").write_text(listed)
    added = f"sources:\n  - {{name: paid, path: '{FEED}', share: 0.5}}\n"
    edited = workspace.params.read_text().replace("sources:\n", added, 1)
    workspace.params.write_text(edited)
    before = sorted(read_params(workspace).sources, key=lambda source: source.name)

    for _ in ("once", "and as after a kill between the two files"):
        workspace.params.write_text(edited)
        assert "source paid: its address holds a secret" in upgrade(workspace)[0]
        assert sorted(read_params(workspace).sources, key=lambda source: source.name) == before
    assert holding(tmp_path, SECRET) == {"configs/sources.yaml"}
    assert stat.S_IMODE((tmp_path / "configs/sources.yaml").stat().st_mode) == 0o600
    assert "# With `trials: 0`" in workspace.params.read_text()
    assert (
        "sources"
        not in yaml.safe_load((tmp_path / "dvc.yaml").read_text())["stages"]["prepare"]["params"]
    )


def test_the_secret_that_a_release_copied_is_removed_from_the_lock_and_from_mlflow(used):
    _artifact_repos_cache.clear()  # by a run's id, which the copies of a workspace share
    for file in [*used.root.rglob("params.yaml"), *used.root.rglob("dvc.lock")]:
        stored = yaml.safe_load(file.read_text())
        params = stored.get("stages", {}).get("prepare", {}).get("params", {"params.yaml": stored})
        params["params.yaml"]["sources"].append({"name": "paid", "path": FEED})
        file.write_text(yaml.safe_dump(stored, sort_keys=False))
    assert len(holding(used.root, SECRET)) > 10

    assert any("token was removed from dvc.lock and" in line for line in upgrade(used))
    assert holding(used.root, SECRET) == {"configs/sources.yaml"}
    store = open_store(used)
    kept = store.client.download_artifacts(all_versions(store)[0].run_id, "workspace/params.yaml")
    assert "https://feeds.example/rss?page=2" in Path(kept).read_text()
