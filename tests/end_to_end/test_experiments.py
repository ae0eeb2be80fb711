"""One DVC experiment in a trained workspace, on a host with no git program and no git identity."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.workspaces import TOOLS, Place

from outlinevec.models.embedder import model_hash
from outlinevec.registry.comparing import EXPERIMENT, VIEW
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import all_versions
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.registry_views import all_decisions
from outlinevec_flows.config.params import read_params
from outlinevec_flows.workspace.experiments import set_aside

pytestmark = pytest.mark.slow


def dvc(place, *words, ok=True):
    host = place.root.parent / "host"
    settings = (f"HOME={host}", f"XDG_CONFIG_HOME={host}", "GIT_CONFIG_NOSYSTEM=1", f"PATH={host}")
    return place.shell("env", *settings, TOOLS / "dvc", *words, ok=ok)


def git(place, *words):
    return subprocess.check_output(["git", "-C", place.root, *words], text=True).splitlines()


def what_the_gate_owns(workspace):
    kept = ("state/index/**/*", "state/held_out.json", "state/learned.json", "reports/*.html")
    files = (file for name in kept for file in workspace.root.glob(name) if file.is_file())
    return (
        [version.label for version in all_versions(open_store(workspace))],
        all_decisions(workspace),
        {file: file.read_bytes() for file in files},
    )


def linked_rows(workspace):
    store = open_store(workspace)
    experiment = store.client.get_experiment(store.experiment(EXPERIMENT))
    view = json.loads(experiment.tags[f"mlflow.sharedViewState.{VIEW}"])
    return store.client.search_runs([experiment.experiment_id], view["searchFilter"])


@pytest.fixture(scope="module")
def seen(trained_once, tmp_path_factory):
    home = tmp_path_factory.mktemp("experiments")
    (home / "host").mkdir()
    for program in filter(None, map(shutil.which, ("env", "sh", "bash", "cat", "sysctl"))):
        (home / "host" / Path(program).name).symlink_to(program)
    place = Place(shutil.copytree(trained_once, home / "w", symlinks=True))
    workspace, seen = Workspace(place.root), SimpleNamespace(place=place)
    git(place, "config", "user.name", "outlinevec")  # as `init` sets them on such a host
    git(place, "config", "user.email", "outlinevec@localhost")
    seen.dirty = git(place, "status", "--porcelain", "--untracked-files=no")
    seen.before, seen.rows = what_the_gate_owns(workspace), linked_rows(workspace)
    seen.first = model_hash(workspace.models / "static")

    seen.temporary = dvc(place, "exp", "run", "--temp", "-S", "seed=1", ok=False)
    dvc(place, "exp", "run", "-n", "longer", "-S", "train.static.steps=12")
    seen.after, seen.joined = what_the_gate_owns(workspace), linked_rows(workspace)
    seen.tried = model_hash(workspace.models / "static")
    for kind in ("metrics", "params", "plots"):
        setattr(seen, kind, json.loads(dvc(place, kind, "diff", "--json").stdout))
    seen.table = dvc(place, "exp", "show", "--csv").stdout

    set_aside(workspace)
    steps = read_params(workspace).train["static"].steps
    seen.put_back = steps, model_hash(workspace.models / "static")
    seen.offered = place.outlinevec("experiments", "offer", "longer")
    return seen


def test_dvcs_commands_compare_the_experiment_with_the_run(seen):
    assert seen.dirty == []
    assert seen.params["params.yaml"] == {"train.static.steps": {"old": 6, "new": 12, "diff": 6}}
    changed = seen.metrics["reports/metrics/static.json"].values()
    assert changed
    assert all(None not in (one["old"], one["new"]) for one in changed)
    assert not seen.plots.get("errors")
    [curve] = seen.plots["data"]["reports/curves/static.csv"]
    assert curve["revisions"] == ["workspace", "HEAD"]
    assert "longer" in seen.table
    assert "dev.masked.mrr" in seen.table


def test_an_experiment_changes_nothing_that_the_gate_decides(seen):
    assert seen.tried != seen.first
    assert seen.after == seen.before


def test_the_link_has_every_family_and_then_the_experiment_beside_the_champion(seen):
    names = " ".join(run.info.run_name for run in seen.rows)
    assert all(name in names for name in ("champion: ", "static-", "hybrid-", "base-", "BM25"))
    added = {run.info.run_name for run in seen.joined} - {run.info.run_name for run in seen.rows}
    assert added == {"longer static", "longer hybrid"}
    assert len(seen.joined) == len(seen.rows) + 2
    assert len({frozenset(run.data.metrics) for run in seen.joined}) == 1


def test_an_experiment_in_a_copy_is_refused(seen):
    assert "run `dvc exp run` without them" in seen.temporary.stderr


def test_what_trains_unattended_starts_from_before_the_experiment(seen):
    assert seen.put_back == (6, seen.first)


def test_an_offered_experiment_goes_before_the_gate_as_it_was_trained(seen):
    workspace = Workspace(seen.place.root)
    version = next(v for v in all_versions(open_store(workspace)) if v.model_hash == seen.tried)
    assert version.label in {decision.challenger for decision in all_decisions(workspace)}
    assert "training loss" not in seen.offered.stderr
    assert read_params(workspace).train["static"].steps == 12
    assert git(seen.place, "status", "--porcelain", "--untracked-files=no") == []


def test_no_ref_holds_a_document(seen):
    names = git(seen.place, "log", "--all", "--format=", "--name-only")
    folders = {name.rpartition("/")[0] for name in names}
    assert "reports/metrics" in folders
    assert folders <= {
        *("", ".dvc", ".outlinevec", "reports/metrics"),
        *("configs", "configs/expectations", "configs/search"),
    }
    assert "brinelatch" not in "".join(git(seen.place, "log", "--all", "-p")).lower()
