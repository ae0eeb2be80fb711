import csv
import json
import math

import pytest
from tests.end_to_end.in_process import InProcess
from tests.flows.workspace.removal.nights import dvc_here

import outlinevec
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.results import Results
from outlinevec.registry.store import open_store
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.registration import register_run
from outlinevec_flows.versioning.lineage import dvc_hashes

pytestmark = pytest.mark.slow

SYSTEMS = ["champion", "base", "bm25", "base+bm25"]
MARKUP = "<img src=x onerror=alert(1)>"
ASKED = [
    *(f"how does the loader persist {MARKUP}", "stolen browser cookies", "phishing attachments"),
    *("scheduled task", "ransom note", "remote desktop", "DNS tunnel", "backups deleted"),
]


@pytest.fixture
def user(trained):
    return InProcess(trained.root)


def add(user, rows):
    with (user.root / "q.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("question", "document", "quote", "relevant"), *rows])
    return user.outlinevec("questions", "add", "q.csv")


def test_it_scores_the_real_search_on_what_no_model_trained_on(user, page):
    assert json.loads(user.outlinevec("compare", "--json").stdout)["questions"] == 0
    third = [outlinevec.search(q, workspace=user.root, unit="passage")[2] for q in ASKED]
    rows = [(q, hit.document, hit.text, "yes") for q, hit in zip(ASKED, third, strict=True)]
    assert "Added 9 questions and 8 judgments" in add(user, [*rows, ("unjudged",)]).stdout

    found = json.loads(user.outlinevec("compare", "static", "--json").stdout)
    assert (found["questions"], found["unjudged_questions"]) == (8, 1)
    assert list(found["systems"]) == [*SYSTEMS, "static"]
    champion, bm25 = found["systems"]["champion"], found["systems"]["bm25"]
    assert (champion["ndcg_10"], champion["recall_10"]) == (pytest.approx(1 / math.log2(4)), 1)
    assert (champion["unjudged"], champion["hits"]) == (72, 80)
    gain = bm25["champion_gain"]["ndcg_10"]
    assert gain["low"] < gain["gain"] == pytest.approx(0.5 - bm25["ndcg_10"])

    table = user.outlinevec("compare", "static").stdout
    assert [line.split()[0] for line in table.splitlines()[1:6]] == [*SYSTEMS, "static"]
    registry = open_store(workspace := Workspace(user.root))
    runs = registry.client.search_runs([registry.experiment("outlinevec-questions")])
    assert sorted((run.info.run_name, run.data.metrics["ndcg_10"]) for run in runs) == sorted(
        (name, one["ndcg_10"]) for name, one in found["systems"].items()
    )
    assert not any(registry.client.list_artifacts(run.info.run_id) for run in runs)

    page.goto((user.root / "reports/compare.html").as_uri())
    first = page.locator("details").first
    assert MARKUP in first.locator("summary").inner_text()
    assert first.locator("h3").all_inner_texts() == [*SYSTEMS, "static"]
    assert first.locator("li").nth(2).inner_text().startswith("right")
    assert page.locator("img").count() == 0

    store.publish(workspace)
    listed = json.loads(user.outlinevec("questions", "list", "--json").stdout)
    held_out = sum(one["split"] == "held_out" for one in listed[:8])
    after = json.loads(user.outlinevec("compare", "--json").stdout)
    assert 0 < after["questions"] == held_out == 8 - after["trained_questions"] < 8


def test_with_no_judgment_that_counts_it_shows_the_hits_and_names_the_stale(user):
    added = add(user, [("stolen cookies", "brinelatch.md", "words that it never had", "yes")])
    assert "does not count, since its quote is not in the document" in added.stderr
    assert "stale, since its quote" in user.outlinevec("questions", "list").stdout
    shown = user.outlinevec("compare", "--html", "lead.html").stdout.splitlines()
    assert [line.split()[0] for line in shown[:5]] == ["stolen", *SYSTEMS]
    assert "Stale judgments, which `outlinevec questions list` shows: 1." in shown
    assert "posts/" in (user.root / "lead.html").read_text()

    assert "there is no question 'why'" in user.refusal("questions", "remove", "why")
    user.outlinevec("questions", "remove", "Stolen cookies?")
    assert user.outlinevec("questions", "list").stdout == "0 questions, 0 judged\n"


def test_judgments_that_change_no_weight_still_come_back_with_the_model(user, tmp_path):
    add(user, [("stolen cookies", "brinelatch.md", "Brinelatch", "yes")])
    store.publish(workspace := Workspace(user.root))
    dvc_here(user.root, "commit", "--force", "ingest")
    registry, results = open_store(workspace), Results.load(workspace.evaluation("static"))
    version = register_run(workspace, read_params(workspace), registry, ["static"], results)[
        "static"
    ]
    assert version.number == 1
    tags = registry.client.get_model_version(version.name, "1").tags
    assert tags["judgments_dvc_hash"] == dvc_hashes(workspace)["judgments_dvc_hash"]

    user.outlinevec("models", "restore", "static/1", tmp_path / "then")
    assert store.read(Workspace(tmp_path / "then")) == store.read(workspace)
