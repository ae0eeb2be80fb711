"""A family and a stage, each added to a copy of the source as one module and one line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tests.end_to_end.in_process import InProcess

from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning.fingerprints import stage_code

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# The command imports these to start a stage: for the lock, experiments and its messages.
STARTERS = (
    *("cli/*", "execution/*", "runtime/*", "local_files/*", "sources/erasure.py"),
    *("workspace/__init__.py", "workspace/experiments.py", "workspace/merging.py"),
    *("versioning/git.py", "versioning/dvc_repo.py", "versioning/lineage.py"),
    "config/credentials.py",
)
COUNT = """
from outlinevec_flows.versioning.graph import Stage

def count(workspace, params):
    from outlinevec.corpus.shards import read_summary

    (workspace.root / "count.txt").write_text(str(read_summary(workspace.corpus).documents))

STAGE = Stage(name="count", run=count, deps=["data/corpus"], outs=["count.txt"])
"""
# Only in the copy: each stage lists the modules of ours that it has imported.
WITNESS = """
    import sys
    files = [m.__file__ for n, m in sys.modules.items() if n.startswith("outlinevec")]
    (workspace.state / f"imported-{name}").write_text("\\n".join(files))
"""


def add_line(path, after, line):
    text = path.read_text()
    assert text.count(after) == 1
    path.write_text(text.replace(after, after + line))


@pytest.fixture(scope="module")
def extended(place, tmp_path_factory):
    home = tmp_path_factory.mktemp("extended")
    for name in ("components", "flows", "configs"):
        shutil.copytree(ROOT / name, home / name)
    (home / ".dvc").mkdir()
    for name in (".dvc/config", ".dvcignore"):
        shutil.copy(ROOT / name, home / name)
    InProcess(home).outlinevec("init", "w")  # before the additions, as a user's would be

    library, driver = home / "components/outlinevec", home / "flows/outlinevec_flows"
    shutil.copy(Path(__file__).with_name("toy_family.py"), library / "models/toy.py")
    add_line(library / "models/families.py", "FAMILIES = {\n", '    "toy": "toy:TOY",\n')
    (driver / "stages/count.py").write_text(COUNT)
    add_line(driver / "stages/__init__.py", "NAMES = (\n", '    "count",\n')
    add_line(driver / "cli/running.py", "key, **options)", WITNESS)

    workspace = place(home / "w")
    with workspace.params() as params:
        params.update(
            models={"toy": {"width": 6}}, tune={"toy": {"trials": 0, "steps": 1}}, join={}
        )
        params.update(train={"toy": {"study": "toy", "steps": 3}}, benchmarks=[])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{home}/components:{home}/flows")
        assert "dvc.yaml: updated" in workspace.outlinevec("upgrade").stderr
        workspace.tool("dvc", "repro")
        yield workspace


def test_a_toy_family_reaches_the_registry(extended):
    rows = json.loads(extended.outlinevec("models", "list", "--json").stdout)
    assert {(row["name"], row["family"]) for row in rows if row["champion"]} == {
        ("outlinevec", "toy"),
        ("outlinevec-toy", "toy"),
    }
    (extended.root / "lines.txt").write_text("one\ntwo\nthree\n")
    extended.outlinevec("embed", "lines.txt", "--model", "toy", "--out", "x.npy")
    assert np.load(extended.root / "x.npy").shape == (3, 6)


def test_a_new_stage_runs(extended):
    assert (extended.root / "count.txt").read_text() == "40"


@pytest.mark.parametrize(
    ("stage", "fingerprint"),
    [(name, name) for name in ("annotate", "validate", "prepare", "evaluate")]
    + [("baselines", "evaluate"), ("tune", "ours"), ("train", "ours")],
)
def test_every_module_that_a_stage_did_import_is_in_its_fingerprint(extended, stage, fingerprint):
    listed = (extended.root / f"state/imported-{stage}").read_text().splitlines()
    imported = {Path(file).relative_to(extended.root.parent) for file in listed}
    counted = {file.relative_to(ROOT) for file in stage_code(all_stages())[fingerprint].files}
    left = {path for path in imported - counted if not any(map(path.match, STARTERS))}
    assert left <= {Path("components/outlinevec/models/toy.py")}
    assert len(imported & counted) > 20
