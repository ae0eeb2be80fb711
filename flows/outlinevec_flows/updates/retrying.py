"""Tries again what `annotate` refused for a cause that may have gone, which DVC cannot see."""

import logging
from contextlib import suppress
from pathlib import Path

from sqlmodel import Session

from outlinevec.document import Annotation
from outlinevec.errors import OutlinevecError
from outlinevec.limits import PASSING_REASONS
from outlinevec.sources.catalog import CatalogVersion
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import check_format, read_json, write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

log = logging.getLogger(__name__)

FORMAT = 1
_RECORD = "retried.json"  # which is part of that stage's fingerprint


def retry_refused(workspace: Workspace, params: Params) -> None:
    """What can now be read makes that stage stale, and is new to a retraining."""
    if not (workspace.manifest.exists() and (refused := _refused(workspace))):
        return
    from outlinevec_flows.updates.annotation import read_annotations
    from outlinevec_flows.updates.arrivals import unlearn

    listed, store = read_manifest(workspace.manifest), RawStore(workspace.raw)
    entries = [one for one in listed if one.identity in refused and store.has(one.content_hash)]
    outcomes = read_annotations(workspace, params, entries, store)
    if read := {one.content_hash for one, result in outcomes if isinstance(result, Annotation)}:
        log.info("%d documents that were refused can now be read", len(read))
        unlearn(workspace, read)
        _make_stale(workspace)


def notice_ocr(workspace: Workspace, params: Params, session: Session) -> None:
    """Once OCR is there, scanned pages are read, and may show a marking that none could see."""
    if _record(workspace)["ocr"]:
        return
    from outlinevec.reading import tesseract

    if tesseract.lacking():
        return
    store, cache = RawStore(workspace.raw), None
    for entry in read_manifest(workspace.manifest) if workspace.manifest.exists() else ():
        if _is_pdf(store.path(entry.content_hash)):
            from outlinevec.structure.parse_cache import Head
            from outlinevec_flows.updates.annotation import parse_cache

            cache = cache or parse_cache(workspace, params)
            if not isinstance(head := cache.head(entry), Head) or head.unread:
                cache.discard(entry)
                if version := session.get(CatalogVersion, (entry.identity, entry.content_hash)):
                    version.cleared = version.dated = False
    session.commit()
    _make_stale(workspace, ocr=True)


def _is_pdf(file: Path) -> bool:
    """Or may be, once it is unpacked."""
    with suppress(FileNotFoundError), file.open("rb") as stream:
        return b"%PDF-" in (head := stream.read(1024)) or head.startswith(b"\x1f\x8b")
    return False


def _record(workspace: Workspace) -> dict[str, int]:
    if not (path := workspace.state / _RECORD).exists():
        return {"times": 0, "ocr": False}
    stored: dict[str, int] = read_json(path)
    check_format(path, stored["format"], FORMAT)
    return stored


def _make_stale(workspace: Workspace, *, ocr: bool = False) -> None:
    before = _record(workspace)
    after = {"format": FORMAT, "times": before["times"] + 1, "ocr": ocr or before["ocr"]}
    write_json(workspace.state / _RECORD, after)


def _refused(workspace: Workspace) -> set[str]:
    try:
        quarantine = read_json(workspace.corpus / "corpus.json")["quarantine"]
    except (FileNotFoundError, OutlinevecError):
        return set()  # the stage will run anyway
    return {row["path"] for row in quarantine if row["reason"] in PASSING_REASONS}
