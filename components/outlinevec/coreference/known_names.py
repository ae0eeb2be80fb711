"""A workspace's known names as sets of aliases, for search. ATT&CK is large, so they are cached."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from outlinevec.errors import OutlinevecError
from outlinevec.storage import read_json, write_json
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.coreference.gazetteer import Entry

log = logging.getLogger(__name__)

FORMAT = 1
_Made = TypeVar("_Made")
_EVERYDAY = 1_000_000  # the count of a word that only ATT&CK's prose has, such as "cmd"


def known_names(workspace: Workspace, catalog: Path | None, make: Callable[..., _Made]) -> _Made:
    """`make` takes the `sets` and the `everyday` names, and is called when a file has changed.

    The tagger's `catalog` counts too, if it is ATT&CK.
    """
    from outlinevec.coreference.gazetteer import name_files

    files = [*filter(Path.is_file, filter(None, [catalog])), *name_files(workspace, ())]
    states = [f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files]
    key = "\n".join([str(FORMAT), *states])
    made: _Made = _cached(workspace, catalog, tuple(files), key, make)
    return made


@lru_cache(1)
def _cached(
    workspace: Workspace,
    catalog: Path | None,
    files: Sequence[Path],
    key: str,
    make: Callable[..., _Made],
) -> _Made:
    from outlinevec.coreference.gazetteer import Gazetteer

    if not files:
        return make(sets=[], everyday={})
    path = workspace.state / "aliases.json"
    if path.exists() and (stored := read_json(path))["key"] == key:
        return make(**stored["names"])
    entries, plain, is_whole = list["Entry"](), set[str](), True
    for file in files:
        try:
            gazetteer = Gazetteer([file])
        except OutlinevecError as error:
            if file != catalog:
                log.warning("search goes on without its aliases: %s", error)
                is_whole = False
        else:
            entries, plain = entries + gazetteer.listed, plain | gazetteer.plain
    sets = _sets(entries)
    names = {"sets": sets, "everyday": _everyday((name for own in sets for name in own), plain)}
    if is_whole and workspace.is_writable:
        write_json(path, {"key": key, "names": names})
    return make(**names)


def _sets(entries: list["Entry"]) -> list[list[str]]:
    """A name that ATT&CK gives to several things is that of the one it heads, or else a group's.

    A line of the user's joins every set that has one of its names.
    """
    from outlinevec.coreference.gazetteer import name_key

    owners, spelled = dict[str, str](), dict[str, str]()
    attack = sorted((one for one in entries if not one.trusted), key=lambda e: e.type != "group")
    for part in (slice(1), slice(1, None)):
        for entry in attack:
            short = [name.removesuffix(" Group").removesuffix(" Team") for name in entry.names[:1]]
            for name in (*entry.names[part], *(short if part.start else ())):
                owners.setdefault(name_key(name.split()), name_key(entry.names[0].split()))
                spelled.setdefault(name.lower(), name)
    for entry in (one for one in entries if one.trusted):
        keys = [name_key(name.split()) for name in entry.names]
        joined = {owners.setdefault(key, key) for key in keys}
        owners |= {key: keys[0] for key, owner in owners.items() if owner in joined}
        spelled |= {name.lower(): name for name in entry.names}
    sets = dict[str, list[str]]()
    for name in spelled.values():
        sets.setdefault(owners[name_key(name.split())], []).append(name)
    return [names for names in sets.values() if len(names) > 1]


def _everyday(names: Iterable[str], plain: set[str]) -> dict[str, int]:
    from spellchecker import SpellChecker

    counts = dict.fromkeys(plain, _EVERYDAY) | dict(SpellChecker().word_frequency.dictionary)
    return {
        name: counts.get(name.lower(), 0)
        for name in names
        if all(word in counts for word in name.lower().split())
    }
