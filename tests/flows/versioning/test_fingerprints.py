"""Which stages a change makes stale, on a copy of the source."""

import shutil
from pathlib import Path

import pytest

from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning import fingerprints, imports

ROOT = Path(__file__).parents[3]
FAMILIES = {"ours", "ours-dep", "cse1", "cse2", "skip-thought", "static", "transformer", "hybrid"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    home = tmp_path_factory.mktemp("source")
    with pytest.MonkeyPatch.context() as patch:
        for package, folder in (("outlinevec", "components"), ("outlinevec_flows", "flows")):
            shutil.copytree(ROOT / folder / package, home / package)
            patch.setitem(imports._ROOTS, package, home)
        imports._read.cache_clear()
        yield home
    imports._read.cache_clear()


def current():
    code = fingerprints.stage_code(all_stages())
    return {name: fingerprints.fingerprint(reached) for name, reached in code.items()}


def stale_after(path, addition="\n# changed\n"):
    before, text = current(), path.read_text()
    path.write_text(text + addition)
    try:
        return {name for name, value in current().items() if value != before[name]}
    finally:
        path.write_text(text)


@pytest.mark.parametrize(
    ("file", "stale", "fresh"),
    [
        ("outlinevec/reading/pdf/grids.py", {"annotate", "coreference"}, set()),
        ("outlinevec/structure/worker.py", {"annotate"}, set()),
        ("outlinevec/corpus/overlap.py", {"prepare", "static", "evaluate"}, set()),
        (
            "outlinevec/models/recurrent/cse.py",
            {"cse1", "evaluate"},
            {"annotate", "prepare", "static"},
        ),
        ("outlinevec/models/static/learner.py", {"static", "hybrid"}, {"annotate", "ours"}),
        ("outlinevec/coreference/labels/annoctr.jsonl", {"coreference"}, {"annotate", *FAMILIES}),
        ("outlinevec/storage.py", {"annotate", "validate", "prepare", *FAMILIES}, set()),
    ],
)
def test_a_change_makes_the_stages_that_use_it_stale(source, file, stale, fresh):
    found = stale_after(source / file)
    assert (stale - found, fresh & found) == (set(), set())


def test_no_change_to_the_command_line_or_the_report_makes_a_stage_stale(source):
    driver = source / "outlinevec_flows"
    assert stale_after(driver / "cli/running.py") == set()
    used = {file for code in fingerprints.stage_code(all_stages()).values() for file in code.files}
    assert used.isdisjoint([*driver.glob("cli/*.py"), *driver.glob("report/*.py")])


def test_bytecode_is_in_no_fingerprint(source):
    (compiled := source / "outlinevec/registry/__pycache__").mkdir(exist_ok=True)
    (compiled / "gate.pyc").touch()
    imports._read.cache_clear()
    reached = imports.reach(["outlinevec.registry.packaging"])
    assert [file for file in reached.files if file.suffix == ".pyc"] == []


def test_a_librarys_release_counts_unless_it_only_carries_results(source, monkeypatch):
    before, installed = current(), fingerprints.version
    for package, stale in (("mlflow", set()), ("great-expectations", {"validate"})):
        monkeypatch.setattr(
            fingerprints,
            "version",
            lambda name, new=package: "99" if name.replace("_", "-") == new else installed(name),
        )
        assert {name for name, value in current().items() if value != before[name]} == stale
    assert "unstructured" in fingerprints.stage_code(all_stages())["annotate"].packages
