"""Reads the markings of what has come in, and keeps TLP:RED out of the corpus and out of DVC."""

import re
from collections.abc import Iterator, Sequence

from sqlmodel import Session

from outlinevec import tlp
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import PASSING_REASONS
from outlinevec.sources import versions
from outlinevec.sources.catalog import CatalogDocument, CatalogVersion
from outlinevec.sources.incoming import IncomingStore
from outlinevec.sources.manifest import Entry, read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.updates.retrying import notice_ocr

_DETAIL = (
    "withheld for its marking; `allow_tlp_red: true` in params.yaml lets the workspace hold it"
)
_HIDDEN = re.compile(r"/raw/../([0-9a-f]{64})")


def incoming_store(workspace: Workspace, params: Params, session: Session) -> IncomingStore:
    withheld = () if params.allow_tlp_red else versions.hashes(versions.withheld(session))
    return IncomingStore(workspace.raw, workspace.state / "incoming", withheld)


def settle(workspace: Workspace, params: Params, session: Session) -> list[str]:
    """Admit or withhold each new version. Names the withheld documents that were let in before.

    Every step follows from the catalog, so the next call completes one that was cut short.
    """
    notice_ocr(workspace, params, session)
    store = incoming_store(workspace, params, session)
    before = versions.withheld_documents(session)
    if params.allow_tlp_red:
        for version in versions.unadmitted(session):
            if store.path(version.content_hash).exists():
                version.quarantine_reason = version.quarantine_detail = None
    else:
        _read_markings(workspace, params, store, session)
    session.commit()

    red, documents = versions.withheld(session), versions.withheld_documents(session)
    if waiting := store.waiting():
        cleared, barred = versions.clearances(session), versions.hashes(red)
        for file in waiting:
            if file.name in barred or file.name not in cleared:
                file.unlink()
            elif cleared[file.name] or params.allow_tlp_red:
                store.admit(file)

    stored = RawStore(workspace.raw)
    held = [
        v for v in (*red, *versions.of(session, documents)) if stored.path(v.content_hash).exists()
    ]
    _hide_from_dvc(workspace, params, versions.hashes(held), session)
    listed = read_manifest(workspace.manifest) if documents and workspace.manifest.exists() else ()
    served = {v.identity for v in held} - before | {entry.identity for entry in listed}
    return sorted(served & documents)


def _read_markings(
    workspace: Workspace, params: Params, store: IncomingStore, session: Session
) -> None:
    suspects: dict[Entry, CatalogVersion] = {}
    for version, document in versions.uncleared(session):
        if version.content_hash in store.withheld or not store.has(version.content_hash):
            continue  # it has no bytes to read
        if not tlp.may_be_red(store.path(version.content_hash).read_bytes()):
            version.cleared = True
        elif _is_worth_reading(version, document):
            entry = Entry(version.identity, version.content_hash, document.source, document.path)
            suspects[entry] = version
    for entry, outcome in _outcomes(workspace, params, store, list(suspects)):
        version = suspects[entry]
        if outcome == tlp.RED:
            version.quarantine_reason = tlp.RED
        elif isinstance(outcome, UnreadableDocument):
            version.quarantine_reason, version.quarantine_detail = outcome.reason, outcome.detail
        else:
            version.cleared = True
            if version.quarantine_reason in PASSING_REASONS:
                version.quarantine_reason = version.quarantine_detail = None
    versions.spread_withholding(session, _DETAIL)


def _is_worth_reading(version: CatalogVersion, document: CatalogDocument) -> bool:
    """What timed out or crashed is tried again only while its source has it."""
    is_current = document.present and document.content_hash == version.content_hash
    return is_current or version.quarantine_reason not in PASSING_REASONS


def _outcomes(
    workspace: Workspace, params: Params, store: RawStore, entries: Sequence[Entry]
) -> Iterator[tuple[Entry, str | UnreadableDocument | None]]:
    """Each one's marking, or the fault of this machine that keeps it from being known."""
    if not entries:
        return
    from outlinevec_flows.updates.annotation import parse_cache, read_annotations

    cache = parse_cache(workspace, params)
    for entry, result in read_annotations(workspace, params, entries, store):
        if not isinstance(result, UnreadableDocument):
            if result.marking == tlp.RED:
                cache.discard(entry)
            yield entry, result.marking
        # It would be stored and pushed all the same, so here any sign of the label is enough.
        elif (
            tlp.RED in tlp.labels_in(store.path(entry.content_hash).read_bytes())
            or tlp.RED in result.detail
        ):
            cache.discard(entry)
            yield entry, tlp.RED
        else:
            yield entry, result if result.reason in PASSING_REASONS else None


def _hide_from_dvc(workspace: Workspace, params: Params, held: set[str], session: Session) -> None:
    """What is listed stays so, since a catalog that was made anew would not know of it."""
    file, store = workspace.data / ".dvcignore", RawStore(workspace.raw)
    if not (held or file.exists()):
        return
    lines = file.read_text().splitlines() if file.exists() else []
    listed = {found[1] for found in map(_HIDDEN.fullmatch, lines) if found}
    hidden = set() if params.allow_tlp_red else (held | listed) - versions.in_use(session)
    paths = (store.path(name) for name in sorted(hidden))
    lines = [line for line in lines if not _HIDDEN.fullmatch(line)]
    lines += [f"/{path.relative_to(workspace.data)}" for path in paths if path.exists()]
    write_text(file, "".join(f"{line}\n" for line in lines))


def stop_serving(workspace: Workspace, identities: Sequence[str]) -> list[str]:
    """Returns what to tell the user."""
    if not identities:
        return []
    from outlinevec.searching import withdraw

    withdraw(workspace, identities)
    return [
        *(f"{identity} has {tlp.RED} text, and is no longer served" for identity in identities),
        "the workspace still stores what it took in of these documents, and its models may have "
        "learned them; `outlinevec forget DOCUMENT...` erases both, and `allow_tlp_red: true` in "
        "params.yaml keeps them in use",
    ]
