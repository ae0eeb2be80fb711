"""Documents and models that are taken out of a search index which stays in use."""

import os
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import outlinevec
from outlinevec.corpus.shards import read_corpus
from outlinevec.index.scope import Scope
from outlinevec.index.withdrawals import read_withdrawn, readmit, record
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.searching import current_index, refresh_index, withdraw
from outlinevec.sources import erasure
from outlinevec.sources.manifest import write_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.cli import app

SECRET = "blog/secret"
OTHERS = {
    "blog/loader": ["Loader", "It takes sessions.", "It abuses CVE-2021-44228."],
    "feed/wiper": ["Wiper", "It locks the drive."],
}
DOCUMENTS = {**OTHERS, SECRET: ["Vault", *["It steals cookies by CVE-2021-44228 zq7xk."] * 150]}
UNITS = ("sentence", "passage", "document")


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = Workspace(tmp_path.resolve())
    made.params.write_text("search: {model: models/mine}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS, markings={"blog/loader": "TLP:GREEN"})
    refresh_index(made)
    return made


def hits(workspace, unit="sentence", query="steals cookies zq7xk CVE-2021-44228"):
    return outlinevec.search(query, workspace=workspace.root, unit=unit, limit=200)


def found(workspace):
    return {hit.document for unit in UNITS for hit in hits(workspace, unit)}


def holders(workspace, word="zq7xk"):
    """The index's files that have it, and the rows of its word index that do."""
    holding = []
    for path in filter(lambda path: path.is_file(), workspace.index.rglob("*")):
        holding += [path.name] * (word.encode() in path.read_bytes())
    return holding + list(current_index(workspace).ranker.words.best(word, 1, Scope()))


def without_encoding(monkeypatch, action):
    with monkeypatch.context() as patch:
        patch.setattr(StaticEmbedder, "_encode", None)
        action()


def test_the_first_write_hides_a_document_from_an_open_index_and_an_export(workspace, tmp_path):
    assert SECRET in found(workspace)
    record(workspace, [SECRET])
    assert found(workspace) == set(OTHERS)
    # Its rows would fill the list of the best matches.
    assert outlinevec.search("abuses cookies zq7xk", workspace=workspace.root, limit=1)
    words = ["-C", tmp_path, "vectors", tmp_path / "v", "--model", workspace.models / "mine"]
    CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert set(pq.read_table(tmp_path / "v")["document"].to_pylist()) == set(OTHERS)

    assert holders(workspace)
    refresh_index(workspace)  # from the stale corpus
    assert (found(workspace), holders(workspace)) == (set(OTHERS), [])


def test_its_text_leaves_the_files_with_no_corpus_and_no_encoding(
    workspace, put_corpus, monkeypatch
):
    shutil.rmtree(workspace.corpus)
    without_encoding(monkeypatch, lambda: withdraw(workspace, [SECRET]))
    assert not holders(workspace)
    answers = [hits(workspace, unit) for unit in UNITS]

    put_corpus(workspace.corpus, OTHERS, markings={"blog/loader": "TLP:GREEN"})
    without_encoding(monkeypatch, lambda: refresh_index(workspace))
    shutil.rmtree(workspace.index)
    assert answers == [hits(workspace, unit) for unit in UNITS]


def test_it_stays_out_of_a_first_index_until_it_is_ingested_again(workspace):
    shutil.rmtree(workspace.index)
    withdraw(workspace, [SECRET])
    assert not workspace.index.exists()
    assert found(workspace) == set(OTHERS)

    entries = [document.entry for document in read_corpus(workspace.corpus)]
    edited = [replace(one, content_hash="another") for one in entries]
    for listed, expected in (([], OTHERS), (edited, OTHERS), (entries, DOCUMENTS)):
        write_manifest(workspace.manifest, listed)
        readmit(workspace)
        refresh_index(workspace)
        assert found(workspace) == set(expected)


def test_an_unfinished_forget_counts_from_its_own_first_write(workspace):
    erasure.record(workspace, erasure.Erasure([SECRET], [hits(workspace)[0].model]))
    assert {(hit.document, hit.model) for hit in hits(workspace)} == {("blog/loader", "words")}


def test_an_index_may_lose_every_document(workspace):
    withdraw(workspace, DOCUMENTS)
    assert found(workspace) == set()
    assert refresh_index(workspace).documents == 0


def test_a_damaged_index_is_deleted(workspace):
    next(workspace.index.glob("*/vectors.f16")).write_bytes(b"")
    withdraw(workspace, [SECRET])
    assert [path.name for path in workspace.index.iterdir() if path.is_dir()] == []
    assert found(workspace) == set(OTHERS)


def test_without_its_model_the_index_answers_by_words(workspace, small_model):
    version = hits(workspace)[0].model
    record(workspace, [], [version])
    assert {hit.model for hit in hits(workspace)} == {"words"}
    write_manifest(workspace.manifest, [])
    readmit(workspace)
    assert read_withdrawn(workspace).models == {version}

    withdraw(workspace, [SECRET])
    for _ in ("its folder is still there", "its folder is gone"):
        refresh_index(workspace)
        left = {path.name for path in workspace.index.rglob("*")}
        assert left.isdisjoint(["model", "vectors.f16", "codes.safetensors"])
        for unit in UNITS:
            assert {hit.document for hit in hits(workspace, unit, "drives")} == {"feed/wiper"}
        assert hits(workspace)[0].exact == ["cve-2021-44228"]
        shutil.rmtree(workspace.models, ignore_errors=True)

    small_model(1).save(workspace.models / "mine")
    refresh_index(workspace)
    [best, *_] = hits(workspace, query="encrypts disk")
    assert best.document == "feed/wiper" and best.model not in ("words", version)


@pytest.mark.parametrize("release", ["used", "used_6cce996"])
def test_an_earlier_releases_index_is_built_again_and_loses_a_document(
    release, request, monkeypatch
):
    used = request.getfixturevalue(release)
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
        with pytest.raises(outlinevec.OutlinevecError, match=r"earlier release's, .* is read-only"):
            hits(used)
    first, *_ = before = hits(used, query="the attacker")
    assert first.marking is None
    shutil.rmtree(used.corpus)
    withdraw(used, [first.document])
    assert first.document.encode() not in next(used.index.glob("*/documents.arrow")).read_bytes()
    after = {(hit.document, hit.index) for hit in hits(used, query="the attacker")}
    assert after > {(h.document, h.index) for h in before[:50] if h.document != first.document}
    assert first.document not in {hit.document for hit in hits(used, "passage", first.text)}


def test_withdrawing_from_an_earlier_releases_index_deletes_it(used):
    gone = next(read_corpus(used.corpus)).entry.identity
    withdraw(used, [gone])
    assert [path.name for path in used.index.iterdir() if path.suffix != ".lock"] == []
    assert found(used) and gone not in found(used)


def test_an_index_that_went_with_its_model_comes_back_by_words(workspace):
    version = hits(workspace)[0].model
    (workspace.index / "index.json").write_text('{"format": 3}')
    withdraw(workspace, [SECRET], [version])
    shutil.rmtree(workspace.models)
    assert {(hit.document, hit.model) for hit in hits(workspace)} == {("blog/loader", "words")}
