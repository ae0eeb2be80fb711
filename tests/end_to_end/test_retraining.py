"""A feed, `outlinevec up`, and what happens while nobody looks.

`story` plays it once and notes what it saw, so that no test depends on another.
"""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import httpx
import numpy as np
import psutil
import pytest
from filelock import FileLock
from tests.end_to_end.in_process import InProcess
from tests.servers import free_ports, listed_by_prefect
from tests.sources.blog import Blog, item, rss

import outlinevec
import outlinevec_flows
from outlinevec.models.embedder import model_hash

pytestmark = pytest.mark.slow

POSTS = sorted(Path(outlinevec_flows.__file__).with_name("sample").glob("posts/*/*.*"))
GERMAN = "Der Verein trifft sich am Sonntag im Garten, wo es Kuchen und Kaffee für alle gibt. " * 3
TEXTS = ["The loader steals cookies."]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.told.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response_only(204)
        self.end_headers()


class Team:
    def __init__(self, workspace, blog, webhook):
        self.workspace, self.blog, self.webhook = workspace, blog, webhook
        self.prefect, self.mlflow = free_ports(2)

    def publish(self, pages):
        self.blog.pages.update(pages)
        dated = "<pubDate>Mon, 02 Mar 2020 10:00:00 GMT</pubDate>"
        posts = (path for path in self.blog.pages if path != "/feed")
        self.blog.pages["/feed"] = rss(*(item(self.blog.url + path, more=dated) for path in posts))

    def told(self):
        return self.webhook.told.get(timeout=900)

    def retrain(self):
        outcome = json.loads(self.workspace.outlinevec("retrain", "--json").stdout)
        told = self.told()
        assert (told["reason"], told["new_terms"]) == (outcome["reason"], len(outcome["new_terms"]))
        return outcome

    def ask(self, what):
        return listed_by_prefect(self.workspace.root, what)

    def vectors(self):
        return outlinevec.load("static", workspace=self.workspace.root).encode(TEXTS)


def pages(posts):
    return {f"/{post.parent.name}/{post.name}": post.read_bytes() for post in posts}


@pytest.fixture(scope="module")
def team(tiny_base, tmp_path_factory):
    """`up`, with a scheduled retraining that fell due twice while nothing was running."""
    home, webhook = tmp_path_factory.mktemp("team"), HTTPServer(("127.0.0.1", 0), Webhook)
    webhook.told = Queue()
    threading.Thread(target=webhook.serve_forever, daemon=True).start()
    with Blog().running() as blog, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTLINEVEC_WEBHOOK_URL", f"http://127.0.0.1:{webhook.server_port}/hush")
        InProcess(home).outlinevec("init", "w", "--source", f"{blog.url}/feed")
        team = Team(workspace := InProcess(home / "w"), blog, webhook)
        workspace.shrink(["static"], tiny_base.folder)
        with workspace.params() as params:
            params["tune"]["static"]["trials"] = 0
            params["prepare"]["dev_share"] = 0.3
        config = "{schedule: 0 0 29 2 *, min_new_documents: 10, min_new_terms: 1000}"
        (workspace.root / "configs/retrain.yaml").write_text(config)
        last = {"format": 1, "started": "2019-01-01T00:00:00Z"}
        (workspace.root / "state/retrain.json").write_text(json.dumps(last))
        team.publish(pages(POSTS[::3] + POSTS[1::3]))
        workspace.outlinevec("up", f"--prefect-port={team.prefect}", f"--mlflow-port={team.mlflow}")
        started = json.loads((workspace.root / "state/services.json").read_text())
        parents = [psutil.Process(service["pid"]) for service in started]
        processes = [p for parent in parents for p in (parent, *parent.children(recursive=True))]
        try:
            team.first = team.told()
            yield team
        finally:
            workspace.outlinevec("down")
            webhook.shutdown()
    assert psutil.wait_procs(processes, timeout=10)[1] == []


@pytest.fixture(scope="module")
def story(team):
    workspace, root, seen = team.workspace, team.workspace.root, SimpleNamespace()
    seen.first_runs, seen.first_artifacts = team.ask("flow_runs"), team.ask("artifacts")

    seen.built_before_junk = workspace.built()
    team.publish({f"/junk/{n}.txt": f"Termin {n}\n\n{GERMAN}" for n in range(12)})
    team.publish(pages(POSTS[2:9:3]))
    seen.junk, seen.built_after_junk = team.retrain(), workspace.built()

    seen.corpus, seen.params = model_hash(root / "data/corpus"), (root / "params.yaml").read_text()
    seen.first_vectors = team.vectors()
    with workspace.params() as params:
        params["train"]["static"]["steps"] = 8
    (root / ".dvc/tmp/rwlock").write_text("")
    (root / "dvc.lock").write_text((root / "dvc.lock").read_text()[:700])
    team.publish(pages(POSTS[2::3]))
    seen.watched = workspace.tool("prefect", "deployment", "run", "retrain/retrain", "--watch")
    seen.enough, seen.afterwards = team.told(), team.retrain()
    seen.with_quotes = (root / "reports/report-with-quotes.html").read_text()
    return seen


def test_one_catch_up_run_does_the_whole_pipeline(team, story):
    assert (team.first["status"], team.first["new_documents"]) == ("promoted", 27)
    overall = [made for made in team.first["decisions"] if made["name"] == "outlinevec"]
    assert overall[0]["challenger"] == "outlinevec-base/1"
    started = [run for run in story.first_runs if run["state_type"] != "SCHEDULED"]
    assert [run["tags"] for run in started] == [["catch-up"]]
    [link] = [one["data"] for one in story.first_artifacts if one["key"] == "report"]
    assert f"127.0.0.1:{team.mlflow}/#/experiments/" in link


def test_junk_and_a_few_posts_train_nothing(team, story):
    assert (story.junk["status"], story.junk["new_documents"]) == ("skipped", 3)
    assert story.junk["quarantined"] == {"another language or noise": 12}
    assert story.built_after_junk == story.built_before_junk
    assert any("12 another language" in artifact["data"] for artifact in team.ask("artifacts"))


def test_the_report_lists_the_new_posts(story):
    assert f"since the last run: {story.enough['new_documents']}." in story.with_quotes


def test_a_second_run_at_once_steps_aside(team, story):
    with FileLock(team.workspace.root / "state/run.lock"):
        assert "another run is using" in team.retrain()["reason"]


def test_a_failure_is_announced(team, story, monkeypatch):
    monkeypatch.delitem(team.blog.pages, "/feed")
    assert "no source could be read" in team.workspace.refusal("retrain")
    told = team.told()
    assert (told["status"], team.blog.url in json.dumps(told)) == ("failed", False)
    assert team.blog.url not in json.dumps([team.ask("flow_runs"), team.ask("artifacts")])


def test_a_broken_gate_is_noticed_though_nothing_is_new(team, story):
    gate = team.workspace.root / "configs/gate.yaml"
    kept = gate.read_text()
    gate.write_text("tolerances: {stbs: 0}")
    try:
        team.workspace.tool("prefect", "deployment", "run", "retrain/retrain")
        scheduled = team.told()
        assert "gate.yaml" in team.workspace.refusal("retrain")
        by_command = team.told()
    finally:
        gate.write_text(kept)
    for told in (scheduled, by_command):
        assert (told["status"], "gate.yaml" in told["reason"]) == ("failed", True)
    assert scheduled["run"] and by_command["run"] is None


def test_enough_posts_train_on_from_the_champion_even_after_a_torn_lock_file(team, story):
    outcome = story.enough
    assert (outcome["new_documents"], outcome["quarantined"]) == (13, {})
    assert outcome["decisions"][0]["challenger"] == "outlinevec-static/2"
    assert "recent posts" in [row["name"] for row in outcome["decisions"][0]["against_champion"]]
    [run] = httpx.post(
        f"http://127.0.0.1:{team.mlflow}/api/2.0/mlflow/runs/search",
        json={"experiment_ids": ["1"], "filter": "params.parent = 'models:/outlinevec-static/1'"},
    ).json()["runs"]
    assert {"key": "steps", "value": "4"} in run["data"]["params"]
    assert story.afterwards["reason"].startswith("0 new documents")


def test_watching_a_deployment_ends_with_the_verdict_and_the_report(team, story):
    shown = "".join(story.watched.stdout.split())  # whose lines are wrapped
    verdict = shown.index(f"{story.enough['status']}:13newdocuments")
    assert shown.index("searchindex:") < verdict
    assert f"{team.workspace.root}/reports/report.html" in shown[verdict:]
    tasks = {task["name"].rpartition("-")[0] for task in team.ask("task_runs")}
    assert {"poll", "train@static", "decide", "report", "index"} <= tasks


def test_prefect_holds_nothing_of_the_documents(team, story):
    held = b"".join(file.read_bytes() for file in team.workspace.root.glob("state/prefect/*.db*"))
    assert b"warning: see the output" in held
    words = (team.blog.url, "/junk/", "Kuchen", *(post.name for post in POSTS), "Sootferry")
    assert [word for word in words if word.encode() in held] == []


def test_promotion_and_rollback_by_hand(team, story):
    team.workspace.outlinevec("models", "promote", "static", "2")
    assert not np.array_equal(team.vectors(), story.first_vectors)
    team.workspace.outlinevec("models", "rollback", "static")
    np.testing.assert_array_equal(team.vectors(), story.first_vectors)
    rows = json.loads(team.workspace.outlinevec("models", "list", "--json").stdout)
    first, second = (row for row in rows if row["name"] == "outlinevec-static")
    assert [reign["until"] is None for reign in first["reigns"]] == [False, True]
    assert (second["withdrawn"], len(second["reigns"])) == (True, 1)
    last = team.workspace.outlinevec("models", "decisions").stdout.splitlines()[-1]
    assert "outlinevec-static/1 restored" in last


def test_an_earlier_versions_corpus_and_parameters_come_back_from_the_remote(team, story, tmp_path):
    shutil.rmtree(team.workspace.root / ".dvc/cache")
    team.workspace.outlinevec("models", "restore", "static/1", tmp_path / "then")
    assert model_hash(tmp_path / "then/data/corpus") == story.corpus
    assert model_hash(team.workspace.root / "data/corpus") != story.corpus
    assert (tmp_path / "then/params.yaml").read_text() == story.params
    assert "not empty" in team.workspace.refusal("models", "restore", "static/1", tmp_path)
