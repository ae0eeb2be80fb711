import logging
import shutil
import socket
from pathlib import Path

import pytest
from distributed import Client

import outlinevec_flows
from outlinevec import OutlinevecError
from outlinevec.corpus import shards
from outlinevec.models import vector_cache
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.sources.manifest import read_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.services import cluster, cluster_encoding
from outlinevec_flows.services.indexing import refresh_index
from outlinevec_flows.stages.annotate import annotate
from outlinevec_flows.updates.annotation import read_entries
from outlinevec_flows.updates.intake import take_in
from outlinevec_flows.workspace.creation import create_workspace

pytestmark = pytest.mark.slow


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def two_workers(dask_cluster):
    with dask_cluster(2) as running:
        yield running


@pytest.fixture
def workspace(tmp_path):
    posts = tmp_path / "posts"
    shutil.copytree(Path(outlinevec_flows.__file__).with_name("sample") / "posts", posts)
    (posts / "blank.html").write_text("<html><body><script>go()</script></body></html>")
    (posts / "wide café.md").write_text("# Café\r\n\r\nIt erases the boot record.\r\n", "utf-16")
    made = create_workspace(tmp_path / "w", "own", [str(posts)])
    take_in(made, read_params(made), remote=False)
    return made


@pytest.fixture
def notes(tmp_path):
    paths = [tmp_path / f"{n}.md" for n in range(12)]
    for n, path in enumerate(paths):
        path.write_text(f"# Note {n}\n\nIt steals cookies.\n")
    return [(path, path.name) for path in paths]


def test_the_corpus_from_two_workers_is_the_local_one_to_the_byte(
    workspace, two_workers, monkeypatch
):
    annotate(workspace, read_params(workspace))
    local = files(workspace.corpus), files(workspace.state / "parsed")
    shutil.rmtree(workspace.corpus)
    shutil.rmtree(workspace.state / "parsed")

    monkeypatch.setenv(cluster.DASK, two_workers.address)
    annotate(workspace, read_params(workspace))
    assert (files(workspace.corpus), files(workspace.state / "parsed")) == local
    with Client(two_workers.address, set_as_default=False) as client:
        batches = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sorted(batches.values()) == [1, 1]


def test_the_bases_pass_resumes_and_gives_the_same_vectors_on_two_workers(
    tiny_base, put_corpus, two_workers, silent_port, tmp_path, monkeypatch
):
    monkeypatch.setattr(shards, "SENTENCES_PER_SHARD", 20)
    monkeypatch.setattr(vector_cache, "_CHARACTERS_PER_COMMIT", 300)
    posts = {
        f"blog/{n}": [f"Post {n}", "All have this.", *(f"It took {n} of {m}." for m in range(9))]
        for n in range(16)
    }
    posts["blog/long"] = ["Long", " ".join(map(str, range(400)))]
    stored, real = [], vector_cache._Table._write

    def indexed(name):
        made = Workspace(tmp_path / name)
        put_corpus(made.corpus, posts)
        made.params.write_text(f"search: {{model: {tiny_base.folder}}}")
        stored.clear()

        def write(table, texts, vectors):
            stored.append(texts)
            rows = real(table, texts, vectors)
            if len(stored) == 3:
                raise KeyboardInterrupt
            return rows

        monkeypatch.setattr(vector_cache._Table, "_write", write)
        with pytest.raises(KeyboardInterrupt):
            refresh_index(made)
        refresh_index(made)
        texts = [text for batch in stored for text in batch]
        assert len(stored) > 6 and len(texts) == len(set(texts))
        return made, [file.read_bytes() for file in sorted(made.index.glob("*/vectors.f16"))]

    _, local = indexed("local")
    monkeypatch.setenv(cluster.DASK, two_workers.address)
    monkeypatch.setattr(TransformerEmbedder, "through_frozen", None)
    made, remote = indexed("remote")
    assert len(local) == 1 and remote == local

    monkeypatch.setenv(cluster.DASK, f"tcp://127.0.0.1:{silent_port}")  # and is not asked
    shutil.rmtree(made.index)
    refresh_index(made)
    monkeypatch.setenv(cluster.DASK, two_workers.address)
    monkeypatch.setattr(cluster_encoding, "encoder_fingerprint", lambda: "an older release")
    put_corpus(made.corpus, {"blog/new": ["New"]})
    with pytest.raises(OutlinevecError, match="another release"):
        refresh_index(made)


def test_entries_read_for_screening_are_not_read_again(workspace, monkeypatch, silent_port, caplog):
    params, entries = read_params(workspace), read_manifest(workspace.manifest)
    prose = read_entries(workspace, params, entries)
    assert prose["posts/wide café.md"] == ["It erases the boot record."]
    assert {entry.identity for entry in entries} - set(prose) == {"posts/blank.html"}

    monkeypatch.setenv(cluster.DASK, f"tcp://127.0.0.1:{silent_port}")  # and is not asked
    with caplog.at_level(logging.INFO, "outlinevec"):
        annotate(workspace, params)
    assert f"documents: 0 to read, {len(entries)} already read" in caplog.text


@pytest.mark.parametrize("scheme", ["tcp", "tls", "http"])
def test_a_scheduler_that_cannot_be_reached_is_named(notes, monkeypatch, silent_port, scheme):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 1)
    monkeypatch.setenv(cluster.DASK, f"{scheme}://127.0.0.1:{silent_port}")
    with pytest.raises(OutlinevecError, match=f"{silent_port} cannot be reached"):
        list(cluster.annotate_on_cluster(notes, [-1]))


def test_a_scheduler_that_says_nothing_is_given_up(notes, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setenv(cluster.DASK, f"tcp://127.0.0.1:{mute.getsockname()[1]}")
        with pytest.raises(OutlinevecError, match=r"cannot be reached \(timed out"):
            list(cluster.annotate_on_cluster(notes, [-1]))


@pytest.mark.parametrize(
    ("error", "said"), [(TimeoutError, "timed out after 10 s"), (OSError, "OSError")]
)
def test_a_failure_without_a_message_is_given_one(monkeypatch, error, said):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(cluster, "_Client", fail)
    monkeypatch.setenv(cluster.DASK, "tcp://127.0.0.1:1")
    with pytest.raises(OutlinevecError, match=rf"reached \({said}\)"), cluster.connected():
        pass


def test_a_worker_with_other_code_is_refused(notes, two_workers, monkeypatch):
    monkeypatch.setenv(cluster.DASK, two_workers.address)
    monkeypatch.setattr(cluster, "reader_fingerprint", lambda: "an older release")
    with pytest.raises(OutlinevecError, match="another release"):
        list(cluster.annotate_on_cluster(notes, [-1]))


def test_workers_need_no_files_and_the_loss_of_each_part_is_met(notes, two_workers, monkeypatch):
    """This ends the module's cluster."""
    monkeypatch.setenv(cluster.DASK, two_workers.address)
    monkeypatch.setattr(cluster, "_SECONDS_FOR_A_WORKER", 1)
    batches = cluster._batches

    def after_sending(action):
        def sending(*arguments):
            yield from batches(*arguments)
            action()

        monkeypatch.setattr(cluster, "_batches", sending)

    def lose_files_and_a_worker():
        for path, _ in notes[2:]:
            path.unlink()
        two_workers.workers[0].kill()

    after_sending(lose_files_and_a_worker)
    titles = [result.title for result in cluster.annotate_on_cluster(notes, [-1])]
    assert titles == [f"Note {n}" for n in range(12)]

    after_sending(two_workers.workers[1].kill)
    with pytest.raises(OutlinevecError, match="has no workers"):
        list(cluster.annotate_on_cluster(notes[:2], [-1]))

    with pytest.raises(OutlinevecError, match="has gone away"), cluster.connected() as client:
        waiting = client.submit(abs, -1)
        two_workers.scheduler.kill()
        waiting.result()
