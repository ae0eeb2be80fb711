import gzip
import io
import os
import sqlite3
import tarfile
import zipfile

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, select

from outlinevec import limits
from outlinevec.errors import OutlinevecError
from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources.catalog import CatalogVersion, open_catalog
from outlinevec.sources.ingest import Source, current_entries, ingest_source
from outlinevec.sources.manifest import read_manifest, write_manifest
from outlinevec.sources.store import RawStore


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "a.md").write_text("first")
    (tmp_path / "in" / "sub" / "b.md").write_text("second")
    return tmp_path / "in"


@pytest.fixture
def take(tmp_path):
    def ingest(location, **options):
        with open_catalog(tmp_path / "catalog.db") as session:
            source = Source("s", location, formats=FORMATS, **options)
            intake = ingest_source(source, RawStore(tmp_path / "raw"), session)
            write_manifest(tmp_path / "manifest", current_entries(session, ["s"]))
        return intake, [entry.identity for entry in read_manifest(tmp_path / "manifest")]

    return ingest


def reasons(intake):
    return {path: item.reason for path, item in intake.quarantined.items()}


def write_tar(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


ARCHIVES = pytest.mark.parametrize(("name", "write"), [("x.tgz", write_tar), ("x.ZIP", write_zip)])


def test_a_second_run_adds_nothing(folder, take, tmp_path):
    assert take(folder)[0].counts == {"new": 2}
    manifest = (tmp_path / "manifest").read_bytes()
    intake, identities = take(folder)
    assert intake.counts == {"unchanged": 2}
    assert identities == ["s/a.md", "s/sub/b.md"]
    assert (tmp_path / "manifest").read_bytes() == manifest


def test_an_edit_is_a_new_version_and_the_old_bytes_stay(folder, take, tmp_path):
    take(folder)
    (folder / "a.md").write_text("edited")
    assert take(folder)[0].counts == {"changed": 1, "unchanged": 1}
    with open_catalog(tmp_path / "catalog.db") as session:
        rows = session.exec(select(CatalogVersion).where(CatalogVersion.identity == "s/a.md"))
        kept = {RawStore(tmp_path / "raw").path(row.content_hash).read_text() for row in rows}
    assert kept == {"first", "edited"}


def test_a_deleted_file_leaves_the_corpus_and_can_return(folder, take):
    take(folder)
    (folder / "a.md").unlink()
    assert take(folder)[1] == ["s/sub/b.md"]
    (folder / "a.md").write_text("first")
    assert take(folder)[1] == ["s/a.md", "s/sub/b.md"]


def test_an_unreadable_file_is_named_and_its_earlier_version_kept(folder, take):
    take(folder)
    (folder / "a.md").unlink()
    (folder / "a.md").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    intake, identities = take(folder)
    assert reasons(intake) == {"a.md": "unreadable", "pipe": "not a file"}
    assert identities == ["s/a.md", "s/sub/b.md"]


def test_a_missing_source_is_an_error(take, tmp_path):
    with pytest.raises(OutlinevecError, match="gone does not exist"):
        take(tmp_path / "gone")


def test_a_mirror_is_known_by_its_addresses(folder, take):
    (folder / "sub" / "index.html").write_text("page")
    (folder / "a b.md").write_text("spaced")
    (folder / ".DS_Store").write_text("junk")
    intake, identities = take(folder, url="https://example.org/", exclude=["?.md"])
    assert identities == ["https://example.org/a%20b.md", "https://example.org/sub/"]
    assert intake.counts["excluded"] == 2


def test_a_name_that_is_not_utf8_is_taken(folder, take):
    (folder / os.fsdecode(b"caf\xe9.md")).write_text("third")
    assert "s/caf\\xe9.md" in take(folder)[1]


@ARCHIVES
def test_archives_are_read_alone_and_in_folders(folder, take, name, write):
    write(folder / name, {"./top/c.md": b"third", "__MACOSX/top/._c.md": b"junk"})
    assert f"s/{name}/top/c.md" in take(folder)[1]
    assert take(folder / name)[1] == ["s/top/c.md"]


@ARCHIVES
def test_no_member_escapes(tmp_path, take, name, write):
    members = {"../out.md": b"x", "/abs.md": b"x", "..\\win.md": b"x", "in.zip": b"x", "ok": b"x"}
    write(tmp_path / name, members)
    intake, identities = take(tmp_path / name)
    assert identities == ["s/ok"]
    assert sorted(reasons(intake).values()) == ["nested archive"] + ["unsafe path"] * 3


@ARCHIVES
def test_an_archive_that_expands_too_far_is_refused(folder, take, monkeypatch, name, write):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    write(folder / name, {"zeros.txt": bytes(3_000_000)})
    (folder / "big.txt").write_bytes(bytes(1001))
    assert reasons(take(folder)[0]) == {name: "too large", "big.txt": "too large"}


@ARCHIVES
def test_a_truncated_archive_loses_no_document(folder, take, name, write):
    write(folder / name, {f"{n}.md": os.urandom(50_000) for n in range(4)})
    before = take(folder)[1]
    (folder / name).write_bytes((folder / name).read_bytes()[:120_000])
    intake, after = take(folder)
    assert reasons(intake) == {name: "damaged archive"}
    assert after == before


def test_the_migrations_give_the_schema_of_the_models(tmp_path):
    with open_catalog(tmp_path / "catalog.db") as session:
        context = MigrationContext.configure(
            session.connection(), opts={"version_table": "outlinevec_version"}
        )
        assert context.get_current_revision() is not None
        assert compare_metadata(context, SQLModel.metadata) == []


def test_a_catalog_from_a_later_release_is_refused(folder, take, tmp_path):
    take(folder)
    with sqlite3.connect(tmp_path / "catalog.db") as connection:
        connection.execute("UPDATE outlinevec_version SET version_num = '9999'")
    with pytest.raises(OutlinevecError, match="upgrade outlinevec"):
        take(folder)


def test_a_compressed_tar_is_not_unpacked_again_for_each_member(tmp_path, take, monkeypatch):
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for number in range(20):
            (file := tmp_path / f"{number}.md").write_text(f"Post {number} says so. " * 2000)
            archive.add(file, file.name)
    starts, rewind = [], gzip._GzipReader._rewind
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda one: starts.append(rewind(one)))
    assert len(take(tmp_path / "all.tar.gz")[1]) == 20
    assert len(starts) < 5
