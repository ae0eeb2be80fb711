"""The catalog: each document ever seen, its versions, and what could not be taken in."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection
from sqlalchemy.exc import DatabaseError
from sqlmodel import Field, Session, SQLModel, create_engine

from outlinevec.errors import OutlinevecError


class CatalogDocument(SQLModel, table=True):
    """`present` is false once the document has left its source; its bytes are still kept."""

    __tablename__ = "document"

    identity: str = Field(primary_key=True)
    source: str = Field(index=True)
    path: str
    url: str | None = None
    published: datetime | None = None
    content_hash: str
    present: bool = True


class CatalogVersion(SQLModel, table=True):
    __tablename__ = "version"

    identity: str = Field(primary_key=True, foreign_key="document.identity")
    content_hash: str = Field(primary_key=True)
    size: int
    first_seen: datetime


class CatalogRefusal(SQLModel, table=True):
    """What the latest ingest of a source could not take."""

    __tablename__ = "refusal"

    source: str = Field(primary_key=True)
    path: str = Field(primary_key=True)
    reason: str
    detail: str


@contextmanager
def open_catalog(path: Path) -> Iterator[Session]:
    """Open the catalog at the newest schema. Changes are kept only if nothing raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": 60})
    try:
        with engine.begin() as connection:
            _migrate(connection)
        with Session(engine) as session:
            yield session
            session.commit()
    except CommandError as error:
        raise OutlinevecError(f"{path} has a newer schema ({error}); upgrade outlinevec") from error
    except DatabaseError as error:
        raise OutlinevecError(
            f"the catalog {path} cannot be used ({error.orig}); check the disk, or restore the file"
        ) from error
    finally:
        engine.dispose()


def _migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, "head")
