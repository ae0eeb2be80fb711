"""Finds a page by its name, where a link's path is not its file's.

Jekyll and Hugo serve a post under its date and slug, and Hugo's `ref`, Obsidian and wikis link to
a bare name or title.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_DATED = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)[-_](.+)")
_LANGUAGE = re.compile(r"(?:/_?index)?\.[a-z]{2}(?:-[a-z]{2})?$")  # Hugo's post.en.md
_INDEXES = {"tag", "tags", "category", "categories", "author", "authors", "topics", "series"}
_OWN_WORDS = 3  # a slug this long is one post's, on whichever host


@dataclass(frozen=True, slots=True)
class _Named:
    identity: str
    page: str
    steps: tuple[str, ...]  # the folders above it, and its name
    day: tuple[int, ...]


class PageNames:
    def __init__(self) -> None:
        self._named: defaultdict[tuple[str, str], list[_Named]] = defaultdict(list)
        self._titled: defaultdict[tuple[str, str], list[_Named]] = defaultdict(list)

    def add(
        self, identity: str, source: str, page: str, title: str, aliases: Iterable[str]
    ) -> None:
        """`page` is its path, without an extension or `index`."""
        steps, day = _parts(_LANGUAGE.sub("", page))
        for name in {*steps[-1:], *(step for alias in aliases for step in _parts(alias)[0][-1:])}:
            self._named[source, name].append(_Named(identity, page, (*steps[:-1], name), day))
        self._titled[source, _key(title)].append(_Named(identity, page, (_key(title),), day))

    def find(self, source: str, page: str, origin: str, *, abroad: bool) -> str | None:
        """`origin` is the linking file. A link `abroad` names a host, which may be its own."""
        steps, day = _parts(page)
        if not steps or not any(map(str.isalpha, steps[-1])):
            return None
        found = self._named.get((source, steps[-1]), [])
        if day:
            found = [one for one in found if not one.day or _near(day, one.day)]
        words, dated = steps[-1].count("-") + 1, [one for one in found if day and one.day]
        if abroad:
            found = dated or (found if words + bool(day) >= _OWN_WORDS else [])
        else:
            ending = [one for one in found if one.steps[-len(steps) :] == steps]
            # MkDocs and Hugo make a post's address from its date and title.
            titled = self._titled.get((source, steps[-1] if day else _key(page)), [])
            posts = [one for one in found if one.day and _INDEXES.isdisjoint(steps)]
            found = dated or ending or (found if words > 1 or day else posts) or titled
        return _nearest(found, origin)


def _parts(page: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Its steps, the last without a date, and as much of a date as it has."""
    *folders, name = [step for step in page.split("/") if step not in ("", ".", "..")] or [""]
    day: Sequence[str] = ()
    if dated := _DATED.fullmatch(name):
        *day, name = dated.groups()
    elif nested := re.search(r"(?:^|/)((?:19|20)\d\d(?:/\d\d?){0,2})$", "/".join(folders)):
        day = nested[1].split("/")
    return tuple(filter(None, map(_key, (*folders, name)))), tuple(map(int, day))


def _key(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


def _near(one: Sequence[int], other: Sequence[int]) -> bool:
    """A time zone can move a post's address by a day."""
    return all(abs(a - b) <= slack for a, b, slack in zip(one, other, (0, 0, 1), strict=False))


def _nearest(found: Sequence[_Named], origin: str) -> str | None:
    """The one that shares most folders with the linking file. None if two do."""
    shared = {one.identity: len(posixpath.commonpath([one.page, origin])) for one in found}
    best = [identity for identity, length in shared.items() if length == max(shared.values())]
    return best[0] if len(best) == 1 else None
