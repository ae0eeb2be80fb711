"""Reads a catalog: a STIX bundle, CWE's XML, or a list with `id`, `name` and `description`."""

import csv
import hashlib
import io
import json
import logging
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from outlinevec.tagging.bundles import from_bundle
from outlinevec.tagging.entries import Catalog, Entry, Example
from outlinevec.tagging.words import sentences_of

log = logging.getLogger(__name__)

_DESCRIPTIONS = ("description", "definition", "desc", "summary", "details", "meaning", "text")
_EXAMPLES = ("examples", "example")
_FORMS = "give a STIX bundle, CWE's XML, or CSV or JSON Lines with id, name and description"


def read_catalog(path: Path) -> Catalog:
    data = _content(path)
    try:
        text = decode_text(decompress(_unzipped(data))).strip()
        if text.startswith("<"):
            catalog = _from_cwe(str(path), text)
        elif text.startswith(("{", "[")):
            catalog = _from_json(str(path), text)
        else:
            catalog = _from_list(str(path), _rows(text))
    except (UnreadableDocument, ValueError, SyntaxError, csv.Error, zipfile.BadZipFile) as error:
        raise OutlinevecError(f"{path} is no catalog ({error}); {_FORMS}") from error
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OutlinevecError(f"{path} has an object of the wrong form ({error!r})") from error
    return replace(catalog, file_hash=hashlib.sha256(data).hexdigest())


def digest_of(path: Path) -> str:
    """The `digest` that `read_catalog` would give, in a small part of the time."""
    return hashlib.sha256(_content(path)).hexdigest()


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise OutlinevecError(f"the catalog {path} cannot be read: {error.strerror}") from error


def _unzipped(data: bytes) -> bytes:
    """MITRE publishes CWE as a zip of one file."""
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if len(names := archive.namelist()) != 1:
            raise ValueError("it is a zip of several files")
        return archive.open(names[0]).read(limits.MAX_FILE_BYTES + 1)


def _from_cwe(origin: str, text: str) -> Catalog:
    entries, examples, advice = [], [], list[str]()
    for item in ElementTree.fromstring(text).iterfind(".//{*}Weakness"):
        if item.get("Status") == "Deprecated":
            continue
        name = f"CWE-{item.attrib['ID']}"
        described = _within(item, "{*}Description", "{*}Extended_Description")
        entries.append(Entry(name, item.attrib["Name"], described))
        for seen in item.iterfind(".//{*}Observed_Example"):
            if said := _within(seen, "{*}Description"):
                examples.append(Example(name, said, said, _within(seen, "{*}Reference")))
        advice += sentences_of(_within(item, ".//{*}Mitigation/{*}Description"))
    return Catalog.of(origin, entries, examples=tuple(examples), asides=tuple(advice))


def _within(item: ElementTree.Element, *paths: str) -> str:
    pieces = (piece for path in paths for part in item.iterfind(path) for piece in part.itertext())
    return " ".join(" ".join(pieces).split())


def _from_json(origin: str, text: str) -> Catalog:
    first, end = json.JSONDecoder().raw_decode(text)
    if end < len(text):
        return _from_list(origin, _lines(text))
    if isinstance(first, list):
        return _from_list(origin, first)
    if "objects" in first:
        return from_bundle(origin, first["objects"])
    if "techniques" in first:  # the extract of ATT&CK that the benchmarks also read
        active = (t for t in first["techniques"] if not (t.get("revoked") or t.get("deprecated")))
        entries = (Entry(t["id"], t["name"], stix.prose(t["description"])) for t in active)
        about = {"domain": first.get("domain"), "release": first.get("version")}
        return Catalog.of(origin, entries, **{k: str(v) for k, v in about.items() if v})
    return _from_list(origin, [first])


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


def _from_list(origin: str, rows: Iterable[Any]) -> Catalog:
    """An entry's examples are a list, the lines of a cell, or one in each of its repeated rows."""
    entries, examples, unread = [], list[Example](), set[str]()
    for number, row in enumerate(rows, 1):
        given = row.items() if isinstance(row, dict) else ()
        cells = {str(name).strip("# \t").lower(): value for name, value in given}
        if lacking := [name for name in ("id", "name") if name not in cells]:
            raise BadQuery(f"{origin}: entry {number} has no `{lacking[0]}`; {_FORMS}")
        description = next(filter(None, map(cells.get, _DESCRIPTIONS)), None)
        if cells.keys().isdisjoint(_DESCRIPTIONS):
            unread |= {n for n in cells.keys() - {"name", *_EXAMPLES} if " " in _line(cells[n])}
        entries.append(entry := Entry(*map(_line, (cells["id"], cells["name"], description))))
        listed = next(filter(None, map(cells.get, _EXAMPLES)), "")
        lines = map(_line, listed if isinstance(listed, list) else str(listed).splitlines())
        examples += (Example(entry.id, line, line) for line in lines if line)
    if unread:
        columns = ", ".join(f"`{name}`" for name in sorted(unread))
        log.warning(
            "%s: not read: %s; name the descriptions' column `description`", origin, columns
        )
    return Catalog.of(origin, entries, examples=tuple(examples))


def _line(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
