"""A team's PostgreSQL database, whose password is in no message and no repr."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import URL, Connection, NullPool, create_engine, func, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from outlinevec.errors import OutlinevecError

_DRIVER = "postgresql+psycopg"
# Seconds and milliseconds. Without them, a host that has gone silent holds a call for hours.
_LIMITS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "30000"}


class StoreAway(OutlinevecError):
    """A store does not answer, or refuses us. This says nothing about what it holds."""


@dataclass(frozen=True)
class Database:
    """`setting` is the environment variable that named it."""

    setting: str
    url: URL = field(repr=False)

    @classmethod
    def parse(cls, setting: str, text: str) -> "Database":
        # With a second @, a part of the password would pass for the host's name.
        with suppress(ArgumentError, ValueError):
            url = make_url(text.strip())
            if url.drivername in ("postgres", "postgresql", _DRIVER) and text.count("@") < 2:
                return cls(setting, url.set(drivername=_DRIVER, query={**_LIMITS, **url.query}))
        raise OutlinevecError(
            f"{setting} is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
            "correct it, and write @ in a name or password as %40"
        )

    def __str__(self) -> str:
        bare = URL.create("postgresql", None, None, self.url.host, self.url.port, self.url.database)
        return str(bare)

    @property
    def uri(self) -> str:
        """With the password, for a library that connects by itself."""
        return self.url.render_as_string(hide_password=False)

    def away(self, error: DBAPIError) -> StoreAway:
        cause = str(error.orig).strip().partition("\n")[0]
        return StoreAway(
            f"the database {self} cannot be used ({cause:.250}); "
            f"check {self.setting} and the server"
        )

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        engine = create_engine(self.url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        try:
            with engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise self.away(error) from error

    def tables(self) -> list[str]:
        with self.connect() as connection:
            return inspect(connection).get_table_names()

    def require_own(self, table: str) -> None:
        """Refuse a database that Alembic keeps for another store, one that has no such table."""
        if "alembic_version" in (found := self.tables()) and table not in found:
            raise OutlinevecError(
                f"the database {self} holds another store; give {self.setting} one of its own"
            )

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """A lock for all hosts, which ends with its holder. Yields whether it was had."""
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        take = func.pg_advisory_lock if wait else func.pg_try_advisory_lock
        with self.connect() as connection:
            had = connection.scalar(select(take(key))) is not False
            try:
                yield had
            finally:
                with suppress(DBAPIError):  # a lost connection has given the lock up
                    connection.execute(select(func.pg_advisory_unlock_all()))
