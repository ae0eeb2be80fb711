"""Takes documents out of the registered versions' snapshots, and out of DVC's cache and remote."""

import json
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from outlinevec.errors import OutlinevecError
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.versioning.objects import Objects, ObjectStore, Snapshot, is_folder

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

_RAW, _MANIFEST = "data/raw", "data/manifest.jsonl"


class Scrubber:
    """`hashes` name the documents' bytes in the raw store."""

    def __init__(self, objects: Objects, hashes: Collection[str]) -> None:
        self._objects, self._hashes = objects, hashes

    def raw_files(self, snapshot: Snapshot) -> dict[str, str]:
        """DVC's hash of each of the documents' files that its raw store has, by content hash."""
        files = self._objects.listing(snapshot.get(_RAW, ""))
        named = {PurePosixPath(file["relpath"]).name: file["md5"] for file in files}
        return {name: named[name] for name in self._hashes if name in named}

    def in_corpus(self, snapshot: Snapshot) -> bool:
        """Where the manifest is lost, it may have been."""
        lines = self._manifest(snapshot)
        return any(map(self._names_one, lines)) if lines else bool(self.raw_files(snapshot))

    def _manifest(self, snapshot: Snapshot) -> list[bytes]:
        content = self._objects.read(snapshot[_MANIFEST]) if _MANIFEST in snapshot else None
        return (content or b"").splitlines(keepends=True)

    def _names_one(self, line: bytes) -> bool:
        return json.loads(line).get("content_hash") in self._hashes

    def scrub(self, store: "Store | None", spared: Iterable[str], doomed: Iterable[str]) -> None:
        """`spared` are the user's outputs, and `doomed` those that were made from the documents.

        If this is cut short, `doomed` and the claim still lead the next attempt to what is left.
        """
        objects, locks = self._objects, snapshots.registered_locks(store) if store else {}
        claimed, others = objects.claims(store)
        stored = {run: snapshots.of_stages(lock["stages"]) for run, lock in locks.items()}
        changed = {run: self._without(locks[run]) for run in locks if self.raw_files(stored[run])}
        kept = [snapshots.of_stages(lock["stages"]) for lock in (locks | changed).values()]
        pushed = [*(claimed or ()), *stored.values()]
        if store:
            objects.claim(store, [*pushed, *kept])
            for run, lock in changed.items():
                snapshots.replace_lock(store, run, lock)

        theirs = [self._clean_part(snapshot) for snapshot in others]
        needed = objects.reached(
            [digest for snapshot in (*kept, *theirs) for digest in snapshot.values()] + [*spared]
        )
        everyone = (*pushed, *others)
        needed -= {digest for one in everyone for digest in self.raw_files(one).values()}
        known = objects.reached([*doomed, *(digest for one in everyone for digest in one.values())])

        def unneeded(place: ObjectStore) -> set[str]:
            return place.all() - needed if place.inside else place.among(known - needed)

        try:
            if objects.remote:
                objects.remove(objects.remote, unneeded(objects.remote))
        except (OutlinevecError, OSError):  # a folder's list has no text, and is needed again
            objects.cache.remove({one for one in unneeded(objects.cache) if not is_folder(one)})
            raise
        objects.cache.remove(unneeded(objects.cache))
        if store:
            objects.claim(store, kept)

    def _clean_part(self, snapshot: Snapshot) -> Snapshot:
        """Another workspace's snapshot loses what was made from the documents, and no more."""
        if not self.in_corpus(snapshot):
            return snapshot
        return {path: digest for path, digest in snapshot.items() if path in (_RAW, _MANIFEST)}

    def _without(self, lock: Any) -> Any:
        """Its raw store and manifest lack the documents, and it names nothing made from them."""
        lock, objects = deepcopy(lock), self._objects
        snapshot = snapshots.of_stages(lock["stages"])
        gone = set(self.raw_files(snapshot).values())
        files = [file for file in objects.listing(snapshot[_RAW]) if file["md5"] not in gone]
        listing = json.dumps(files, sort_keys=True).encode()
        new = {_RAW: {"md5": objects.write(listing, folder=True), "nfiles": len(files)}}
        if self.in_corpus(snapshot):
            text = b"".join(line for line in self._manifest(snapshot) if not self._names_one(line))
            new[_MANIFEST] = {"md5": objects.write(text), "size": len(text)}
            lock["stages"] = {"ingest": lock["stages"]["ingest"], **studies(lock["stages"])}
        for out in lock["stages"]["ingest"]["outs"]:
            out.update(new.get(out["path"], {}))
        return lock


def outputs(stages: Mapping[str, Any]) -> dict[str, str]:
    """A user's output that lies elsewhere may have no such hash."""
    outs = (out for stage in stages.values() for out in stage.get("outs", ()))
    return {out["path"]: out["md5"] for out in outs if "md5" in out}


def studies(stages: Mapping[str, Any]) -> dict[str, Any]:
    """Their outputs hold only numbers."""
    return {name: stage for name, stage in stages.items() if name.startswith("tune@")}


def goes_on_from_earlier(stages: Mapping[str, Any]) -> bool:
    """Whether a model of this dvc.lock had a parent, or was trained on an earlier corpus."""
    made = outputs(stages)
    return any(
        dep.get("nfiles", 0) > 1
        if dep.get("path", "").startswith("data/parents/")
        else dep.get("path") in made and made[dep["path"]] != dep.get("md5")
        for name, stage in stages.items()
        if name.startswith("train@")
        for dep in stage["deps"]
    )
