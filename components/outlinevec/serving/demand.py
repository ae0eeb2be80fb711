"""When clients last asked for each version by name, so that pruning keeps those in use."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from outlinevec.registry.listing import ALIASES, listed
from outlinevec.registry.local import Listed
from outlinevec.serving.notes import noted, record
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

ASKED = "last_asked_for"  # a version's tag, whose value is a day
KEPT_DAYS = 90


def day(ago: int = 0) -> str:
    return f"{datetime.now(UTC) - timedelta(days=ago):%F}"


def note_demand(workspace: Workspace, version: Listed) -> None:
    """It writes at most once a day."""

    def tag(store: "Store") -> None:
        store.client.set_model_version_tag(version.name, str(version.number), ASKED, day())

    if _last_asked(workspace, version) != day():
        record(workspace, tag, version.exact_name, day())


def in_demand(workspace: Workspace) -> set[str]:
    """The exact names of the versions that were asked for lately, or that a note holds."""
    known = (version for name in ALIASES.values() for version in listed(workspace, name))
    lately = {one.exact_name for one in known if _last_asked(workspace, one) >= day(KEPT_DAYS)}
    return lately | {version for name in ALIASES if (version := noted(workspace, name))}


def _last_asked(workspace: Workspace, version: Listed) -> str:
    return max(version.tags.get(ASKED, ""), noted(workspace, version.exact_name) or "")
