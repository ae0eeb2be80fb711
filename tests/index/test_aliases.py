"""A known name is searched under its other names too."""

import json

import pytest

import outlinevec
from outlinevec.index.scope import Scope
from outlinevec.index.withdrawals import record
from outlinevec.judging.systems import open_system
from outlinevec_flows.workspace.creation import create_workspace

GROUPS = [
    ["Paper Otter", "APT91", "TA991", "Linen Sandstorm", "Phosphorus", "Strontium"],
    ["Silence", "Quiet Zorblat"],
    ["Vexmoor Group", "APT92", "Hafnium", "Comment Crew"],
]
DOCUMENTS = {
    "blog/scholars": ["Scholars", "TA991 steals cookies from professors."],
    "blog/wipers": ["Wipers", "TA991 encrypts the disk."],
    "blog/element": ["Element", "The soil lacks phosphorus."],
    "blog/other": ["Other", "APT92 steals cookies too.", "Quiet Zorblat robs banks."],
    "blog/forum": ["Forum", "Our comment crew answers posts.", "Join the comment crew."],
    "blog/own": ["Own", "Cluster Wrenfield came back."],
    **{f"feed/{n}": [f"Page {n}", f"Paper Otter has used tool {n}."] for n in range(40)},
}


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = create_workspace(tmp_path / "w", "sample", [])
    with made.params.open("a") as params:
        params.write("search: {model: models/mine}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS)
    objects = [{"type": "intrusion-set", "name": names[0], "aliases": names} for names in GROUPS]
    objects.append({"type": "malware", "name": "Zorbloader", "x_mitre_aliases": ["TA991"]})
    (made.benchmarks / "attack").mkdir(parents=True, exist_ok=True)
    (made.benchmarks / "attack/enterprise-v99.json").write_text(json.dumps({"objects": objects}))
    return made


def search(workspace, query, **options):
    return outlinevec.search(query, workspace=workspace.root, **options)


def test_a_name_finds_the_reports_under_its_other_names_and_says_so(workspace):
    for query in ("APT91", "apt 91", "Linen Sandstorm", "linen sandstorm", "STRONTIUM"):
        for unit in ("passage", "sentence", "document"):
            hits = search(workspace, query, limit=5, unit=unit)
            assert {"blog/scholars", "blog/wipers"} <= {hit.document for hit in hits}, (query, unit)
            assert hits[0].expanded == ["Paper Otter", "TA991"] and not hits[0].weak
            assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert "blog/other" not in {hit.document for hit in search(workspace, "APT91", limit=99)}
    assert search(workspace, "Vexmoor")[0].exact == ["apt92"]
    assert search(workspace, "Hafnium")[0].expanded == ["APT92"]


def test_the_rest_of_the_query_and_the_filters_still_count(workspace):
    assert search(workspace, "APT91's theft of cookies")[0].document == "blog/scholars"
    assert search(workspace, "Linen Sandstorm encrypts disks")[0].document == "blog/wipers"
    assert {hit.source for hit in search(workspace, "APT91", sources=["feed"])} == {"feed"}
    assert open_system(workspace, "bm25").search("APT91", 5, Scope()) == []
    record(workspace, ["blog/scholars", "blog/wipers"])
    assert search(workspace, "APT91")[0].expanded == ["Paper Otter"]


def test_an_everyday_word_is_not_expanded(workspace):
    for words in (
        "Silence",
        "SILENCE",
        "PHOSPHORUS",
        "Strontium",
        "hafnium",
        "comment crew",
        "apt91.example",
    ):
        assert search(workspace, f"{words} cookies")[0].expanded == [], words


def test_the_users_list_counts_at_once_and_a_bad_one_stops_no_search(workspace, caplog):
    assert "blog/own" not in {hit.document for hit in search(workspace, "TA991", limit=3)}
    (names := workspace.configs / "names.csv").write_text("group,Wrenfield,APT91\n")
    assert "blog/own" in {hit.document for hit in search(workspace, "TA991", limit=3)}
    names.write_text("no such type,Wrenfield\n")
    assert search(workspace, "TA991")[0].expanded == ["Paper Otter"]
    assert "names.csv" in caplog.text
