"""STIX's observables, such as files and addresses: their values, and whose markings they take."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from outlinevec import tlp
from outlinevec.reading.stix import Item

OBSERVED = "observed-data"
_WITHOUT_VALUE = (
    *("artifact", "autonomous-system", "directory", "email-message", "file", "mutex", "process"),
    *("network-traffic", "software", "user-account", "windows-registry-key", "x509-certificate"),
)
_SOUGHT = re.compile(
    r"hashes|imphash|(?:\w+_)?(?:value|names?|path|url)|key|data|command_line|cwd|subject|body"
    r"|message_id|user_id|account_login|cpe|swid|serial_number|issuer|request_header"
)
_CVE = re.compile(r"CVE-\d{4}-\d+", re.I)


def is_observable(item: Item) -> bool:
    return item["type"] in (*_WITHOUT_VALUE, OBSERVED) or "value" in item or "hashes" in item


def values(item: Item) -> list[str]:
    """What an analyst would search for, also in extensions and in STIX 2.0's nested objects."""
    if not is_observable(item):
        return []
    own = {key: value for key, value in item.items() if key != "external_references"}
    found = [text for keys, text in _texts(own) if any(map(_SOUGHT.fullmatch, keys))]
    number = [f"AS{item['number']}"] if "number" in item else []
    return list(dict.fromkeys([*found, *number]))


def cited(item: Item) -> list[str]:
    """The ids and hashes in its references. Some name a CVE only in their address."""
    found = [item.get("x_mitre_id")]
    for one in item.get("external_references") or ():
        cves = _CVE.findall(f"{one.get('source_name')} {one.get('url')}")
        found += [
            one.get("external_id"),
            *map(str.upper, cves),
            *(one.get("hashes") or {}).values(),
        ]
    return list(dict.fromkeys(map(str, filter(None, found))))


def references(item: Item) -> list[str]:
    """The ids of the objects that it points at."""
    return [text for keys, text in _texts(item) if keys[-1].endswith(("_ref", "_refs"))]


def _texts(item: Item) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string, with the keys that lead to it."""
    waiting: list[tuple[tuple[str, ...], Any]] = [((), item)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [((*keys, key), inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [(keys, inner) for inner in reversed(value)]
        elif isinstance(value, str) and value:
            yield keys, value


def inherited(by_id: Mapping[Any, Item], marked: Mapping[Any, str | None]) -> dict[Any, str | None]:
    """For each observable without a marking, the most open one among all that leads to it.

    Tools often mark only the report or the observation that an address comes from.
    """
    unmarked = {name for name, item in by_id.items() if is_observable(item) and not marked[name]}

    def marking(name: object) -> str | None:
        ends = (by_id[name].get(end) for end in ("source_ref", "target_ref"))
        return tlp.strictest([marked[name], *map(marked.get, ends)])

    roots = {name: marking(name) for name in by_id if unmarked and name not in unmarked}
    found: dict[Any, str | None] = {}
    for root in sorted(roots, key=lambda name: (None, *tlp.MARKINGS).index(roots[name])):
        for name in (reached := [root]):
            new = (unmarked & {*references(by_id[name])}).difference(found)
            found |= dict.fromkeys(new, roots[root])
            reached += new
    return found
