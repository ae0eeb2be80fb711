import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.registry import backups, schema
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, champion, set_champion, version_under

DAMAGE = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "empty": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(b"\xfe garbage" * 999),
    "deleted": lambda path: path.unlink(),
}


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def copies(workspace):
    return sorted(path.name for path in backups.backup(workspace).parent.iterdir())


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_newest_champion_outlasts_a_damaged_registry(used, damage):
    store = open_store(used)
    set_champion(store, newest := version_under(store, OVERALL, champion(store, "outlinevec-cse1")))
    DAMAGE[damage](database := backups.own(used))
    damaged = database.read_bytes() if database.exists() else None

    assert outlinevec.load(workspace=used.root).version == newest.exact_name
    assert (database.read_bytes() if database.exists() else None) == damaged
    assert champion(open_store(used), OVERALL) == newest
    assert execute(database, "PRAGMA integrity_check") == [("ok",)]
    assert copies(used) == ["mlflow.damaged.db"] * bool(damaged) + ["mlflow.db"]


@pytest.mark.parametrize("damage", ["truncated", "empty", "garbage"])
def test_without_a_backup_the_file_is_named_and_left_alone(used, damage):
    DAMAGE[damage](database := backups.own(used))
    damaged = database.read_bytes()
    for use in (open_store, backups.renew_backup, lambda w: outlinevec.load(workspace=w.root)):
        with pytest.raises(OutlinevecError, match=r"state/mlflow\.db is damaged.*outlinevec run"):
            use(used)
    assert database.read_bytes() == damaged


def test_a_renewed_backup_holds_nothing_that_was_deleted(used):
    database = backups.own(used)
    execute(database, "CREATE TABLE secret AS SELECT 'TLP:RED' AS text")
    backups.renew_backup(used)
    backups.copy_database(database, backups.backup(used, "before-upgrade"))
    execute(database, "PRAGMA secure_delete = OFF", "DROP TABLE secret")
    assert b"TLP:RED" in database.read_bytes()
    backups.renew_backup(used)
    assert copies(used) == ["mlflow.db"]
    assert b"TLP:RED" not in backups.backup(used).read_bytes()


@pytest.mark.slow
def test_an_older_schema_is_backed_up_and_upgraded(used):
    newest, earlier = schema.revisions()[:2]
    config = Config()
    config.set_main_option("script_location", "mlflow.store:db_migrations")
    config.set_main_option("sqlalchemy.url", f"sqlite:///{backups.own(used)}")
    command.downgrade(config, earlier)

    assert champion(open_store(used), OVERALL).family == "static"
    asked = "SELECT version_num FROM alembic_version"
    assert execute(backups.backup(used, "before-upgrade"), asked) == [(earlier,)]
    assert execute(backups.own(used), asked) == execute(backups.backup(used), asked) == [(newest,)]


def test_a_newer_schema_is_refused(used):
    execute(backups.own(used), "UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(OutlinevecError, match=r"mlflow\.db has the schema later.*upgrade mlflow"):
        open_store(used)
    assert outlinevec.load(workspace=used.root).key == "static"


@pytest.mark.slow
def test_a_teams_older_schema_gets_advice_and_is_not_touched(used, postgres_url, monkeypatch):
    database = Database.parse("", postgres_url)
    with database.connect() as connection:
        connection.execute(text("CREATE TABLE experiments ()"))
        older = f"CREATE TABLE alembic_version AS SELECT '{schema.revisions()[1]}' AS version_num"
        connection.execute(text(older))
    monkeypatch.setenv("OUTLINEVEC_MLFLOW_URL", postgres_url)
    with pytest.raises(OutlinevecError, match=r"pg_dump, run `mlflow db upgrade") as refusal:
        open_store(used)
    assert "hush" not in str(refusal.value)
    assert len(database.tables()) == 2
