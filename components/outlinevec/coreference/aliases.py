"""Which of a document's names are for one entity."""

import re
from collections.abc import Iterator, Sequence

from outlinevec.coreference.cues import stated_aliases
from outlinevec.coreference.gazetteer import Entry, name_key
from outlinevec.coreference.names import Name

_SUFFIX = re.compile(r"(?<=\w{4})(?:rat|stealer|logger|ransomware|group|gang|inc|corp|ltd)$")


def _pairs(names: Sequence[Name], outlines: Sequence[str]) -> Iterator[tuple[int, int]]:
    for outline in outlines:
        for one, other in stated_aliases(outline):
            # "TA999, also known as Zorvex" does not make the group its malware.
            if not (names[one].pattern == "group" and names[other].types[:1] == ("malware",)):
                yield one, other
        for one, other in stated_aliases(outline, bracketed=True):
            initials = "".join(word[0] for word in names[one].words if word[0].isupper())
            both = {*names[one].types[:1], *names[other].types[:1]}
            if names[other].words == [initials] or both in ({"vulnerability"}, {"group"}):
                yield one, other
    known: dict[str | Entry, int] = {}
    for number, name in enumerate(names):
        if name.types:  # "Raccoon Stealer" is "Raccoon"
            yield known.setdefault(_SUFFIX.sub("", name_key(name.words)), number), number
        if name.entry and name.entry.type in name.types[:1]:
            yield known.setdefault(name.entry, number), number
    people = {number: name for number, name in enumerate(names) if name.types in ((), ("person",))}
    parts: dict[str, int] = {}
    for number, name in people.items():
        for word in (name.words[0], name.words[-1]) if name.words[1:] and not name.plain else ():
            parts.setdefault(word, number)
    for number, name in people.items():
        if len(name.words) == 1 and name.words[0] in parts:  # a surname, or a first name
            yield parts[name.words[0]], number


def alias_sets(names: Sequence[Name], outlines: Sequence[str]) -> list[list[Name]]:
    """Each name is in one set, and the order is kept."""
    joined = list(range(len(names)))

    def first(number: int) -> int:
        while joined[number] != number:
            number = joined[number]
        return number

    for pair in _pairs(names, outlines):
        earlier, later = sorted(map(first, pair))
        joined[later] = earlier
    sets: dict[int, list[Name]] = {}
    for number, name in enumerate(names):
        sets.setdefault(first(number), []).append(name)
    return list(sets.values())
