"""The upgrade of a workspace that took its documents in without reading their markings."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path

from sqlmodel import Session

from outlinevec import tlp
from outlinevec.reading import stix
from outlinevec.reading.dumps import read_collection
from outlinevec.sources import versions
from outlinevec.sources.catalog import CatalogDocument, CatalogVersion, has_catalog
from outlinevec.sources.files import read_file
from outlinevec.sources.found import Found
from outlinevec.sources.ingest import present_documents
from outlinevec.sources.manifest import read_manifest, write_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params, read_params
from outlinevec_flows.updates import intake, withholding

_PARTS = (b'{"objects"', b'{"outlinevec"')


def withhold_stored(workspace: Workspace) -> list[str]:
    """Take TLP:RED documents out of the manifest and the index, and name them."""
    params = read_params(workspace)
    if params.allow_tlp_red or not (workspace.manifest.exists() and has_catalog(workspace.catalog)):
        return []
    with intake.locked_catalog(workspace) as session:
        _withhold_parts_of_dumps(workspace, params, session)
        lines = withholding.stop_serving(workspace, withholding.settle(workspace, params, session))
        red = versions.withheld_documents(session)
        entries = read_manifest(workspace.manifest)
        write_manifest(workspace.manifest, (one for one in entries if one.identity not in red))
    return lines


def _withhold_parts_of_dumps(workspace: Workspace, params: Params, session: Session) -> None:
    """Rows and STIX objects were stored without some markings, so their files are read again."""
    store = RawStore(workspace.raw)
    for source in (source for source in params.sources if not source.address()):
        parts: defaultdict[str, dict[str, CatalogDocument]] = defaultdict(dict)
        for document in present_documents(session, [source.name]):
            if document.file not in (None, document.path) and _is_part(
                store.path(document.content_hash)
            ):
                parts[document.file or ""][document.path] = document
        location, split = (
            source.location(workspace),
            partial(read_collection, column=source.text_column),
        )
        for name, documents in parts.items():
            read = read_file(location / name if location.is_dir() else location, name, split)
            pieces = [one for one in read if isinstance(one, Found)]
            found = {one.renamed or one.path: one.content for one in pieces}
            if not any(tlp.RED in tlp.labels_in(content) for content in found.values()):
                continue
            for document in (documents[path] for path in documents.keys() & found.keys()):
                if _held_red(store.path(document.content_hash).read_bytes(), found[document.path]):
                    key = document.identity, document.content_hash
                    session.get_one(CatalogVersion, key).quarantine_reason = tlp.RED


def _is_part(file: Path) -> bool:
    if not file.exists():
        return False
    with file.open("rb") as stream:
        return stream.read(20).startswith(_PARTS)


def _held_red(stored: bytes, now: bytes) -> bool:
    """Whether it is marked so, or has lost a relationship or a name that is."""
    part = json.loads(now) if now.startswith(_PARTS) else {}
    marking: str | None = part.pop("tlp", None) or part.pop(stix.MARKING, None)
    if marking == tlp.RED or "objects" not in part:
        return marking == tlp.RED
    before, after = (
        {*one.get(stix.NAMES, ()), *map(json.dumps, one["objects"])}
        for one in (json.loads(stored), part)
    )
    return not before <= after
