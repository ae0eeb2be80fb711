"""Finds the outputs that have certain documents, and deletes them from DVC's cache and remote.

An output goes whole, and no snapshot is edited. One whose corpus had the documents loses all its
data. One that only had their bytes in its raw store loses that output, which a restore can replace.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.versioning.objects import Objects, ObjectStore, Snapshot
from outlinevec_flows.versioning.snapshots import MANIFEST, RAW

if TYPE_CHECKING:
    from outlinevec.registry.store import Store


class Scrubber:
    """`hashes` name the documents' bytes in the raw store."""

    def __init__(self, objects: Objects, hashes: Collection[str]) -> None:
        self._objects, self._hashes = objects, hashes

    def raw_files(self, snapshot: Snapshot) -> dict[str, str] | None:
        """DVC's hash of each of their files in its raw store. None if that output is gone."""
        files = self._objects.listing(snapshot.get(RAW, ""))
        named = {PurePosixPath(file["relpath"]).name: file["md5"] for file in files}
        return {name: named[name] for name in self._hashes if name in named} if named else None

    def in_corpus(self, snapshot: Snapshot) -> bool | None:
        """None if its manifest is gone."""
        content = self._objects.read(snapshot[MANIFEST]) if MANIFEST in snapshot else None
        if content is None:
            return None
        rows = map(json.loads, content.splitlines())
        return any(row.get("content_hash") in self._hashes for row in rows)

    def suspects(self, searched: Iterable[Snapshot]) -> set[str]:
        """The objects of those that may have the documents, but for other documents' raw files."""
        found = set()
        for snapshot in searched:
            if (held := self.raw_files(snapshot)) is None or held or self.in_corpus(snapshot):
                made = (digest for path, digest in snapshot.items() if path != RAW)
                found |= {*snapshot.values(), *(held or {}).values(), *self._objects.reached(made)}
        return found

    def scrub(self, store: "Store | None", suspects: Iterable[str], spared: Iterable[str]) -> None:
        """Keep the clean part of every registry's snapshots, and the `spared` outputs.

        A store that lies outside the workspace loses only suspects. Those that are given were found
        beforehand, since a folder's files cannot be found once its own object is gone.
        """
        objects, (claimed, others) = self._objects, self._objects.claims(store)
        kept = [*snapshots.registered(store).values()] if store else []
        known = [*kept, *others, *(claimed or ())]
        clean = (digest for snapshot in (*kept, *others) for digest in self._clean_part(snapshot))
        needed = objects.reached([*clean, *spared])
        needed -= {digest for one in known for digest in (self.raw_files(one) or {}).values()}
        doomed = self.suspects(known).union(suspects) - needed

        def unneeded(place: ObjectStore) -> set[str]:
            return place.all() - needed if place.inside else place.among(doomed)

        try:
            if objects.remote:
                objects.remote.remove(unneeded(objects.remote))
        finally:
            objects.cache.remove(unneeded(objects.cache))
        if store:
            objects.claim(store, kept)

    def _clean_part(self, snapshot: Snapshot) -> Iterator[str]:
        if held := self.raw_files(snapshot):
            files = {file["md5"] for file in self._objects.listing(snapshot[RAW])}
            yield from files.difference(held.values())
        elif RAW in snapshot:
            yield snapshot[RAW]
        if self.in_corpus(snapshot) is False:
            yield from (digest for path, digest in snapshot.items() if path != RAW)


def outputs(stages: Mapping[str, Any]) -> dict[str, str]:
    """A user's output that lies elsewhere may have no such hash."""
    outs = (out for stage in stages.values() for out in stage.get("outs", ()))
    return {out["path"]: out["md5"] for out in outs if "md5" in out}


def keep_only(workspace: Workspace, stages: Mapping[str, Any]) -> None:
    """DVC then runs the other stages again, and no result of theirs passes for a current one."""
    from dvc.utils.serialize import dump_yaml

    with replacing(workspace.root / "dvc.lock") as draft:
        dump_yaml(draft, {"schema": "2.0", "stages": dict(stages)})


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
