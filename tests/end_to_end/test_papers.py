"""A few steps of each `paper-*` profile at its full sizes, through `reproduce`."""

import random
import shutil
from pathlib import Path

import pytest
from tests.end_to_end.in_process import InProcess

import outlinevec_flows

pytestmark = pytest.mark.slow

SAMPLE = Path(outlinevec_flows.__file__).with_name("sample")


def made(home, profile, benchmark):
    InProcess(home).outlinevec("init", "w", "--profile", profile)
    workspace = InProcess(home / "w")
    shutil.copytree(SAMPLE / "benchmarks", workspace.root / "data/benchmarks/sample")
    with workspace.params() as params:
        params["benchmarks"].append(benchmark)
    return workspace


def row(page, start):
    line = next(line for line in page.splitlines() if line.startswith(f"| {start} "))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_the_structure_paper(tmp_path):
    workspace = made(tmp_path, "paper-structure", "sample-paraphrase")
    shutil.copytree(SAMPLE / "posts", workspace.root / "data/corpora/wikipedia-linked-2017")
    with workspace.params() as params:
        params["evaluate"]["loss_targets"] = 40
    tuning = ("--rate", "1000", "--rate", "0.03", "--trial-steps", "2")
    page = workspace.outlinevec("reproduce", "--steps", "4", "--checks", "2", *tuning).stdout
    assert "4 steps of 64" in page
    assert "adagrad, dropout 0, gru width 256" in page
    runs = {key: row(page, key) for key in ("ours", "ours-dep", "skip-thought")}
    assert {run[3] for run in runs.values()} == {"0.03"}
    assert all(float(run[4]) < float(run[5]) for run in runs.values())
    assert float(runs["ours-dep"][0]) < float(runs["ours"][0])
    assert int(runs["ours"][1]) < int(runs["ours-dep"][1]) == 4
    assert row(page, "window-1")[:3] == ["1.00"] * 3
    assert row(page, "heading2")[0] == "2.30"
    assert all("[" in rise for rise in row(page, "title")[-2:])
    losses = page.partition("## Table 3")[2]
    ours, untrained = (float(row(losses, key)[1].split()[0]) for key in ("ours", "untrained"))
    assert ours != untrained
    assert row(losses, "ours")[-1] == "26.9%"
    assert "Skipped mrpc" in page
    assert "[" in row(page, "majority")[0]
    assert "window-1" in (workspace.root / "reports/papers/structure.svg").read_text()


def test_the_cse_paper(tmp_path):
    workspace = made(tmp_path, "paper-cse", "sample-similarity")
    words, rng = (SAMPLE / "posts/blog/cleared-logs.txt").read_text().split(), random.Random(0)
    lines = [
        "".join(f"{' '.join(rng.choices(words, k=6))} __eou__ " for _ in range(4))
        for _ in range(40)
    ]
    for name, part in (("train", lines[:30]), ("validation", lines[28:35]), ("test", lines[35:])):
        (folder := workspace.root / "data/benchmarks/dailydialog" / name).mkdir(parents=True)
        (folder / f"dialogues_{name}.txt").write_text("\n".join(part))
    command = ("reproduce", "--steps", "2", "--checks", "2")
    page = workspace.outlinevec(*command).stdout
    assert "30 training documents with 90 targets, after 2 near-copies" in page
    assert "adam, dropout 0, gru width 512" in page
    assert row(page, "cse1")[3] == "0.0005"
    scores = page.partition("## Table II")[2]
    assert all(row(scores, key)[2] in ("1", "2") for key in ("skip-thought", "cse1", "cse2"))
    assert row(scores, "untrained")[2] == "0"
    assert "development Pearson" in (workspace.root / "reports/papers/cse.svg").read_text()
    again = workspace.outlinevec(*command)
    assert (again.stdout, again.stderr.count("resuming after step 2")) == (page, 3)
