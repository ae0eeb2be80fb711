"""How a retraining ended, for people, for scripts, for a webhook and for a monitor."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import httpx

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import log_levels
from outlinevec.workspace import Workspace
from outlinevec_flows.local_files.damage import explanation
from outlinevec_flows.runtime.console import one_line
from outlinevec_flows.runtime.failures import record_failure

log = logging.getLogger(__name__)

WEBHOOK = "OUTLINEVEC_WEBHOOK_URL"
HEARTBEAT = "OUTLINEVEC_HEARTBEAT_URL"
_SECONDS = 10
_LISTED = 20
_AT_FAULT = re.compile(r"(source [\w.-]+|prune)(?=: )")


@dataclass(frozen=True)
class Outcome:
    """`status` is "promoted" if any registered model has a new champion.

    `new_terms` and `faults` quote documents and feeds, so they leave the machine only as counts.
    """

    status: Literal["promoted", "awaiting approval", "kept", "skipped", "failed"]
    reason: str
    new_documents: int = 0
    new_terms: Sequence[str] = ()
    quarantined: dict[str, int] = field(default_factory=dict)
    faults: Sequence[str] = ()
    decisions: Sequence[dict[str, Any]] = ()
    removed_documents: int = 0
    pruned: Sequence[str] = ()

    @classmethod
    def of_failure(cls, workspace: Workspace, error: Exception) -> Self:
        return cls("failed", record_failure(workspace, error))

    def counted(self) -> Self:
        """Without the corpus's words."""
        found = (_AT_FAULT.match(fault) for fault in self.faults)
        counts = Counter(one[0] if one else "other" for one in found)
        return replace(self, new_terms=(), faults=[f"{what} ({n})" for what, n in counts.items()])

    def lines(self) -> list[str]:
        counted = ", ".join(f"{count} {reason}" for reason, count in self.quarantined.items())
        lines = [f"{self.status}: {self.reason}"]
        lines += [f"quarantined: {counted}"] * bool(counted)
        gone = f"removed: {self.removed_documents} documents that have left their source"
        lines += [gone] * bool(self.removed_documents)
        lines += [f"fault: {fault}" for fault in self.faults[:_LISTED]]
        lines += [
            f"{made['name']}: {made['outcome']} (challenger {made['challenger']}): {made['reason']}"
            for made in self.decisions
        ]
        lines += [f"pruned: {'; '.join(self.pruned)}"] * bool(self.pruned)
        return list(map(one_line, lines))

    def markdown(self) -> str:
        """For Prefect."""
        lines = self.counted().lines()
        return f"## Retraining: {self.status}\n\n" + "".join(f"    {line}\n" for line in lines)


def cause_of(workspace: Workspace, error: Exception) -> str:
    """For the workspace's own records. Another library's message may hold a credential."""
    if not isinstance(error, OutlinevecError) and (found := explanation(workspace, error)):
        return found
    told = isinstance(error, OutlinevecError | OSError)
    return str(error) if told else f"{type(error).__name__}; see the log"


def notify(outcome: Outcome, run: str | None) -> None:
    told = outcome.counted()
    # Chat services show `text`, and read <…> in it as links and mentions.
    text = "\n".join(told.lines()).replace("&", "&amp;").replace("<", "&lt;")
    body = {"text": f"outlinevec retrain {text}", "run": run, **asdict(told)}
    _call("webhook", WEBHOOK, "POST", {**body, "new_terms": len(outcome.new_terms)})


def beat() -> None:
    """Tell a monitor that all is well. It is the monitor that raises the alarm, at silence."""
    _call("heartbeat", HEARTBEAT, "GET", None)


def _call(what: str, setting: str, method: str, body: dict[str, Any] | None) -> None:
    """A call that fails does not fail the run. The address is a secret, and is never shown."""
    if not (url := os.environ.get(setting)):
        return
    try:
        with log_levels({"httpx": logging.WARNING}):
            answer = httpx.request(method, url, json=body, timeout=_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("the %s in %s failed: %s", what, setting, type(error).__name__)
        return
    if not answer.is_success:
        log.warning("the %s in %s answered %d", what, setting, answer.status_code)
