"""How a retraining ended, for people, for scripts, for a webhook and for a monitor."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import httpx

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import log_levels
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import one_line
from outlinevec_flows.runtime.damage import explanation

log = logging.getLogger(__name__)

WEBHOOK = "OUTLINEVEC_WEBHOOK_URL"
HEARTBEAT = "OUTLINEVEC_HEARTBEAT_URL"
_SECONDS = 10
_LISTED = 20


@dataclass(frozen=True)
class Outcome:
    """`status` is "promoted" if any registered model has a new champion."""

    status: Literal["promoted", "awaiting approval", "kept", "skipped", "failed"]
    reason: str
    new_documents: int = 0
    new_terms: Sequence[str] = ()
    quarantined: dict[str, int] = field(default_factory=dict)
    faults: Sequence[str] = ()
    decisions: Sequence[dict[str, Any]] = ()
    removed_documents: int = 0
    pruned: Sequence[str] = ()

    def lines(self) -> list[str]:
        counted = ", ".join(f"{count} {reason}" for reason, count in self.quarantined.items())
        lines = [f"{self.status}: {self.reason}"]
        lines += [f"new terms: {', '.join(self.new_terms[:_LISTED])}"] * bool(self.new_terms)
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
        """As code, since terms and faults quote documents and feeds."""
        return f"## Retraining: {self.status}\n\n" + "".join(f"    {s}\n" for s in self.lines())


def cause_of(workspace: Workspace, error: Exception) -> str:
    """Only our own messages and the system's are known to hold no secret."""
    if not isinstance(error, OutlinevecError) and (found := explanation(workspace, error)):
        return found
    told = isinstance(error, OutlinevecError | OSError)
    return str(error) if told else f"{type(error).__name__}; see the log"


def notify(outcome: Outcome, run: str | None) -> None:
    # Chat services show `text`, and read <…> in it as links and mentions.
    text = "\n".join(outcome.lines()).replace("&", "&amp;").replace("<", "&lt;")
    body = {"text": f"outlinevec retrain {text}", "run": run, **asdict(outcome)}
    _call("webhook", WEBHOOK, "POST", body)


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
