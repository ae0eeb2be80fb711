"""The commands of docs/tutorial.md, taken from the page and run from a wheel.

`followed` runs them once. It gives them local data, a tiny base and free ports, and it edits
params.yaml where the page says that a reader may.
"""

import os
import re
import shlex
from dataclasses import dataclass
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from tests.end_to_end.in_process import InProcess
from tests.servers import free_ports, listed_by_prefect, prefect_server, shared
from tests.sources.blog import PROSE
from tests.tiny_base import write_tiny_base
from tests.workspaces import ROOT, TOOLS

import outlinevec
from outlinevec.models.embedder import unit
from outlinevec.registry.store import open_store
from outlinevec.storage import write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.runs import exporting

pytestmark = pytest.mark.slow

ROLES = {"champion", "challenger", "trained", "base", "baseline"}
BLOCK = re.compile(r"^(<!-- depends on the model -->\n\n)?```(\w+)\n(.*?)^```$", re.M | re.S)


@dataclass
class Step:
    language: str
    code: str
    shown: str = ""  # the first output that the page shows for it, unless that needs a real model
    printed: str = ""


def read_steps():
    steps = []
    for varies, language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8")):
        if language != "text":
            steps.append(Step(language, text))
        elif not varies:
            steps[-1].shown = steps[-1].shown or text
    return steps


def write_published(folder):
    """Stand-ins for the two data sets, under their publishers' file names."""
    posts = folder / "corpora/security-blogs/annoctr/AnnoCTR/all/text"
    for year in (2019, 2020):
        write_text(posts / f"vendor_{year}-01-31_a-loader.txt", f"# A loader of {year}\n\n{PROSE}")
    names = {"T1053": "Scheduled Task", "T1566": "Phishing", "T1622": "Debugger Evasion"}
    objects = [
        {
            "type": "attack-pattern",
            "id": f"attack-pattern--{key}",
            "name": name,
            "external_references": [{"source_name": "mitre-attack", "external_id": key}],
        }
        for key, name in names.items()
    ]
    write_json(folder / "benchmarks/attack/enterprise-v18.1.json", {"objects": objects})


def make_tiny_and_labelled(workspace, base):
    write_tiny_base(base, prompts={"query": "find: "})
    workspace.shrink(base=base)
    with workspace.params() as params:
        params["tune"]["static"]["trials"] = 0
        params["benchmarks"], params["prepare"]["train_on_labels"] = ["answer-list:mine.csv"], True
    rows = "".join(f"question {n},answer {n},{('train', 'dev')[n % 2]}\n" for n in range(12))
    (workspace.root / "data/benchmarks/mine.csv").write_text(f"query,answer,split\n{rows}")


@pytest.fixture(scope="module")
def followed(place, wheel_program, pytestconfig, tmp_path_factory):
    home, steps = tmp_path_factory.mktemp("tutorial"), read_steps()
    own = place(home / "W", wheel_program)
    write_published(home / "published")
    prefect, mlflow, server = free_ports(3)
    local = {
        "data fetch": "data fetch --from published",
        "W up": f"W up --prefect-port {prefect} --mlflow-port {mlflow} --serve-port {server}",
        ":8000": f":{server}",
    }
    path = os.pathsep.join(map(str, (wheel_program.parent, TOOLS, os.defpath)))
    seen = SimpleNamespace(home=home, own=own, steps=steps)

    def follow(last):
        """Run the steps that remain, up to the one with the words `last`, and return its output."""
        while True:
            step = remaining.pop(0)
            code = step.code
            for words, stand_in in local.items():
                code = code.replace(words, stand_in)
            if step.language == "python":
                code = shlex.join(["python", "-c", code])
            done = place(home).shell("env", f"PATH={path}", "sh", "-ec", code)
            step.printed = done.stderr + done.stdout
            if last in step.code:
                return done

    remaining = list(steps)
    follow("init W")
    make_tiny_and_labelled(own, home / "base")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", shared(pytestconfig, prefect_server))
        seen.run = follow("W run")
    store = open_store(Workspace(own.root))
    seen.contenders = store.client.search_runs([store.experiment("outlinevec-comparison")])
    seen.hits, seen.tags = follow("W search").stdout, follow("W tag").stderr
    seen.champion = outlinevec.load("champion", workspace=own.root)
    try:
        seen.served, before = follow("/v1/embeddings").stdout, own.built()
        seen.compared = follow("W compare").stdout
        seen.judging = httpx.get(
            f"http://127.0.0.1:{server}/judge/next", follow_redirects=True, timeout=120
        )
        with own.params() as params:
            params["train"]["static"]["steps"] = 9
        follow("prefect deployment run")
        seen.remade = {name for name, time in own.built().items() if time != before[name]}
        seen.tasks = listed_by_prefect(own.root, "task_runs")
        seen.strangers = [
            httpx.get(f"http://127.0.0.1:{prefect}/api/admin/version"),
            *(
                httpx.post(f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search", headers=foreign)
                for port in (prefect, mlflow)
                for foreign in ({"Host": "site.test"}, {"Origin": "https://site.test"})
            ),
        ]
        seen.password = (own.root / "state/prefect/password").read_text()
        seen.versions = httpx.get(
            f"http://127.0.0.1:{mlflow}/api/2.0/mlflow/model-versions/search",
            params={"filter": "name='outlinevec-static'"},
        ).json()["model_versions"]
        follow("W down")
    finally:
        if (own.root / "state/services.json").exists():
            own.outlinevec("down")
    assert remaining == []
    return seen


def without_numbers(text):
    return re.sub(r"\d+", "0", " ".join(text.split()))


def test_each_command_prints_the_words_that_the_page_shows(followed):
    compared = [step for step in followed.steps if step.shown]
    assert len(compared) == 8
    for step in compared:
        printed = without_numbers(step.printed.replace(str(followed.home.resolve()), "/home/you"))
        for line in set(step.shown.splitlines()) - {"..."}:
            assert without_numbers(line) in printed


def test_the_reports_are_searched_tagged_and_served(followed):
    assert "reports: 41 new" in followed.run.stderr
    assert len(re.findall(r"^ +reports/\S+", followed.hits, re.M)) == 3
    version, width = followed.champion.version, followed.champion.dimension
    assert re.search(r"tagger-\w+ tagged \d+ of 29 sentences", followed.tags)
    assert "Quillmoth loader analysis" in (followed.home / "tags.html").read_text("utf-8")
    assert followed.served == f"model: {version}\ndimensions: {width}\n"


def test_the_questions_hits_are_shown_and_can_be_judged(followed):
    assert len(re.findall(r"^  base\+bm25 +reports/", followed.compared, re.M)) == 3
    assert "Answers it" in followed.judging.text


def test_the_services_refuse_strangers_and_the_password_is_in_no_log(followed):
    assert [answer.status_code for answer in followed.strangers] == [401, 403, 403, 403, 403]
    logs = [path.read_text() for path in followed.own.root.glob("state/logs/*")]
    printed = [step.printed for step in followed.steps]
    assert not any(followed.password.partition(":")[2] in text for text in (*logs, *printed))


def test_a_named_data_set_must_be_known(followed):
    assert "no data set 'atack'; use one of" in followed.own.refusal("data", "fetch", "atack")


def test_a_new_workspace_joins_static_with_the_frozen_base_and_can_train_on_labels(followed):
    run, own = followed.run, followed.own
    assert re.findall(r"\] (?:train|join)@(\S+)", run.stderr) == ["static", "hybrid"]
    assert "label 6" in run.stderr
    assert "Labels were used" in run.stdout
    assert "masked MRR" in run.stdout
    assert "unigram" not in run.stdout

    (own.root / "in.txt").write_text("stolen cookies\n")
    InProcess(own.root).outlinevec(
        "embed", "in.txt", "--model", "hybrid", "--query", "--out", "x.npy"
    )
    half = np.load(own.root / "x.npy")[:, :32]
    stock = SentenceTransformer(str(followed.home / "base")).encode(["find: stolen cookies"])
    np.testing.assert_allclose(unit(half), unit(stock), atol=1e-4)


def test_the_contenders_stand_side_by_side_in_mlflow(followed):
    runs = followed.contenders
    assert {run.data.tags["role"] for run in runs} == ROLES
    [names] = {frozenset(run.data.metrics) for run in runs}
    assert {"dev.score", "dev.masked.log_rank"} <= names
    assert len({run.inputs.dataset_inputs[0].dataset.digest for run in runs}) == 1


def test_the_deployment_reruns_only_what_a_training_parameter_feeds(followed):
    assert any(task["name"].startswith("train@static") for task in followed.tasks)
    assert len(followed.versions) == 2
    made = ("models/{}/model.json", "reports/evaluation/{}.json", "reports/metrics/{}.json")
    models = {name.format(key) for name in made for key in ("static", "hybrid")}
    assert followed.remade == {*models, "data/judgments/unjudged.json"}


def test_int8_is_exported_only_if_it_scores_as_well(followed, monkeypatch):
    root = followed.own.root
    model, folder = outlinevec.load(root / "models/hybrid"), root / "small"
    monkeypatch.setattr(exporting, "MOST_LOST", -1)
    with pytest.raises(outlinevec.OutlinevecError, match="export without --int8"):
        exporting.export_int8(Workspace(root), model, "0" * 64, folder)
    assert not folder.exists()
    monkeypatch.setattr(exporting, "MOST_LOST", 1)
    name = exporting.export_int8(Workspace(root), model, "0" * 64, folder)
    assert name == outlinevec.load(folder).version == f"{model.version}-int8"
