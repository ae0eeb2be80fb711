"""Finds the events in what MISP exports."""

from typing import Any


def events_in(value: Any) -> list[dict[str, Any]]:
    """One event, an array of them, or a search's response. Empty for anything else."""
    if isinstance(value, dict):
        value = value.get("response", value)
    items = value if isinstance(value, list) else [value]
    events = (item.get("Event", item) for item in items if isinstance(item, dict))
    return [
        event
        for event in events
        if isinstance(event, dict)
        and isinstance(event.get("info"), str)
        and event.keys() & {"Attribute", "Object", "EventReport", "threat_level_id", "Orgc"}
    ]
