"""The catalog: each document ever seen, its versions, and what could not be taken in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from sqlalchemy import JSON, URL, Connection, Engine, StaticPool, event, inspect
from sqlalchemy.exc import DBAPIError
from sqlmodel import Field, Session, SQLModel, create_engine

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.storage import database_damage

REVISION = "0006"
VERSION_TABLE = "outlinevec_version"  # MLflow and Optuna, in the same database, use Alembic too
REBUILD = (
    "put back a copy, or move it aside, and `outlinevec ingest` makes a new one from the sources "
    "and the manifest, without the history and the quarantine"
)
_MIGRATION_LOCK = 0x6F75746C


class CatalogDocument(SQLModel, table=True):
    """`present` is false once the document has left its source; its bytes are still kept.

    `file` is the file or object that it came from, and `content_hash` its latest version. A
    `missing` one stays present though the latest poll did not get it; see `missing.py`.
    Its split and its share are drawn by its identity, unless it has a key for them, and
    `order_key` is its date as an earlier release knew it. `published` is its feed's or dump's.
    """

    __tablename__ = "document"

    identity: str = Field(primary_key=True)
    source: str = Field(index=True)
    path: str
    url: str | None = None
    published: datetime | None = None
    content_hash: str
    present: bool = True
    file: str | None = None
    missing: bool = False
    split_key: str | None = None
    share_key: str | None = None
    order_key: str | None = None


class CatalogVersion(SQLModel, table=True):
    """`returned` is when an edit last led back to it. `served_hash` names its bytes as they came,
    where `content_type` made it necessary to turn them into UTF-8. It is `cleared` once it is
    known not to be marked TLP:RED, and `dated` once `stated` is the date in it or its name, if any.
    """

    __tablename__ = "version"

    identity: str = Field(primary_key=True, foreign_key="document.identity")
    content_hash: str = Field(primary_key=True)
    size: int
    first_seen: datetime
    returned: datetime | None = None
    content_type: str | None = None
    served_hash: str | None = None
    quarantine_reason: str | None = Field(default=None, sa_column_kwargs={"name": "held_reason"})
    quarantine_detail: str | None = Field(default=None, sa_column_kwargs={"name": "held_detail"})
    released: datetime | None = None
    cleared: bool = False
    dated: bool = False
    stated: datetime | None = None


class CatalogQuarantine(SQLModel, table=True):
    """What the latest ingest of a source could not take."""

    __tablename__ = "refusal"

    source: str = Field(primary_key=True)
    path: str = Field(primary_key=True)
    reason: str
    detail: str
    file: str | None = None


class CatalogSource(SQLModel, table=True):
    """How a source's latest ingest went. Only a remote one has an `address`."""

    __tablename__ = "source"

    name: str = Field(primary_key=True)
    address: str | None = None
    last_read: datetime | None = None
    faults: list[str] = Field(default_factory=list, sa_type=JSON)


class CatalogFile(SQLModel, table=True):
    """A file or object that need not be read again while it has this stamp."""

    __tablename__ = "file"

    source: str = Field(primary_key=True)
    path: str = Field(primary_key=True)
    stamp: str
    documents: int


class CatalogLink(SQLModel, table=True):
    """An address in the listing whose key is `parent`. It stays `due` until it has been taken in.

    `misses` counts the latest fetches that brought nothing new. See also `found.Listed`.
    """

    __tablename__ = "link"

    key: str = Field(primary_key=True)
    source: str = Field(index=True)
    parent: str
    url: str
    stamp: str = ""
    is_listing: bool = False
    whole: bool = False
    due: bool = True
    published: datetime | None = None
    content: bytes | None = None
    etag: str | None = None
    modified: str | None = None
    identity: str | None = None
    checked: datetime | None = None
    misses: int = 0
    reason: str | None = None
    detail: str | None = None


class CatalogPause(SQLModel, table=True):
    """A host that asked not to be called for a while."""

    __tablename__ = "pause"

    host: str = Field(primary_key=True)
    until: datetime


class CatalogForgotten(SQLModel, table=True):
    """What a forgotten document is known by. All but `source` are hashes; see `forgotten.py`."""

    __tablename__ = "forgotten"

    identity: str = Field(primary_key=True)
    mark: str = Field(primary_key=True)
    source: str
    path: str
    file: str | None = None


def has_catalog(place: Path | str) -> bool:
    """A file that was emptied is none, so that only a poll makes it anew."""
    return isinstance(place, str) or (place.exists() and place.stat().st_size > 0)


@contextmanager
def open_catalog(place: Path | str) -> Iterator[Session]:
    """Open a SQLite file or a PostgreSQL URL at the newest schema. Commits unless it raises."""
    name = place if isinstance(place, Path) else Database.parse("OUTLINEVEC_CATALOG_URL", place)
    engine = _engine(name)
    try:
        if isinstance(name, Path) and _is_read_only(name):
            engine = _in_memory(engine)
        with engine.begin() as connection:
            _migrate(connection, str(name))
            if engine.url.database is None and isinstance(name, Path):
                connection.exec_driver_sql("PRAGMA query_only = ON")
        with Session(engine, expire_on_commit=False) as session:
            yield session
            session.commit()
    except DBAPIError as error:
        if isinstance(name, Database):
            raise name.away(error) from error
        cause = str(error.orig).partition("\n")[0]
        remedy = REBUILD if database_damage(name) else "check the disk, and access to the file"
        raise OutlinevecError(f"the catalog {name} cannot be used ({cause}); {remedy}") from error
    finally:
        engine.dispose()


def _engine(place: Path | Database) -> Engine:
    if isinstance(place, Database):
        return create_engine(place.url, pool_pre_ping=True)
    place.parent.mkdir(parents=True, exist_ok=True)
    engine = create_engine(URL.create("sqlite", database=str(place)), connect_args={"timeout": 60})
    # A feed's copy of a post passes through the catalog, and must not stay in its free pages.
    event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA secure_delete = ON"))
    return engine


def _is_read_only(file: Path) -> bool:
    return file.exists() and not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))


def _in_memory(stored: Engine) -> Engine:
    """A copy that can be migrated, where the file cannot."""
    copy: Any = create_engine("sqlite://", poolclass=StaticPool)
    with stored.connect() as source, copy.connect() as target:
        source.exec_driver_sql("SELECT count(*) FROM sqlite_master")  # names any damage
        database: Any = source.connection.driver_connection
        database.backup(target.connection.driver_connection)
    stored.dispose()
    return cast(Engine, copy)


def _migrate(connection: Connection, name: str) -> None:
    run = connection.exec_driver_sql
    stamped = inspect(connection).has_table(VERSION_TABLE)
    if stamped and run(f"SELECT version_num FROM {VERSION_TABLE}").scalar() == REVISION:
        return

    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    # One process migrates at a time, and wholly or not at all.
    if connection.dialect.name == "sqlite":
        run("BEGIN IMMEDIATE")
        if inspect(connection).has_table("alembic_version"):  # as revision 0001 named it
            run(f"ALTER TABLE alembic_version RENAME TO {VERSION_TABLE}")
    else:
        run(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise OutlinevecError(
            f"the catalog {name} has a newer schema ({error}); upgrade outlinevec"
        ) from error
