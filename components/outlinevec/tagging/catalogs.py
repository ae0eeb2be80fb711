"""Reads a catalog: a STIX bundle, CWE's XML, or a list with `id`, `name` and `description`."""

import csv
import io
import json
import logging
import zipfile
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from outlinevec import limits
from outlinevec.decoding import decode_text
from outlinevec.errors import BadQuery, OutlinevecError, UnreadableDocument
from outlinevec.reading import stix
from outlinevec.reading.delimited import rows_of
from outlinevec.reading.detection import decompress
from outlinevec.tagging.entries import Catalog, Entry

log = logging.getLogger(__name__)

_DESCRIPTIONS = ("description", "definition", "desc", "summary", "details", "meaning", "text")
_FORMS = "give a STIX bundle, CWE's XML, or CSV or JSON Lines with id, name and description"
_DOMAINS = {"mitre-mobile-attack": "mobile-attack", "mitre-ics-attack": "ics-attack"}


def read_catalog(path: Path) -> Catalog:
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES + 1)
        text = decode_text(decompress(_unzipped(data))).strip()
        if text.startswith("<"):
            return Catalog.of(str(path), _weaknesses(text))
        if text.startswith(("{", "[")):
            return _from_json(str(path), text)
        return Catalog.of(str(path), _listed(str(path), _rows(text)))
    except OSError as error:
        raise OutlinevecError(f"the catalog {path} cannot be read: {error.strerror}") from error
    except (UnreadableDocument, ValueError, SyntaxError, csv.Error, zipfile.BadZipFile) as error:
        raise OutlinevecError(f"{path} is no catalog ({error}); {_FORMS}") from error
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OutlinevecError(f"{path} has an object of the wrong form ({error!r})") from error


def _unzipped(data: bytes) -> bytes:
    """MITRE publishes CWE as a zip of one file."""
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if len(names := archive.namelist()) != 1:
            raise ValueError("it is a zip of several files")
        return archive.open(names[0]).read(limits.MAX_FILE_BYTES + 1)


def _weaknesses(text: str) -> Iterator[Entry]:
    for item in ElementTree.fromstring(text).iterfind(".//{*}Weakness"):
        if item.get("Status") != "Deprecated":
            parts = (*item.iterfind("{*}Description"), *item.iterfind("{*}Extended_Description"))
            words = " ".join(piece for part in parts for piece in part.itertext()).split()
            yield Entry(f"CWE-{item.attrib['ID']}", item.attrib["Name"], " ".join(words))


def _from_json(origin: str, text: str) -> Catalog:
    first, end = json.JSONDecoder().raw_decode(text)
    if end < len(text):
        return Catalog.of(origin, _listed(origin, _lines(text)))
    if isinstance(first, list):
        return Catalog.of(origin, _listed(origin, first))
    if "objects" in first:
        return _from_bundle(origin, first["objects"])
    if "techniques" in first:  # the extract of ATT&CK that the benchmarks also read
        active = (t for t in first["techniques"] if not (t.get("revoked") or t.get("deprecated")))
        entries = (Entry(t["id"], t["name"], stix.prose(t["description"])) for t in active)
        about = {"domain": first.get("domain"), "release": first.get("version")}
        return Catalog.of(origin, entries, **{k: str(v) for k, v in about.items() if v})
    return Catalog.of(origin, _listed(origin, [first]))


def _from_bundle(origin: str, objects: list[dict[str, Any]]) -> Catalog:
    """Its techniques or, if it has none, whatever has a name and a description."""
    named = [item for item in stix.current(objects) if item.get("name")]
    chosen = [item for item in named if item["type"] == "attack-pattern"] or [
        item for item in named if item.get("description") and item["type"] != "identity"
    ]
    chains = {p["kill_chain_name"] for item in chosen for p in item.get("kill_chain_phases", ())}
    about = {"domain": _DOMAINS[min(chains)]} if chains and chains <= _DOMAINS.keys() else {}
    for item in named:
        if item["type"] == "x-mitre-collection":
            about["release"] = str(item.get("x_mitre_version", ""))
    entries = (
        Entry(stix.public_id(item), item["name"], stix.prose(item.get("description", "")))
        for item in chosen
    )
    return Catalog.of(origin, entries, **about)


def _lines(text: str) -> Iterator[Any]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield json.loads(line)
            except ValueError as error:
                raise ValueError(f"line {number} is not JSON") from error


def _rows(text: str) -> Iterator[dict[str, str]]:
    header, *rows = rows_of(text) or [[]]
    for number, row in enumerate(rows, 1):
        if any(row[len(header) :]):
            raise ValueError(f"row {number} has more cells than the header; quote its text")
        yield dict(zip_longest(header, row[: len(header)], fillvalue=""))


def _listed(origin: str, rows: Iterable[Any]) -> Iterator[Entry]:
    unread: set[str] = set()
    for number, row in enumerate(rows, 1):
        given = row.items() if isinstance(row, dict) else ()
        cells = {str(name).strip("# \t").lower(): value for name, value in given}
        if lacking := [name for name in ("id", "name") if name not in cells]:
            raise BadQuery(f"{origin}: entry {number} has no `{lacking[0]}`; {_FORMS}")
        description = next(filter(None, map(cells.get, _DESCRIPTIONS)), None)
        if cells.keys().isdisjoint(_DESCRIPTIONS):
            unread |= {n for n, v in cells.items() if n != "name" and " " in str(v).strip()}
        values = (cells["id"], cells["name"], description)
        yield Entry(*(" ".join(str("" if v is None else v).split()) for v in values))
    if unread:
        columns = ", ".join(f"`{name}`" for name in sorted(unread))
        log.warning(
            "%s: not read: %s; name the descriptions' column `description`", origin, columns
        )
