"""A workspace as a git repository: who commits, and what."""

import shutil
import subprocess

import pytest
from dvc.repo import Repo

from outlinevec.errors import OutlinevecError
from outlinevec_flows.config.params import read_params
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning.git import commit_run
from outlinevec_flows.versioning.raw import commit_raw
from outlinevec_flows.workspace import experiments, templates
from outlinevec_flows.workspace.creation import add_papers, create_workspace
from outlinevec_flows.workspace.upgrades import upgrade

SECRET = "Vole-7731-kelp"
PAPERS = ["ours", "ours-dep", "cse1", "cse2", "skip-thought"]


def git(root, *words):
    who = ("-c", "user.name=Ada", "-c", "user.email=ada@example.org", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", *who, "-C", root, *words], text=True).splitlines()


def committed(root):
    return set(git(root, "ls-tree", "-r", "--name-only", "HEAD"))


def uses_git(root):
    with Repo(str(root)) as repo:
        repo.status()
        return not repo.config["core"].get("no_scm")


def as_after_a_run(root):
    (root / "reports/metrics").mkdir(parents=True)
    (root / "reports/metrics/static.json").write_text('{"dev.masked.mrr": 0.5}')
    (root / "reports/report-with-quotes.html").write_text("A sentence of a report.")
    (root / "dvc.lock").write_text("schema: '2.0'\nstages: {}\n")


def users_repository(root):
    root.mkdir(exist_ok=True)
    (root / "notes.txt").write_text("mine")
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Mine")


def test_a_new_workspace_is_a_repository_of_its_settings(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    create_workspace(tmp_path, "sample", [])
    added = {"params.yaml", ".gitignore", ".outlinevec/generated.json"}
    assert committed(tmp_path) == {*templates.generated_files(), *added} - {"configs/sources.yaml"}
    assert git(tmp_path, "status", "--porcelain") == ["?? notes.txt"]
    assert uses_git(tmp_path)


def test_a_run_commits_its_lock_and_scores_and_nothing_that_the_user_staged(tmp_path):
    workspace = create_workspace(tmp_path, "sample", [])
    before = committed(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    git(tmp_path, "add", "notes.txt")
    as_after_a_run(tmp_path)
    for _ in ("once", "and with nothing new"):
        commit_run(workspace)
    assert committed(tmp_path) - before == {"dvc.lock", "reports/metrics/static.json"}
    assert git(tmp_path, "status", "--porcelain") == ["A  notes.txt"]
    assert git(tmp_path, "log", "--format=%an") == ["outlinevec"] * 2


@pytest.mark.parametrize("folder", [".", "team/w"])
def test_the_users_own_repository_gets_no_commit(tmp_path, folder):
    users_repository(tmp_path)
    workspace = create_workspace(tmp_path / folder, "sample", [])
    as_after_a_run(workspace.root)
    commit_run(workspace)
    assert git(tmp_path, "log", "--all", "--format=%s") == ["Mine"]
    assert git(tmp_path, "ls-files") == ["notes.txt"]
    assert uses_git(workspace.root)
    assert ("dvc.lock" in committed(workspace.root)) == (folder != ".")


def test_a_workspace_that_a_repository_around_it_tracks_stays_in_it(tmp_path):
    users_repository(tmp_path)
    workspace = create_workspace(tmp_path / "w", "sample", [])
    shutil.rmtree(workspace.root / ".git")
    git(tmp_path, "add", "w")
    assert upgrade(workspace) == []
    assert not (workspace.root / ".git").exists()
    assert uses_git(workspace.root)


def test_a_home_folder_does_not_become_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    create_workspace(tmp_path, "sample", [])
    assert not (tmp_path / ".git").exists()
    assert not uses_git(tmp_path)


def test_a_released_workspace_gets_a_repository_and_keeps_its_remote(used_6cce996):
    with (used_6cce996.root / ".dvc/config").open("a") as config:
        config.write("['remote \"team\"']\n    url = /srv/dvc\n")
    upgrade(used_6cce996)
    assert {"params.yaml", "dvc.lock"} <= committed(used_6cce996.root)
    assert any(name.startswith("reports/metrics/") for name in committed(used_6cce996.root))
    assert "    url = /srv/dvc" in git(used_6cce996.root, "show", "HEAD:.dvc/config")
    assert uses_git(used_6cce996.root)


@pytest.mark.parametrize("habit", ["ignores", "tracks"])
def test_dvc_goes_on_without_git_where_it_would_refuse_the_users_repository(tmp_path, habit):
    users_repository(tmp_path)
    workspace = create_workspace(tmp_path, "sample", [])
    as_after_a_run(tmp_path)
    if habit == "ignores":
        (tmp_path / ".git/info/exclude").write_text("*.lock\n")
    else:
        workspace.manifest.write_text("")
        git(tmp_path, "add", "-f", "data/manifest.jsonl")
    [said] = upgrade(workspace)
    assert f"since git {habit}" in said
    assert not uses_git(tmp_path)
    assert upgrade(workspace) == []


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (".dvc/config", f"['remote \"s3\"']\n    url = s3://b\n    secret_access_key = {SECRET}"),
        ("params.yaml", f"# - {{name: paid, path: 'https://feeds.example/rss?token={SECRET}'}}"),
    ],
)
def test_a_secret_reaches_neither_a_runs_commit_nor_an_experiments(
    tmp_path, monkeypatch, name, line
):
    workspace = create_workspace(tmp_path, "sample", [])
    with (tmp_path / name).open("a") as file:
        file.write(f"{line}\n")
    as_after_a_run(tmp_path)
    commit_run(workspace)
    assert "dvc.lock" in committed(tmp_path)
    assert SECRET not in "".join(git(tmp_path, "log", "-p") + git(tmp_path, "diff", "--cached"))
    monkeypatch.setenv("DVC_EXP_NAME", "first")
    with pytest.raises(OutlinevecError, match=f"DVC would commit {name}"):
        experiments.before_stage(workspace, "ingest")


@pytest.mark.parametrize("committed_by_user", [False, True])
def test_a_failed_experiments_settings_are_undone_and_the_users_are_kept(
    tmp_path, monkeypatch, committed_by_user
):
    workspace = create_workspace(tmp_path, "own", [])

    def edit(text, old, new):
        assert old in text
        workspace.params.write_text(text.replace(old, new))
        return workspace.params.read_text()

    text = edit(workspace.params.read_text(), "sources: []", "sources: [{name: a, path: a}]")
    text = edit(text, "steps: 60", "steps: many")
    monkeypatch.setenv("DVC_EXP_NAME", "first")
    experiments.before_stage(workspace, "ingest")
    edit(text, "seed: 0", "seed: 7")
    if committed_by_user:
        workspace.params.write_text(text)
        git(tmp_path, "commit", "-qam", "Keep it")
    experiments.set_aside(workspace)
    if committed_by_user:
        assert workspace.params.read_text() == text
    else:
        params = read_params(workspace)
        assert (params.train["static"].steps, params.seed, params.sources[0].name) == (60, 7, "a")
        assert "# With `trials: 0`" in workspace.params.read_text()


def test_a_checkout_of_an_earlier_lock_loses_no_document(tmp_path):
    (tmp_path / "posts").mkdir()
    workspace = create_workspace(tmp_path, "own", [str(tmp_path / "posts")])
    locks = []
    for name in ("first", "second"):
        (tmp_path / f"posts/{name}.md").write_text(f"# The {name} report\n\nIt has one sentence.")
        intake.poll(workspace, read_params(workspace))
        commit_raw(workspace)
        locks.append((tmp_path / "dvc.lock").read_text())
    stored = set(workspace.raw.glob("*/*"))
    (tmp_path / "posts").rename(tmp_path / "away")  # as a feed that lists them no more

    (tmp_path / "dvc.lock").write_text(locks[0])
    with Repo(str(tmp_path)) as repo:
        repo.checkout(force=True, allow_missing=True)
    assert len(list(workspace.raw.glob("*/*"))) == 1
    intake.poll(workspace, read_params(workspace))
    assert set(workspace.raw.glob("*/*")) == stored


def test_the_papers_families_are_added_once_and_as_init_adds_them(tmp_path):
    whole = create_workspace(tmp_path / "whole", "own", [], with_papers=True)
    workspace = create_workspace(tmp_path / "w", "own", [])
    assert add_papers(workspace) == PAPERS
    assert add_papers(workspace) == []
    assert read_params(workspace) == read_params(whole)


def test_a_family_that_the_user_set_up_keeps_its_settings(tmp_path, place):
    workspace = create_workspace(tmp_path, "own", [])
    with place(tmp_path).params() as params:
        params["tune"]["ours"] = {"trials": 0, "steps": 5}
        params["train"]["ours"] = {"study": "ours", "steps": 5}
        del params["models"]["cse1"]
    assert add_papers(workspace) == PAPERS[1:]
    assert read_params(workspace).train["ours"].steps == 5
