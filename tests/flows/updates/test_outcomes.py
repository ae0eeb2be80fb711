import json
from dataclasses import asdict

import httpx
import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.services.outcomes import WEBHOOK, Outcome, notify

SECRET = "Tr0ub4dorzq"


@pytest.fixture
def posted(monkeypatch):
    """Announces an outcome, and returns the webhook's body."""
    bodies = []

    def request(method, url, json, timeout):
        bodies.append(json)
        return httpx.Response(204)

    monkeypatch.setenv(WEBHOOK, "http://127.0.0.1:9/hook")
    monkeypatch.setattr(httpx, "request", request)
    return lambda outcome: notify(outcome, None) or bodies.pop()


def test_terms_and_faults_leave_the_machine_as_counts(posted):
    faults = [f"source blog: /{SECRET}: 404", f"source blog: {SECRET}", f"{SECRET}: cut short"]
    outcome = Outcome("skipped", "3 new documents with 1 new term", 3, [SECRET], faults=faults)
    body = posted(outcome)
    assert SECRET not in json.dumps(body) + outcome.markdown()
    assert (body["new_terms"], body["faults"]) == (1, ["source blog (2)", "other (1)"])
    assert body.keys() == {"text", "run", *asdict(outcome)}
    assert f"fault: {faults[0]}" in outcome.lines()


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (OutlinevecError(f"{SECRET} fails; see params.yaml"), "OutlinevecError about params.yaml;"),
        (PermissionError(13, SECRET, f"{SECRET}.md"), "PermissionError (Permission denied);"),
        (KeyError(SECRET), "KeyError;"),
    ],
)
def test_what_an_error_says_stays_in_the_workspace(posted, tmp_path, error, told):
    (tmp_path / "params.yaml").touch()
    body = posted(Outcome.of_failure(Workspace(tmp_path), error))
    assert SECRET not in json.dumps(body)
    assert body["reason"] == f"{told} the cause is in the workspace's state/logs/failure.log"
    assert SECRET in (tmp_path / "state/logs/failure.log").read_text()


@pytest.mark.parametrize("url", ["http://127.0.0.1:port/hush", "hush"])
def test_a_broken_webhook_is_a_warning_without_its_address(url, monkeypatch, warned):
    monkeypatch.setenv(WEBHOOK, url)
    notify(Outcome("kept", "no gain"), None)
    [warning] = warned
    assert WEBHOOK in warning
    assert "hush" not in warning


@pytest.fixture
def warned(monkeypatch):
    said = []
    monkeypatch.setattr(
        "outlinevec_flows.services.outcomes.log.warning", lambda s, *a: said.append(s % a)
    )
    return said
