"""Sources into the raw store and the catalog, and the manifest out."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from filelock import BaseFileLock, FileLock
from sqlmodel import Session

from outlinevec.errors import OutlinevecError
from outlinevec.index.withdrawals import readmit
from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources import forgetting, history, versions
from outlinevec.sources.addresses import is_web
from outlinevec.sources.catalog import CatalogSource, has_catalog, open_catalog
from outlinevec.sources.found import Quarantined
from outlinevec.sources.ingest import Intake, Source, current_entries, ingest_source
from outlinevec.sources.manifest import read_manifest, write_manifest
from outlinevec.sources.store import RawStore
from outlinevec.sources.web.fetching import Hosts
from outlinevec.sources.web.listings import is_opml
from outlinevec.sources.web.polling import poll_web
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.config.sources import LISTED, SourceParams, is_url
from outlinevec_flows.local_files.adding import add_local_files
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.services.alarms import note_failures
from outlinevec_flows.updates import withholding
from outlinevec_flows.updates.dating import dated_entries
from outlinevec_flows.updates.retrying import retry_refused
from outlinevec_flows.versioning.raw import recover_raw

log = logging.getLogger(__name__)

_OWN_FILES = (
    *("params.yaml", "dvc.yaml", "dvc.lock", "prefect.toml", "dvc_plots"),
    *("configs", "data", "models", "reports", "state"),
)
_NAMED_IN_LOG = 10


@dataclass(frozen=True)
class Polled:
    """`faults` has a line for each source or feed that failed; `read` counts the sources read."""

    documents: int
    faults: list[str]
    read: int = 0

    def require_some(self) -> None:
        if not self.read:
            raise OutlinevecError("no source could be read: " + " | ".join(self.faults))


def is_remote(workspace: Workspace, source: SourceParams) -> bool:
    """Whether reading it makes requests: it is a URL, or a local list of feeds."""
    return is_url(source.path) or is_opml(source.location(workspace))


def poll(workspace: Workspace, params: Params, confirmed: Collection[str] = ()) -> Polled:
    """Read the local and the remote sources, and write the manifest. Sources may fail.

    What is missing from the `confirmed` sources leaves the corpus, however much that is.
    """
    return _read_sources(workspace, params, confirmed, remote=True)


def take_in(workspace: Workspace, params: Params, *, remote: bool) -> int:
    """Return the number of documents. Without `remote`, such sources keep what they gave before."""
    polled = _read_sources(workspace, params, remote=remote)
    polled.require_some()
    return polled.documents


def quarantine(
    workspace: Workspace, params: Params, verdicts: Mapping[str, tuple[str, str]]
) -> None:
    """Quarantine the version that the manifest has of each identity, with a reason and a detail."""
    with locked_catalog(workspace) as session:
        for entry in read_manifest(workspace.manifest):
            if entry.identity in verdicts:
                verdict = Quarantined(entry.identity, *verdicts[entry.identity])
                versions.quarantine_version(session, entry.content_hash, verdict)
        _publish(workspace, params, session)


def release(workspace: Workspace, params: Params, identities: list[str]) -> int:
    """Take quarantined documents in again, all of them for "all", and count them."""
    with locked_catalog(workspace) as session:
        names = [source.name for source in params.sources]
        waiting = {
            version.identity: version for version in versions.quarantined_versions(session, names)
        }
        if unknown := set(identities) - {"all", *waiting}:
            raise OutlinevecError(
                f"{min(unknown)} is not in quarantine; `outlinevec status` lists what is"
            )
        barred = {
            name for name, one in waiting.items() if one.quarantine_reason in versions.UNRELEASABLE
        }
        if refused := barred.intersection(identities):
            version = waiting[min(refused)]
            raise OutlinevecError(
                f"{version.identity} cannot be released: {version.quarantine_reason}: "
                f"{version.quarantine_detail}"
            )
        chosen = waiting.keys() - barred if "all" in identities else set(identities)
        for identity in chosen:
            versions.release_version(waiting[identity])
        if chosen:
            _publish(workspace, params, session)
    return len(chosen)


def released(workspace: Workspace) -> set[str]:
    """The content hashes that the user let out of quarantine."""
    if not has_catalog(workspace.catalog):
        return set()
    with open_catalog(workspace.catalog) as session:
        return versions.released_hashes(session)


@contextmanager
def between_runs(workspace: Workspace) -> Iterator[None]:
    """Refuse during a run, whose corpus is screened. A run that starts meanwhile waits."""
    with _lock(workspace):
        with only_run(workspace):
            pass
        yield


@contextmanager
def changing_catalog(workspace: Workspace, params: Params) -> Iterator[Session]:
    """The manifest follows the change."""
    with locked_catalog(workspace) as session:
        yield session
        _publish(workspace, params, session)


def _lock(workspace: Workspace) -> BaseFileLock:
    return FileLock(workspace.state / "ingest.lock", is_singleton=True)


@contextmanager
def locked_catalog(workspace: Workspace) -> Iterator[Session]:
    with _lock(workspace), open_catalog(workspace.catalog) as session:
        forgetting.keep_out(session, workspace)
        yield session


def _publish(workspace: Workspace, params: Params, session: Session, *, empty: bool = True) -> int:
    session.commit()  # first, so that the next poll can write the manifest if this does not
    served = withholding.settle(workspace, params, session)
    for line in withholding.stop_serving(workspace, served):
        log.warning("%s", line)
    if workspace.manifest.exists():
        history.keep_split_keys(read_manifest(workspace.manifest), session)
    entries = dated_entries(workspace, params, session)
    if entries or empty or served:
        write_manifest(workspace.manifest, entries)
        readmit(workspace)
    return len(entries)


def _read_sources(
    workspace: Workspace, params: Params, confirmed: Collection[str] = (), *, remote: bool
) -> Polled:
    if not params.sources:
        raise OutlinevecError(
            f"the corpus is empty: add `sources` to {workspace.params}, or feeds to {LISTED}"
        )
    add_local_files(workspace, params)
    hosts, read, unpolled = Hosts(), 0, False
    faults: list[str] = []
    with locked_catalog(workspace) as session:
        names = [source.name for source in params.sources]
        held = current_entries(session, names), versions.quarantined_versions(session, names)
        recover_raw(workspace, (one.content_hash for kind in held for one in kind))
        for given in params.sources:
            state = _state(workspace, params, given, session)
            if state.address and not remote:
                read, unpolled = read + 1, unpolled or state.last_read is None
                continue
            try:
                intake = _read(workspace, params, given, state, hosts, session, confirmed)
            except OutlinevecError as error:
                state.faults = [f"{error}; {_remedy(given)}"]
            else:
                state.faults, state.last_read, read = intake.faults, datetime.now(UTC), read + 1
                _report(given, intake)
            session.commit()
            faults += [f"source {given.name}: {fault}" for fault in state.faults]
        note_failures(workspace, params, session)
        for fault in faults if read else ():
            log.warning("%s (its earlier documents are kept)", fault)
        documents = _publish(workspace, params, session, empty=bool(read) and not faults)
        _report_unadmitted(params, session)
        retry_refused(workspace, params)
    if unpolled and not documents:
        raise OutlinevecError("the corpus is empty; `outlinevec ingest` polls the remote sources")
    return Polled(documents, faults, read)


def _state(
    workspace: Workspace, params: Params, given: SourceParams, session: Session
) -> CatalogSource:
    known = session.get(CatalogSource, given.name)
    state = known or CatalogSource(name=given.name)
    # A list of feeds that has been damaged is still no document.
    remote = state.address == given.shown or is_remote(workspace, given)
    state.address = given.shown if remote else None
    session.add(state)
    if state.address:
        names = [source.name for source in params.sources]
        history.follow_rename(given.name, state.address, names, session)
        if known is None and workspace.manifest.exists():
            own = (one for one in read_manifest(workspace.manifest) if one.source == given.name)
            history.adopt(own, RawStore(workspace.raw), session)
    session.commit()
    return state


def _read(
    workspace: Workspace,
    params: Params,
    given: SourceParams,
    state: CatalogSource,
    hosts: Hosts,
    session: Session,
    confirmed: Collection[str],
) -> Intake:
    store, address = withholding.incoming_store(workspace, params, session), given.address()
    location = address or given.location(workspace)
    source = Source(
        given.name,
        location,
        given.url,
        given.exclude,
        given.share,
        given.text_column,
        rivals={other.name for other in params.sources} - {given.name},
        formats=FORMATS,
    )
    if not (is_web(address) if address else state.address):
        source = replace(source, confirmed=given.name in confirmed)
        return ingest_source(source, store, session, {workspace.root / own for own in _OWN_FILES})
    return poll_web(source, given, hosts, source.rivals, store, session)


def _remedy(source: SourceParams) -> str:
    if source.path.startswith(("data/corpora/", "data/benchmarks/")):
        return "run `outlinevec data fetch`"
    if is_url(source.path):
        return "the next poll tries again"
    return "check `sources` in params.yaml"


def _report_unadmitted(params: Params, session: Session) -> None:
    waiting = versions.quarantined_versions(session, [source.name for source in params.sources])
    barred = [one for one in waiting if one.quarantine_reason in versions.UNRELEASABLE]
    for one in barred[:_NAMED_IN_LOG]:
        log.warning(
            "quarantined %s: %s: %s", one.identity, one.quarantine_reason, one.quarantine_detail
        )
    if len(barred) > _NAMED_IN_LOG:
        log.warning("%d such documents in all; `outlinevec status --json` lists them", len(barred))


def _report(source: SourceParams, intake: Intake) -> None:
    counts = {
        "new": 0,
        **intake.counts,
        **({"quarantined": len(intake.quarantined)} if intake.quarantined else {}),
    }
    log.info("%s: %s", source.name, ", ".join(f"{n} {what}" for what, n in counts.items()))
    for item in list(intake.quarantined.values())[:_NAMED_IN_LOG]:
        place = item.path if ":/" in item.path else f"{source.shown.rstrip('/')}/{item.path}"
        log.warning("quarantined %s: %s: %s", place, item.reason, item.detail)
