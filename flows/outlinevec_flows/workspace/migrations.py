"""What is done once to a workspace that an earlier release made, or that came from git.

A migration takes the workspace, returns lines for its user, and may safely be done again. It is
named here by its path, so that a workspace which needs none imports none.
"""

import logging
from collections.abc import Iterable
from pkgutil import resolve_name

from filelock import FileLock

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, write_json
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

FORMAT = 1
RECORD = "migrations.json"
MIGRATIONS = {
    "private": "outlinevec_flows.local_files.privacy:make_private",
    "generated": "outlinevec_flows.workspace.upgrades:record_first_release",
    "prefect": "outlinevec_flows.workspace.removal.prefect_runs:note_earlier_history",
    "forgotten": "outlinevec_flows.workspace.retirement:copy_forgotten_list",
    "learners": "outlinevec_flows.workspace.retirement:retire_marked",
    "answer lists": "outlinevec_flows.workspace.stored_benchmarks:name_answer_lists",
    "search units": "outlinevec_flows.workspace.stored_search:drop_units",
    "markings": "outlinevec_flows.workspace.stored_markings:withhold_stored",
    "secrets": "outlinevec_flows.workspace.stored_secrets:remove_stored_secrets",
    "served": "outlinevec.serving.aliases:hold_champions",
    "held out": "outlinevec_flows.runs.held_out:infer_shares",
    "word table": "outlinevec_flows.workspace.stored_settings:suit_word_table",
    "quotes": "outlinevec_flows.report.earlier:remove_quotes",
    "identities": "outlinevec_flows.workspace.stored_identities:complete_identities",
    "dates": "outlinevec_flows.updates.dating:date_stored",
    "dumps": "outlinevec_flows.workspace.stored_dumps:fetch_dumps_again",
}


def record(workspace: Workspace, done: Iterable[str]) -> None:
    write_json(workspace.state / RECORD, {"format": FORMAT, "done": sorted(done)})


def _done(workspace: Workspace) -> set[str]:
    if not (path := workspace.state / RECORD).exists():
        return set()
    stored = read_json(path)
    check_format(path, stored.get("format"), FORMAT)
    return set(stored["done"])


def migrate(workspace: Workspace) -> list[str]:
    """Log and return what was changed. One that fails holds up no other, and is tried again."""
    if _done(workspace) >= MIGRATIONS.keys():
        return []
    changes, faults = [], []
    with FileLock(workspace.state / "upgrade.lock"):
        done = _done(workspace)
        for name in [name for name in MIGRATIONS if name not in done]:
            try:
                lines = resolve_name(MIGRATIONS[name])(workspace)
            except OutlinevecError as error:
                faults.append(error)
                continue
            for line in lines:
                log.info("upgrade: %s", line)
            changes += lines
            record(workspace, done := done | {name})
    if faults:
        raise OutlinevecError(f"the upgrade of {workspace.root} is not complete: {faults[0]}")
    return changes
