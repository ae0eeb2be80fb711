"""MISP feeds, on a disk and at an address, and STIX documents that were stored by other names."""

import json

import pytest
from tests.reading.test_stix import detected, item, listed
from tests.sources.blog import PROSE, answer

from outlinevec.reading.stix import bundles
from outlinevec.sources import forgetting
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.found import Found
from outlinevec_flows.workspace.stored_dumps import fetch_dumps_again

pytestmark = pytest.mark.usefixtures("waits")
UUIDS = [f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 2)]


def feed(*colours):
    manifest, files = {}, {}
    for uuid, colour in zip(UUIDS, colours, strict=True):
        about = {"info": f"A {colour} lure", "date": "2024-02-03", "timestamp": 1}
        manifest[uuid] = about | {"Orgc": {"name": "A"}, "Tag": [{"name": f"tlp:{colour}"}]}
        attributes = [{"type": "text", "value": f"{PROSE} It is {colour}."}]
        event = manifest[uuid] | {"uuid": uuid, "Attribute": attributes}
        files[f"{uuid}.json"] = json.dumps({"Event": event})
    hashes = "".join(f"{'0f' * 16},{uuid}\n" for uuid in UUIDS)
    return files | {"manifest.json": json.dumps(manifest), "hashes.csv": hashes}


def names(team):
    return {identity.rpartition("/")[2] for identity in team.entries()}


def test_a_misp_feeds_folder_gives_its_events_and_nothing_else(team, tmp_path):
    (folder := tmp_path / "feed").mkdir()
    for name, text in feed("green", "clear").items():
        (folder / name).write_text(text)
    team.follow(folder).poll()
    assert (names(team), team.reasons()) == ({f"{uuid}.json" for uuid in UUIDS}, {})


@pytest.mark.parametrize(
    ("path", "index"),
    [
        ("/misp/manifest.json", None),
        ("/misp", None),
        ("/misp/", answer(403)),
        ("/misp/", "".join(f'<a href="{name}">{name}</a>' for name in feed("red", "red"))),
    ],
)
def test_a_misp_feed_is_followed_and_its_markings_hold(blog, team, path, index):
    def serve(*colours):
        blog.pages = {f"/misp/{name}": text for name, text in feed(*colours).items()}
        blog.pages |= {path: index} if index else {}

    first, second = (f"{uuid}.json" for uuid in UUIDS)
    serve("green", "red")
    assert not team.follow(blog.url + path).poll().faults
    assert [(e.identity, e.date) for e in team.entries().values()] == [
        (f"{blog.url}/misp/{first}", "2024-02-03")
    ]
    assert team.reasons() == {second: "TLP:RED"}
    blog.asked()
    assert not team.poll().faults and blog.asked() == [
        *dict.fromkeys([path, "/misp/manifest.json"])
    ]
    serve("red", "amber")
    team.poll()
    assert (names(team), team.reasons()) == ({second}, {first: "TLP:RED"})
    stored = (file.read_bytes() for file in team.workspace.root.rglob("*") if file.is_file())
    assert not any(b"It is red" in content or b"A red lure" in content for content in stored)


def one_document_each(objects, path):
    """As the release did, which also named a report after the technique that it cites."""
    for one in (one for one in objects if "name" in one):
        name = one["external_references"][0]["external_id"]
        yield Found(f"{path}/{name}", json.dumps({"objects": [one]}).encode())


def forget(team, *identities):
    with open_catalog(team.workspace.catalog) as session:
        marks = forgetting.choose(session, team.workspace, identities).marks
        forgetting.keep_out(session, team.workspace, marks)


@pytest.mark.parametrize("on_the_web", [False, True])
@pytest.mark.parametrize("forgets_all", [False, True])
def test_stored_stix_documents_move_and_forgotten_ones_stay_out(
    blog, team, tmp_path, monkeypatch, on_the_web, forgets_all
):
    reports = [item(f"report--{n}", name=f"Week {n}", **listed(f"T800{n}")) for n in (1, 2)]
    objects = [*(one for n in range(1, 5) for one in detected(n)), *reports]
    objects.append(item("url--1", value="loose.example"))

    def publish(**style):
        blog.pages["/b.json"] = text = json.dumps({"objects": objects}, **style)
        (tmp_path / "b.json").write_text(text)

    publish()
    with monkeypatch.context() as earlier:
        earlier.setattr(bundles, "split", one_document_each)
        team.follow(f"{blog.url}/b.json" if on_the_web else tmp_path / "b.json").poll()
    before = {identity.rpartition("/")[2]: entry for identity, entry in team.entries().items()}
    forget(
        team, *(before[name].identity for name in (before if forgets_all else ["AN9001", "T8001"]))
    )
    if on_the_web:
        fetch_dumps_again(team.workspace)
    else:
        publish(indent=1)
    for _ in range(2):
        assert not team.poll().faults
        expected = {"T9001", "T9002", "T9003", "T9004", "report--2", "observables"}
        assert names(team) == (set() if forgets_all else expected)
    kept = b"".join(map(team.content, team.entries()))
    assert b"spooler number 1" not in kept and (b"spooler number 2" in kept) != forgets_all
    if not (on_the_web or forgets_all):
        assert team.entries()["s0/b.json/report--2"].split_key == before["T8002"].split_key
