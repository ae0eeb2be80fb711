import json

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Judgment, Question
from outlinevec_flows.config.files import RetrainConfig, check_run, check_workspace
from outlinevec_flows.runtime.run_lock import Busy, only_run
from outlinevec_flows.stages.ingest import ingest
from outlinevec_flows.stages.validate import validate
from outlinevec_flows.updates import arrivals, intake


@pytest.fixture
def add(team, tmp_path):
    def add(name):
        (tmp_path / "in" / name).write_text(f"The post called {name}.")

    (tmp_path / "in").mkdir()
    add("a")
    team.follow(tmp_path / "in").poll()
    return add


def test_a_refused_challengers_documents_wait_until_one_is_promoted(team, add):
    def after(name, refused):
        add(name)
        team.poll()
        arrivals.mark_learned(team.workspace, refused=refused)
        found = arrivals.examine(team.workspace, team.params, RetrainConfig())
        return found.documents, found.untried

    assert after("a", False) == ([], 0)
    assert after("b", True) == (["s0/b"], 0)
    assert after("c", True) == (["s0/b", "s0/c"], 0)
    assert after("d", False) == ([], 0)


def test_a_judgment_is_new_until_a_run_has_taken_it(team, add):
    def waits():
        found = arrivals.examine(team.workspace, team.params, RetrainConfig())
        return found.waiting(found.outcome(), RetrainConfig()) is not None

    store.add(team.workspace, [question := Question.of("Which post?")])
    arrivals.mark_learned(team.workspace)
    assert waits()
    store.add(team.workspace, judgments=[Judgment(question.id, "s0/a", "", True)])
    arrivals.mark_learned(team.workspace)  # by a run that had begun before it
    assert not waits()
    store.publish(team.workspace)
    arrivals.mark_learned(team.workspace)
    assert waits()


def test_nothing_joins_the_corpus_between_screening_and_training(team, add, monkeypatch):
    add("late")
    with only_run(team.workspace), pytest.raises(Busy), intake.between_runs(team.workspace):
        team.poll()
    monkeypatch.setattr("outlinevec_flows.versioning.fingerprints.write_fingerprints", print)
    monkeypatch.setattr(type(team.params), "base_models", [])
    ingest(team.workspace, team.params, polled=True)
    assert list(team.entries()) == ["s0/a"]
    with intake.between_runs(team.workspace):
        assert team.poll().documents == 2


@pytest.mark.parametrize("name", ["stbs", "benchmarks"])
def test_a_tolerance_that_would_guard_nothing_is_refused(team, name):
    gate = team.workspace.configs / "gate.yaml"
    gate.write_text("tolerances: {stsb: 0, links: 0, recent posts: 0}")
    check_workspace(team.workspace)
    gate.write_text(f"tolerances: {{{name}: 0}}")
    with pytest.raises(OutlinevecError, match=rf"gate\.yaml: tolerances: .*{name}"):
        check_workspace(team.workspace)


@pytest.mark.parametrize("stopped", [check_run, lambda workspace: validate(workspace, None)])
def test_a_broken_suite_is_no_successful_validation(team, stopped):
    team.workspace.reports.mkdir(exist_ok=True)
    team.workspace.validation.write_text('{"success": true}')
    (team.workspace.configs / "expectations/sentences.yaml").write_text("- [")
    with pytest.raises(OutlinevecError, match=r"sentences\.yaml"):
        stopped(team.workspace)
    told = json.loads(team.workspace.validation.read_text())
    assert told["success"] is False and "sentences.yaml" in told["error"]
