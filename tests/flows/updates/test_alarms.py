import json
from datetime import UTC, datetime, timedelta

import pytest
from tests.sources.blog import answer, article, opml, rss
from typer.testing import CliRunner

from outlinevec.errors import OutlinevecError
from outlinevec_flows import cli
from outlinevec_flows.diagnosis import examine
from outlinevec_flows.services import alarms, timetable
from outlinevec_flows.services.outcomes import HEARTBEAT


@pytest.fixture
def clock(monkeypatch):
    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + cls.ahead

    for module in (alarms, timetable):
        monkeypatch.setattr(module, "datetime", Clock)
    return Clock


@pytest.fixture
def run(team, monkeypatch):
    monkeypatch.setattr(cli, "show_progress", lambda: None)  # it would outlive the runner's stderr
    return lambda *words: CliRunner().invoke(cli.app, ["-C", str(team.workspace.root), *words])


@pytest.fixture
def raised(team, run, blog):
    """The alarms, on which `status` and `doctor` must agree."""
    blog.pages = {"/feed": rss("/a"), "/a": article()}
    team.follow(f"{blog.url}/feed")

    def ask():
        found = json.loads((printed := run("status", "--json")).stdout)["alarms"]
        assert printed.exit_code == run("status").exit_code == int(bool(found))
        failed = [one.detail for one in examine(team.workspace.root) if one.status == "failed"]
        assert " | ".join(failed) == " | ".join(found)
        return found

    return ask


def fail(workspace):
    with pytest.raises(OutlinevecError), alarms.watched_retraining(workspace):
        raise OutlinevecError("the bucket is away")


def succeed(workspace):
    with alarms.watched_retraining(workspace):
        pass


def test_a_retraining_is_overdue_only_once_a_scheduler_has_it(team, raised, clock, run):
    succeed(workspace := team.workspace)
    clock.ahead = timedelta(days=100)
    assert raised() == []
    timetable.note_scheduled(workspace)
    due = alarms.read_retraining(workspace).next_run(clock.now(UTC)) - datetime.now(UTC)
    clock.ahead = due + timedelta(hours=11.9)
    assert raised() == []

    clock.ahead = due + timedelta(hours=12.1)
    timetable.note_scheduled(workspace)  # a restart of `up` is no retraining
    [alarm] = raised()
    assert "03:00 UTC" in alarm
    assert "start `outlinevec up`" in alarm
    fail(workspace)
    assert raised()[0].endswith("the last one failed: the bucket is away")
    succeed(workspace)
    assert raised() == []

    clock.ahead += timedelta(days=2)
    assert alarms.overdue(workspace)
    assert run("down").exit_code == 0
    assert raised() == []


@pytest.mark.parametrize("setting", ["schedule: null", "overdue_hours: null"])
def test_the_alarm_can_be_switched_off(team, clock, setting):
    timetable.note_scheduled(team.workspace)
    clock.ahead = timedelta(days=9)
    assert alarms.overdue(team.workspace)
    (team.workspace.configs / "retrain.yaml").write_text(setting)
    assert alarms.overdue(team.workspace) is None


@pytest.mark.parametrize("name", ["retrain.json", "schedule.json"])
@pytest.mark.parametrize("content", [b"", b'{"format": 1, "s', b"\xff\xfe", b"[]"])
def test_a_damaged_record_does_not_silence_the_alarm(team, clock, name, content):
    timetable.note_scheduled(workspace := team.workspace)
    (workspace.state / name).write_bytes(content)
    clock.ahead = timedelta(days=2)
    assert "was due" in alarms.overdue(workspace)
    succeed(workspace)
    assert alarms.overdue(workspace) is None


@pytest.mark.parametrize("ever_read", [True, False])
def test_a_source_is_dead_after_two_weeks(team, raised, blog, clock, ever_read):
    if ever_read:
        team.poll()
    feed, blog.pages["/feed"] = blog.pages["/feed"], answer(404)
    team.poll()
    clock.ahead = timedelta(days=13)
    team.poll()
    assert raised() == []
    clock.ahead = timedelta(days=15)
    [alarm] = raised()
    assert alarm.startswith(f"source s0 has been failing since {datetime.now(UTC):%F}")
    assert "404" in alarm
    blog.pages["/feed"] = feed
    team.poll()
    assert raised() == []


def test_one_dead_feed_of_a_list_is_named(team, raised, blog, clock, tmp_path):
    (tmp_path / "blogs.opml").write_text(opml(f"{blog.url}/feed", f"{blog.url}/gone"))
    clock.ahead = timedelta(days=-15)
    team.follow(tmp_path / "blogs.opml").poll()
    clock.ahead = timedelta()
    team.poll()
    [alarm] = raised()
    assert alarm.startswith(f"feed {blog.url}/gone of s0 has been failing")


def test_the_heartbeat_is_silent_unless_all_is_well(team, blog, other_blog, clock, monkeypatch):
    other_blog.pages = {"/hush": "OK"}
    monkeypatch.setenv(HEARTBEAT, f"{other_blog.url}/hush")
    team.follow(f"{blog.url}/gone").poll()
    succeed(team.workspace)
    assert other_blog.asked() == ["/hush"]
    fail(team.workspace)
    clock.ahead = timedelta(days=15)
    succeed(team.workspace)
    assert other_blog.asked() == []
