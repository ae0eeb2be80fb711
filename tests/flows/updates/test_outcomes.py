import pytest

from outlinevec_flows.updates.outcomes import WEBHOOK, Outcome, notify


def test_what_a_feed_said_stays_text_in_the_artifact():
    page = Outcome("skipped", "nothing", faults=["bad\n# <script>[x](y)"]).markdown()
    assert page.splitlines()[-1] == "    fault: bad\\n# <script>[x](y)"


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
        "outlinevec_flows.updates.outcomes.log.warning", lambda s, *a: said.append(s % a)
    )
    return said
