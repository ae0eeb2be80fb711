"""Search under other models and baselines, and what it learns from judgments."""

import numpy as np
import pytest

import outlinevec
from outlinevec.evaluation.judgments.records import Judged, Judgment, Question
from outlinevec.evaluation.judgments.versions import write_version
from outlinevec.index.learning import LEARNED
from outlinevec.index.scope import Scope
from outlinevec.index.withdrawals import record
from outlinevec.judging.systems import open_system
from outlinevec.searching import current_index, refresh_index, withdraw
from outlinevec.workspace import Workspace
from outlinevec_flows.services.indexing import index_with_base
from outlinevec_flows.workspace.creation import create_workspace

DOCUMENTS = {
    "blog/loader": ["Loader", "The loader takes sessions from the browser."],
    "blog/quokka": ["Quokka", "A quokka was seen near the old harbour."],
    "blog/thief": ["Thief", "It takes the disk and the sessions as well."],
    "blog/wiper": ["Wiper", "It locks the drive before it leaves."],
}


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = Workspace(tmp_path.resolve())
    made.params.write_text("search: {model: models/mine}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS)
    refresh_index(made)
    return made


def found(system, query):
    return [hit.document.removeprefix("blog/") for hit in system.search(query, 9, Scope())]


def judge(workspace, document, *, relevant=True, split="train"):
    questions = [Question(f"q{n}", f"steals cookies {'x' * n}x", split) for n in range(12)]
    judgments = [Judgment(one.id, document, "", relevant) for one in questions]
    write_version(workspace, Judged(tuple(questions), tuple(judgments)))
    refresh_index(workspace)


def test_another_model_searches_the_same_passages_and_writes_no_index(workspace, small_model):
    small_model(1).save(other := workspace.models / "other")
    before, system = sorted(workspace.index.rglob("*")), open_system(workspace, str(other))
    [hit] = system.search("encrypts drive", 1, Scope())
    assert (hit.document, hit.model) == ("blog/wiper", outlinevec.load(other).version)
    assert sorted(workspace.index.rglob("*")) == before
    record(workspace, ["blog/wiper"])
    for name in (str(other), "bm25"):
        assert "wiper" not in found(open_system(workspace, name), "locks drive")


def test_search_works_before_there_is_a_model_and_the_baselines_are_plain(
    put_corpus, tiny_base, tmp_path
):
    made = create_workspace(tmp_path / "w", "sample", [])
    default = "sentence-transformers/all-MiniLM-L6-v2"
    made.params.write_text(made.params.read_text().replace(default, str(tiny_base.folder)))
    put_corpus(made.corpus, DOCUMENTS)
    index_with_base(made)
    [hit] = outlinevec.search("quokka", workspace=made.root, limit=1, unit="sentence")
    assert hit.document == "blog/quokka" and hit.model.startswith("base-")

    query, base, rows = "takes disk", outlinevec.load(tiny_base.folder), current_index(made).rows
    passages = base.encode(map(rows.as_read, range(rows.count)))
    cosines = passages @ base.encode_query([query])[0] / np.linalg.norm(passages, axis=1)
    by_base = [sorted(DOCUMENTS)[row].removeprefix("blog/") for row in np.argsort(-cosines)]
    assert found(open_system(made, "base"), query) == by_base
    by_words = found(open_system(made, "bm25"), query)
    assert by_words == ["thief", "loader"]

    def fused(name):
        return -sum(1 / (61 + one.index(name)) for one in (by_base, by_words) if name in one)

    assert found(open_system(made, "base+bm25"), query) == sorted(by_base, key=fused)


@pytest.mark.parametrize(("document", "relevant"), [("blog/thief", True), ("blog/loader", False)])
def test_judgments_of_the_training_split_change_the_order(workspace, document, relevant):
    judge(workspace, document, relevant=relevant, split="held_out")
    assert found(current_index(workspace), "steals cookies")[:2] == ["loader", "thief"]
    judge(workspace, document, relevant=relevant)
    assert found(current_index(workspace), "steals cookies")[0] == "thief"
    assert found(current_index(workspace), "locks drive")[0] == "wiper"

    write_version(workspace, Judged())
    refresh_index(workspace)
    assert found(current_index(workspace), "steals cookies")[0] == "loader"


def test_a_forgotten_document_s_judgments_leave_no_trace(workspace):
    judge(workspace, "blog/thief")
    assert list(workspace.index.rglob(LEARNED))
    withdraw(workspace, ["blog/thief"])
    assert not list(workspace.index.rglob(LEARNED))
    refresh_index(workspace)  # with the judgments still on disk
    assert not list(workspace.index.rglob(LEARNED))
