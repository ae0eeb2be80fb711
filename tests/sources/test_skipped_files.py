"""What a source holds beside its documents is not copied."""

import gzip
import io
import json
import logging
import zipfile

import pytest
from tests.sources.test_ingest import write_tar, write_zip

from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources import files
from outlinevec.sources.found import Found

PROSE = b"The loader writes a library to disk, and starts it through a scheduled task.\n"
KEY = b"-----BEGIN OPENSSH PRIVATE KEY-----\nhush\n-----END OPENSSH PRIVATE KEY-----\n"


def zipped(name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, "hush")
    return packed.getvalue()


OTHERS = {
    "prod.env": b"# These are the settings of the machines that serve our customers.\nA=hush\n",
    "prod.env.bak": b"A=hush",
    "env.txt": b"export DB_PASSWORD=hush\r\nDB_USER=me\r\n",
    "id_ed25519": KEY,
    "key.txt": KEY,
    "server.pem": KEY,
    "credentials": b"[default]\naws_access_key_id = hush\n",
    "wide": "PASSWORD=hush\n".encode("utf-16"),
    "token": b"hush_0123456789abcdef\n",
    "shadow": b"root:$6$hush:19000:0:99999:7:::\n",
    "kubeconfig": b"apiVersion: v1\nusers:\n- name: me\n  user:\n    token: hush\n",
    "deploy": b"#!/bin/sh\necho hush to all of the machines in the hall\n",
    "main.go": b'package main\n\nfunc main() {\n\tlogin("hush", os.Args[1])\n}\n',
    "secrets.yaml": b"password: hush\n",
    "account.json": b'{\n "type": "service_account",\n "private_key": "hush"\n}',
    "settings.xml": b"<?xml version='1.0'?><settings><password>hush</password></settings>",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0hush",
    "sample": b"\x7fELF\2\1\1" + bytes(range(256)) + b"hush",
    "app.jar": zipped("Main.class"),
    "dump.sql.gz": gzip.compress(b"hush"),
}
DOCUMENTS = {
    "README": PROSE,
    "Report v1.2": PROSE,
    "advisory.asc": b"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + PROSE * 3,
    "通报.notice": "该加载程序将一个库写入磁盘，并通过计划任务启动它，然后删除自身。".encode(),
    "env.md": b"# Variables\n\nA=1\n",
    "keys.md": b"# A stolen key\n\n" + PROSE + KEY.replace(b"hush", b"abcd"),
    "hashes.txt": b"d41d8cd98f00b204e9800998ecf8427e\n",
    "view.php?id=3": b"<!doctype html><title>A</title><p>1",
    "1700000000.M1.host": b"From: a@b.example\nTo: c@d.example\nSubject: A\n\n1",
    "scan": b"%PDF-1.4\n\0\1\2",
    "letter": zipped("word/document.xml").replace(b"hush", b"abcd"),
    "rule.yml": b"title: A\nlogsource:\n  product: windows\n",
    "event.json": json.dumps({"Event": {"info": "A", "Attribute": []}}).encode(),
    "notes.gz": gzip.compress(PROSE),
}


def stored(team):
    return b"".join(file.read_bytes() for file in team.workspace.raw.glob("*/*"))


@pytest.mark.parametrize("packed", [None, write_zip, write_tar])
def test_only_documents_are_copied_and_the_rest_is_counted(
    team, tmp_path, caplog, monkeypatch, packed
):
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    (folder := tmp_path / "in").mkdir()
    source = folder / ("a.zip" if packed is write_zip else "a.tgz") if packed else folder
    if packed:
        packed(source, OTHERS | DOCUMENTS)
    for name, content in () if packed else (OTHERS | DOCUMENTS).items():
        (folder / name).write_bytes(content)
    caplog.set_level(logging.INFO, "outlinevec_flows")
    for _ in range(2):
        caplog.clear()
        team.follow(source).poll()
        assert {entry.path for entry in team.entries().values()} == set(DOCUMENTS)
        assert f"{len(OTHERS)} skipped" in caplog.text
        assert not [record for record in caplog.records if record.levelno > logging.INFO]
    assert b"hush" not in stored(team)
    status = team.status()
    assert {item.path for item in status.skipped} == {f"s0/{name}" for name in OTHERS}
    assert status.quarantine == []


def test_what_could_be_a_document_is_named_and_not_copied(team, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "old.doc").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1hush")
    (folder / "rows.jsonl").write_text('{"what": "hush"}\n{"what": "hush"}\n')
    team.follow(folder).poll()
    assert team.reasons() == {"old.doc": "unsupported", "rows.jsonl": "unsupported"}
    assert stored(team) == b""


def test_a_link_is_followed_only_within_the_source(team, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (private := tmp_path / "in-private").mkdir()
    (private / "a.md").write_text("hush")
    (folder / "real.md").write_bytes(PROSE)
    links = {"near.md": "real.md", "far.md": "../in-private/a.md", "chain.md": "far.md"}
    for name, target in (links | {"folder": private}).items():
        (folder / name).symlink_to(target)
    (tmp_path / "named").symlink_to(folder)
    team.follow(tmp_path / "named").poll()
    assert list(team.entries()) == ["s0/near.md", "s0/real.md"]
    assert team.reasons() == dict.fromkeys(
        ("far.md", "chain.md", "folder"), "link out of the source"
    )
    assert b"hush" not in stored(team)


def test_what_an_earlier_release_copied_leaves_the_corpus_and_is_named(team, tmp_path, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    (tmp_path / "private.md").write_text("hush")
    (folder / "link.md").symlink_to(tmp_path / "private.md")
    for name, content in {"a.md": PROSE, "old.doc": OTHERS["sample"], **OTHERS}.items():
        (folder / name).write_bytes(content)
    monkeypatch.setattr(files, "_SETTLED_SECONDS", 1000)
    with monkeypatch.context() as earlier:
        earlier.setattr(files, "_leads_out", lambda *_: False)
        earlier.setitem(vars(FORMATS), "unwanted_by_name", lambda _: None)
        earlier.setitem(vars(FORMATS), "split_wanted", lambda s, p, _: iter([Found(p, s.read())]))
        assert team.follow(folder).poll().documents == len(OTHERS) + 3
    assert (team.poll().faults, list(team.entries())) == ([], ["s0/a.md"])
    [notice] = team.status().notices
    assert f"({len(OTHERS) + 1}); `outlinevec forget`" in notice
    assert "s0/link.md" in notice
