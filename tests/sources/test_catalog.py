import sqlite3
from pathlib import Path

import pytest
from alembic import command, op
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, create_engine
from tests.servers import PASSWORD, free_ports
from tests.sources.blog import PROSE, article, item, rss

from outlinevec.errors import OutlinevecError
from outlinevec.sources import catalog
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.found import Quarantined
from outlinevec.sources.ingest import current_entries, current_quarantine
from outlinevec.sources.manifest import Entry
from outlinevec_flows.updates import intake

WHEN = "2020-01-02 00:00:00.000000"


@pytest.fixture
def first_revision(tmp_path):
    path = tmp_path / "catalog.db"
    engine = create_engine(f"sqlite:///{path}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(catalog.__file__).parent / "migrations"))
        command.upgrade(config, "0001")
        for row in (
            f"document VALUES ('s/a', 's', 'a', NULL, '{WHEN}', 'hash', 1)",
            f"version VALUES ('s/a', 'hash', 5, '{WHEN}')",
            "refusal VALUES ('s', 'b', 'too large', 'split it')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {row}")
    engine.dispose()
    return path


def assert_whole(path):
    with open_catalog(path) as session:
        assert current_entries(session, ["s"]) == [Entry("s/a", "hash", "s", "a", None, WHEN[:10])]
        assert current_quarantine(session, ["s"]) == [Quarantined("s/b", "too large", "split it")]
        assert session.get_one(catalog.CatalogVersion, ("s/a", "hash")).size == 5


def test_a_catalog_of_the_first_revision_opens_whole(first_revision):
    assert_whole(first_revision)
    with sqlite3.connect(first_revision) as connection:
        stamps = connection.execute(f"SELECT * FROM {catalog.VERSION_TABLE}").fetchall()
    assert stamps == [(catalog.REVISION,)]


def test_a_read_only_catalog_is_migrated_in_memory_and_takes_no_change(first_revision, monkeypatch):
    before = first_revision.read_bytes()
    monkeypatch.setattr(catalog, "_is_read_only", lambda _: True)
    assert_whole(first_revision)
    with pytest.raises(OutlinevecError, match="readonly"), open_catalog(first_revision) as session:
        session.add(catalog.CatalogSource(name="new"))
    assert first_revision.read_bytes() == before


def test_an_interrupted_migration_leaves_nothing_half_done(first_revision, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(op, "create_table", lambda *_: 1 / 0)
        assert_whole(first_revision)
    assert_whole(first_revision)


@pytest.mark.slow
def test_postgresql_holds_the_catalog_beside_other_tools(postgres_url, blog, team, monkeypatch):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    monkeypatch.setenv("OUTLINEVEC_CATALOG_URL", postgres_url)
    monkeypatch.setenv("PGTZ", "America/Los_Angeles")
    dated = item("/b", content=PROSE, more="<pubDate>02 Aug 2025 01:00 GMT</pubDate>")
    blog.pages = {"/feed": rss("/a", dated, "/gone"), "/a": article()}
    (note := team.workspace.root.with_name("note.md")).write_text(PROSE)
    team.follow(f"{blog.url}/feed", note).poll()
    intake.quarantine(team.workspace, team.params, {f"{blog.url}/a": ("junk", "")})
    assert team.poll().documents == 2
    assert team.entries()[f"{blog.url}/b"].date == "2025-08-02"
    assert team.reasons() == {"a": "junk", "gone": "HTTP 404"}
    with open_catalog(postgres_url) as session:
        options = {"version_table": catalog.VERSION_TABLE}
        context = MigrationContext.configure(session.connection(), opts=options)
        [(_, theirs)] = compare_metadata(context, SQLModel.metadata)
    assert theirs.name == "alembic_version"


@pytest.mark.parametrize("scheme", ["postgresql://", "mysql://", ""])
def test_an_unusable_database_is_one_line_without_the_password(scheme):
    url = f"{scheme}team:{PASSWORD}@127.0.0.1:{free_ports(1)[0]}/db"
    with pytest.raises(OutlinevecError, match="CATALOG_URL") as caught, open_catalog(url):
        pass
    assert PASSWORD not in str(caught.value) and "\n" not in str(caught.value)
