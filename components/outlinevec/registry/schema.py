"""Brings an MLflow database that an older MLflow wrote up to the installed one's schema.

Left to itself, MLflow either raises, or migrates with no backup if a table is missing.
"""

import logging
import os
import subprocess
import sys
from functools import cache
from importlib.resources import files

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.registry import backups
from outlinevec.storage import remove_drafts, scratch_for
from outlinevec.telemetry import SWITCHES, unreported
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)


@cache
def revisions() -> list[str]:
    """Those that the installed MLflow knows, newest first."""
    with unreported:  # the scripts import MLflow
        scripts = ScriptDirectory(str(files("mlflow.store.db_migrations")))
        return [script.revision for script in scripts.walk_revisions()]


def is_older(uri: str, name: object) -> bool:
    with create_engine(uri, poolclass=NullPool).connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in revisions():
        raise OutlinevecError(
            f"{name} has the schema {found}, which a newer MLflow wrote; upgrade mlflow here"
        )
    return found not in (None, revisions()[0])


def require_current(database: Database) -> None:
    """Others may still use a team's database with their older MLflow, so it is left as it is."""
    if is_older(database.uri, f"the database {database}"):
        raise OutlinevecError(
            f"the database {database} has an older MLflow's schema; back it up with pg_dump, run "
            f"`mlflow db upgrade postgresql+psycopg://USER@{str(database).partition('://')[2]}`, "
            "and give all its users this release of MLflow"
        )


def upgrade(workspace: Workspace) -> None:
    """MLflow's migrations are not transactional, so they run on a copy. Hold the lock."""
    database, before = backups.own(workspace), backups.backup(workspace, "before-upgrade")
    backups.copy_database(database, before)
    remove_drafts(database)
    with scratch_for(database) as scratch:
        backups.copy_database(database, draft := scratch / database.name)
        done = subprocess.run(
            [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", f"sqlite:///{draft.name}"],
            cwd=scratch,
            env={**SWITCHES, **os.environ},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            said = [line for line in done.stderr.splitlines() if "Error" in line] or ["it stopped"]
            raise OutlinevecError(
                f"{database} has an older MLflow's schema, and `mlflow db upgrade` failed on a "
                f"copy ({said[-1]:.200}); it is unchanged, so install the MLflow that wrote it"
            )
        backups.overwrite(database, draft)
    backups.copy_database(database, backups.backup(workspace))
    log.warning("%s was upgraded to this MLflow's schema; %s has it as it was", database, before)
