"""Where studies are kept: a journal file, or a team's database.

Either has locks that the system releases when their holder dies.
"""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from sqlalchemy.exc import DBAPIError

from outlinevec.postgres import Database
from outlinevec.telemetry import log_levels

log = logging.getLogger(__name__)

Place = Path | Database


@dataclass(frozen=True)
class StudyStore:
    """`lock(name, wait=True)` yields whether the lock was had."""

    storage: BaseStorage
    lock: Callable[..., AbstractContextManager[bool]]


@contextmanager
def open_studies(place: Place) -> Iterator[StudyStore]:
    with log_levels({"optuna": logging.ERROR}):
        if isinstance(place, Path):
            yield _open_journal(place)
        else:
            with _open_database(place) as store:
                yield store


def _open_journal(path: Path) -> StudyStore:
    locks = path.with_name("trials")
    locks.mkdir(parents=True, exist_ok=True)
    backend = JournalFileBackend(str(path), _JournalLock(locks / "journal"))
    with FileLock(locks / "journal"):
        _cut_at_damage(path)
    return StudyStore(JournalStorage(backend), partial(_file_lock, locks))


def _cut_at_damage(path: Path) -> None:
    """A journal's beginning is a journal. Optuna would append to a torn line, and fail for good."""
    with path.open("r+b") as journal:
        for number, line in enumerate(iter(journal.readline, b""), 1):
            if not _is_entry(line):
                journal.truncate(journal.tell() - len(line))
                log.warning("%s is damaged from line %d; those trials are dropped", path, number)
                return


def _is_entry(line: bytes) -> bool:
    try:
        return line.endswith(b"\n") and "op_code" in json.loads(line)
    except (ValueError, TypeError):
        return False


@contextmanager
def _open_database(place: Database) -> Iterator[StudyStore]:
    try:
        with place.lock("tables"):
            place.require_own("studies")
            storage = RDBStorage(place.uri, engine_kwargs={"pool_pre_ping": True})
        try:
            yield StudyStore(storage, place.lock)
        finally:
            storage.engine.dispose()
    except DBAPIError as error:
        raise place.away(error) from error
    except StorageInternalError as error:
        if isinstance(error.__cause__, DBAPIError):
            raise place.away(error.__cause__) from error
        raise


def read_study(place: Place, name: str) -> optuna.Study | None:
    """A copy in memory, if there is such a study. No store is made."""
    if not (place.exists() if isinstance(place, Path) else "studies" in place.tables()):
        return None
    copy = optuna.storages.InMemoryStorage()
    with open_studies(place) as store:
        if name not in optuna.get_all_study_names(store.storage):
            return None
        optuna.copy_study(from_study_name=name, from_storage=store.storage, to_storage=copy)
    return optuna.load_study(study_name=name, storage=copy)


@contextmanager
def _file_lock(folder: Path, name: str, *, wait: bool = True) -> Iterator[bool]:
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / name, blocking=wait))
            had = True
        except Timeout:
            had = False
        yield had


class _JournalLock(JournalFileOpenLock):
    """Optuna's own lock is a file's presence, which a killed worker would leave behind."""

    def __init__(self, path: Path) -> None:
        self._lock = FileLock(path)

    def acquire(self) -> bool:
        return bool(self._lock.acquire())

    def release(self) -> None:
        self._lock.release()
