"""How a retraining ended, for people, for scripts and for a webhook."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import httpx

from outlinevec_flows.runtime.console import one_line

log = logging.getLogger(__name__)

WEBHOOK = "OUTLINEVEC_WEBHOOK_URL"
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

    def lines(self) -> list[str]:
        counted = ", ".join(f"{count} {reason}" for reason, count in self.quarantined.items())
        lines = [f"{self.status}: {self.reason}"]
        lines += [f"new terms: {', '.join(self.new_terms[:_LISTED])}"] * bool(self.new_terms)
        lines += [f"quarantined: {counted}"] * bool(counted)
        lines += [f"fault: {fault}" for fault in self.faults[:_LISTED]]
        lines += [
            f"{made['name']}: {made['outcome']} (challenger {made['challenger']}): {made['reason']}"
            for made in self.decisions
        ]
        return list(map(one_line, lines))

    def markdown(self) -> str:
        """As code, since terms and faults quote documents and feeds."""
        return f"## Retraining: {self.status}\n\n" + "".join(f"    {s}\n" for s in self.lines())


def notify(outcome: Outcome, run: str | None) -> None:
    """A webhook that fails does not fail the run. Its address is a secret, and is never shown."""
    if not (url := os.environ.get(WEBHOOK)):
        return
    logging.getLogger("httpx").setLevel(logging.WARNING)
    # Chat services show `text`, and read <…> in it as links and mentions.
    text = "\n".join(outcome.lines()).replace("&", "&amp;").replace("<", "&lt;")
    body = {"text": f"outlinevec retrain {text}", "run": run, **asdict(outcome)}
    try:
        answer = httpx.post(url, json=body, timeout=_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("the webhook in %s failed: %s", WEBHOOK, type(error).__name__)
        return
    if not answer.is_success:
        log.warning("the webhook in %s answered %d", WEBHOOK, answer.status_code)
