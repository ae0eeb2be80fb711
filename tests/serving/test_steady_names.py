import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import typer
from tests.serving.test_careless_clients import until
from typer.testing import CliRunner

import outlinevec
from outlinevec import loading
from outlinevec.corpus.prepared import FORMAT, HEADER
from outlinevec.corpus.sections import Section, write_sections
from outlinevec.errors import UnknownModel
from outlinevec.models.static.table import WordTable, key_of
from outlinevec.models.static.words import WordEmbedder
from outlinevec.registry import backups, listing
from outlinevec.registry.listing import find_listed
from outlinevec.registry.registration import Candidate, register, register_base
from outlinevec.registry.retention import expired
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    OVERALL,
    all_versions,
    numbered,
    set_champion,
    version_under,
)
from outlinevec.serving import aliases, app, demand
from outlinevec.serving.served import Asked, Registry
from outlinevec.sources import erasure
from outlinevec.stems import language_named
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.serve import _offer
from outlinevec_flows.cli.switching import switch

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def registered(pairs, tiny_base, tmp_path_factory):
    """The base, and static/1 as champion. static/2 is nearly the same, and static/3 is not."""
    workspace = Workspace(tmp_path_factory.mktemp("registered"))
    workspace.params.write_text("{}")
    texts = [text for text in pairs.texts if len(text.split()) > 10]
    asked = [Section("dev", text, " ".join(text.split()[:8]), text) for text in texts]
    write_json(workspace.prepared / HEADER, {"format": FORMAT})
    write_sections(workspace.prepared, asked, [], {})
    store, language = open_store(workspace), language_named("english")
    keys = np.array(sorted(map(key_of, set(language.stems(" ".join(texts))))), np.uint64)
    rows, noise = np.random.default_rng(1).normal(size=(2, len(keys), 64))
    for share in (0, 0.01, 5):
        folder = workspace.models / str(share)
        table = (rows + share * noise).astype(np.float16)
        WordEmbedder(WordTable(language, keys, np.ones(len(keys), "f"), table), "base").save(folder)
        register(store, Candidate("static", folder, {}, [], {}, {}), lambda run: None)
    register_base(store, tiny_base, {}, {}, lambda run: None)
    promote(workspace, 1)
    return workspace


@pytest.fixture
def workspace(registered, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    return Workspace(shutil.copytree(registered.root, tmp_path / "w"))


@pytest.fixture(autouse=True)
def read(request, monkeypatch):
    if getattr(request, "param", None) == "by MLflow":  # as a team's store is
        monkeypatch.setattr(listing, "local_versions", lambda *asked: None)


def promote(workspace, number):
    set_champion(
        store := open_store(workspace), one := numbered(store, "outlinevec-static", number)
    )
    set_champion(store, version_under(store, OVERALL, one))
    aliases.advance(workspace)


def static(workspace, number):
    return numbered(open_store(workspace), "outlinevec-static", number).exact_name


def embedded_by(server, name="champion"):
    server.refresh()
    return server.get(Asked(name, steady=True)).version


def run_switch(workspace, *words):
    (command := typer.Typer()).command()(switch)
    return CliRunner().invoke(command, words, obj=workspace.root, catch_exceptions=False).output


def to_be_pruned(workspace):
    leaving = expired(open_store(workspace), 0, 1, demand.in_demand(workspace))
    return {version.exact_name for version in leaving}


def take_out_of_service(workspace, name, how):
    if how == "recorded":
        return erasure.record(workspace, erasure.Erasure(models=[name]))
    for version in all_versions(store := open_store(workspace)):
        place = version.name, str(version.number)
        if version.exact_name == name and how == "tagged":
            store.client.set_model_version_tag(*place, LEARNED_FORGOTTEN, "2026-01-01")
        elif version.exact_name == name:
            store.client.delete_model_version(*place)
    return None


@pytest.mark.parametrize(
    ("name", "read"), [("champion", "directly"), ("static", "by MLflow")], indirect=["read"]
)
def test_a_name_stays_until_the_operator_moves_it(workspace, name):
    running, old, new = Registry(workspace), static(workspace, 1), static(workspace, 3)
    assert embedded_by(running, name) == old
    promote(workspace, 3)
    assert embedded_by(running, name) == embedded_by(Registry(workspace), name) == old
    assert running.names()[name] == old
    assert running.get(Asked(name)).version == new  # as for tags
    assert outlinevec.load(name, workspace=workspace.root).version == new
    assert _offer(workspace.root, name, [], False).models.champion() == old
    [sentence] = aliases.waiting(workspace)
    assert sentence.startswith(f"{new} waits") and f"`{name}` stays with {old}" in sentence
    assert old not in to_be_pruned(workspace)

    assert f"It was {old}" in run_switch(workspace, name)
    assert (embedded_by(running, name), aliases.waiting(workspace)) == (new, [])
    assert old not in to_be_pruned(workspace)
    run_switch(workspace, name, "--to", "static/1")
    assert embedded_by(running, name) == old
    run_switch(workspace, name, "--release")
    assert (aliases.waiting(workspace), embedded_by(running, name)) == ([], new)


def test_a_name_that_no_client_has_used_does_not_wait(workspace, serving, monkeypatch):
    monkeypatch.setattr(app, "POLL_SECONDS", 0.05)
    first, third = static(workspace, 1), static(workspace, 3)
    with serving(app.Offer(server := Registry(workspace), workspace)) as client:
        assert client.get("/health").json()["model"] == first
        client.get("/v1/models").raise_for_status()
        promote(workspace, 3)
        until(lambda: client.get("/health").json()["model"] == third)
        assert aliases.waiting(workspace) == []
        before = client.post("/v1/embeddings", json={"input": "It hides."}).json()
        promote(workspace, 1)
        server.refresh()
        assert client.post("/v1/embeddings", json={"input": "It hides."}).json() == before


def test_a_version_that_works_with_the_old_vectors_takes_over(workspace):
    embedded_by(server := Registry(workspace))
    promote(workspace, 2)
    assert (embedded_by(server), aliases.waiting(workspace)) == (static(workspace, 2), [])
    promote(workspace, 1)
    assert (embedded_by(server), to_be_pruned(workspace)) == (static(workspace, 1), set())
    run_switch(workspace, "champion")
    assert to_be_pruned(workspace) == {static(workspace, 2)}


@pytest.mark.parametrize("alias", [aliases.FIRST, "served-7"])
def test_a_successor_must_work_with_every_earlier_versions_vectors_too(workspace, alias):
    aliases.hold(workspace, "champion")
    client = (store := open_store(workspace)).client
    earlier = version_under(store, OVERALL, numbered(store, "outlinevec-static", 3))
    client.set_registered_model_alias(OVERALL, alias, str(earlier.number))
    promote(workspace, 2)
    assert embedded_by(Registry(workspace)) == static(workspace, 1)


def test_an_upgrade_keeps_the_vectors_that_clients_already_have(workspace):
    old = static(workspace, 1)
    assert old in aliases.hold_champions(workspace)[0]
    promote(workspace, 3)
    aliases.hold_champions(workspace)
    assert [embedded_by(Registry(workspace), name) for name in ("champion", "static")] == [old] * 2


def test_a_server_that_cannot_write_to_the_workspace(workspace, monkeypatch):
    @contextmanager
    def read_only():
        before = backups.own(workspace).read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr(backups, "is_read_only", lambda workspace: True)
            yield Registry(workspace)
        assert backups.own(workspace).read_bytes() == before

    old, second = static(workspace, 1), static(workspace, 2)
    with read_only() as server:
        assert (embedded_by(server), embedded_by(server, second)) == (old, second)
    promote(workspace, 3)
    with read_only() as server:
        assert embedded_by(server) == old
    assert to_be_pruned(workspace) == set()


def test_a_version_that_clients_ask_for_is_not_pruned(workspace, monkeypatch):
    second, day, server = static(workspace, 2), demand.day, Registry(workspace)
    assert to_be_pruned(workspace) == {second}
    embedded_by(server, second)
    assert to_be_pruned(workspace) == set()
    monkeypatch.setattr(demand, "day", lambda ago=0: day(ago - demand.KEPT_DAYS - 1))
    server.refresh()
    assert to_be_pruned(workspace) == {second}
    assert server.loaded(Asked(second))
    server.refresh()
    assert to_be_pruned(workspace) == set()


@pytest.mark.parametrize(
    ("how", "read"),
    [
        ("recorded", "directly"),
        ("tagged", "directly"),
        ("deleted", "directly"),
        ("tagged", "by MLflow"),
    ],
    indirect=["read"],
)
def test_a_version_out_of_service_is_dropped_and_the_base_serves(workspace, how):
    version = numbered(open_store(workspace), "outlinevec-static", 1)
    names = ["static", version.exact_name, "static/1", "outlinevec/1"]
    server, alone = Registry(workspace), _offer(workspace.root, version.uri, [], False).models
    assert {embedded_by(server, name) for name in [*names, "champion"]} == {version.exact_name}
    assert embedded_by(alone) == version.exact_name

    take_out_of_service(workspace, version.exact_name, how)
    base = find_listed(workspace, "base").exact_name
    assert embedded_by(server) == outlinevec.load(workspace=workspace.root).version == base
    assert version.exact_name not in server.names().values()
    for one, name in ((alone, "champion"), *((server, name) for name in names)):
        with pytest.raises(UnknownModel):
            embedded_by(one, name)
    uris = [] if how == "deleted" else [version.source, "models:/outlinevec@champion"]
    folders = [workspace.models / "0"] if how == "recorded" else []
    for name in (*names, version.uri, *uris, *folders):
        with pytest.raises(outlinevec.OutlinevecError, match=r"out of service|no |be fetched"):
            outlinevec.load(name, workspace=workspace.root)


def test_a_numbered_version_is_never_looked_for_on_the_hub(workspace, monkeypatch):
    monkeypatch.setattr(loading, "find_base", lambda *asked, **options: pytest.fail(str(asked)))
    meanings = {"static/2": 2, "outlinevec-static/3": 3, "outlinevec/1": 1, "champion/1": 1}
    for name, number in {**meanings, "outlinevec-static": 1, "static@champion": 1}.items():
        assert outlinevec.load(name, workspace=workspace.root).version == static(workspace, number)
    for name in ("static/9", "static/0", "statc/2", "static/latest", "hybrid/1"):
        with pytest.raises(UnknownModel, match="there is no"):
            outlinevec.load(name, workspace=workspace.root)
