"""What a text states outright: a catalog's ids, and those of its names that are no common words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from outlinevec.spelling import plain
from outlinevec.tagging.entries import Catalog

_MOST_WORDS = 16
_WORD = re.compile(r"[^\W_]+")


def _phrase(text: str) -> str:
    return " ".join(_WORD.findall(plain(text)))


class _Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._known = {one for one in phrases if one and one.count(" ") < _MOST_WORDS}
        self._longest = Counter[str]()
        for first, *rest in map(str.split, self._known):
            self._longest[first] = max(self._longest[first], 1 + len(rest))

    def within(self, text: str) -> Iterator[str]:
        """The longest at each place, so T1059.001 does not also state T1059."""
        words, end = _WORD.findall(plain(text)), 0
        for start, word in enumerate(words):
            if start >= end and word in self._longest:
                for size in range(self._longest[word], 0, -1):
                    if (found := " ".join(words[start : start + size])) in self._known:
                        end = start + size
                        yield found
                        break


def name_shares(catalog: Catalog, nothing: Iterable[str]) -> dict[str, tuple[int, float]]:
    """By name, its entry's place, and how often the catalog's own texts mean the entry by it.

    That tells "Keylogging" from "Server". A name that several groups have states none of them.
    """
    bearers = defaultdict[str, list[int]](list)
    for place, entry in enumerate(catalog.entries):
        bearers[_phrase(entry.name)].append(place)
    names, groups = _Phrases(bearers), catalog.groups
    labelled = [(e.general, groups[catalog.places[e.entry]]) for e in catalog.examples]
    labelled += [(text, -1) for text in nothing]
    uses = [(name, group) for text, group in labelled for name in set(names.within(text))]
    for entry, group in zip(catalog.entries, groups, strict=True):
        # With its capitals, a name in a description refers to the entry that bears it.
        uses += [(n, group) for n in set(names.within(entry.description)) if n in entry.description]
    used, meant = Counter(name for name, _ in uses), Counter(uses)
    return {
        name: (own[0], (meant[name, groups[own[0]]] + 1) / (used[name] + 1))
        for name, own in bearers.items()
        if len({groups[place] for place in own}) == 1
    }


class Statements:
    def __init__(self, catalog: Catalog, shares: Mapping[str, tuple[int, float]]) -> None:
        """An id needs a letter and a digit, or else every "1" would state one."""
        ids = ((_phrase(name), place) for name, place in catalog.places.items())
        self._ids = {n: place for n, place in ids if re.search(r"\d", n) and re.search("[a-z]", n)}
        self._shares, self._phrases = shares, _Phrases([*self._ids, *shares])

    def within(self, text: str) -> tuple[list[int], dict[int, float]]:
        """The places of the entries whose ids it has, and of those whose names, with the shares."""
        found = list(dict.fromkeys(self._phrases.within(text)))
        names = dict(self._shares[name] for name in found if name in self._shares)
        return [self._ids[name] for name in found if name in self._ids], names
