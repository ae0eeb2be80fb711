"""The registry's versions and decisions, as rows and as lines."""

from datetime import UTC, datetime
from fnmatch import fnmatchcase
from statistics import fmean
from typing import Any

from outlinevec.registry.decisions import Decision, decisions, reigns
from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    NAMES,
    PINNED,
    WITHDRAWN,
    champion,
    versions,
)
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import one_line


def version_rows(workspace: Workspace) -> list[dict[str, Any]]:
    if not has_store(workspace):
        return []
    store, rows = open_store(workspace), []
    for name in NAMES:
        holder, history = champion(store, name), reigns(decisions(store, name))
        rows += [
            {
                "name": name,
                "version": version.number,
                "family": version.family,
                "model": version.exact_name,
                "champion": holder is not None and holder.number == version.number,
                "reigns": [
                    {"from": _time(start), "until": _time(end) if end else None}
                    for start, end in history.get(version.number, ())
                ],
                "withdrawn": WITHDRAWN in version.tags,
                "pinned": PINNED in version.tags,
                "learned_forgotten": LEARNED_FORGOTTEN in version.tags,
                "created": _time(version.created),
                "uri": version.uri,
                "smoke_test": version.tags.get("scores") == "smoke test",
                "metrics": store.client.get_run(version.run_id).data.metrics,
            }
            for version in versions(store, name)
        ]
    return rows


def version_lines(rows: list[dict[str, Any]]) -> list[str]:
    if not rows:
        return ["No models yet; `outlinevec run` trains them."]
    lines = [
        _columns(
            "model", "version", "exact name", "alias", "dev MRR then", "created (UTC)", "champion"
        )
    ]
    for row in rows:
        scores = [v for k, v in row["metrics"].items() if fnmatchcase(k, "dev.*.mrr")]
        flags = ("withdrawn", "pinned", "learned_forgotten", "smoke_test")
        notes = [
            f"{_minute(reign['from'])} to {_minute(reign['until']) if reign['until'] else 'now'}"
            for reign in row["reigns"]
        ]
        notes += [f"({n.replace('_', ' ')})" for n in flags if row[n]]
        lines.append(
            _columns(
                *(row["name"], str(row["version"]), row["model"], "champion" * row["champion"]),
                *(
                    f"{fmean(scores):.3f}" if scores else "",
                    _minute(row["created"]),
                    "  ".join(notes),
                ),
            )
        )
    return lines


def all_decisions(workspace: Workspace) -> list[Decision]:
    if not has_store(workspace):
        return []
    store = open_store(workspace)
    return sorted((one for name in NAMES for one in decisions(store, name)), key=lambda d: d.time)


def decision_line(made: Decision) -> str:
    when = _minute(_time(made.time))
    return one_line(f"{when}  {made.name}: {made.challenger} {made.verb}: {made.reason}")


def _columns(*cells: str) -> str:
    return one_line("".join(map(str.ljust, cells, (25, 9, 27, 10, 14, 18, 0))).rstrip())


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat()


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
