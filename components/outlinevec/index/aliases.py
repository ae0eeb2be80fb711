"""Finds a known name in a query, and the same query under each of its other names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from outlinevec.identifiers import whole
from outlinevec.index.ranking import Asked, Ranker
from outlinevec.index.scope import Scope
from outlinevec.index.words import phrase_of
from outlinevec.spelling import plain

_TOKEN = re.compile(r"[\w@$]+(?:[.@/\\]\w+)*")  # so that no name is found in an address or a path
_PIECE = re.compile(r"[^\W\d_]+|\d+")
_LONGEST = 8  # tokens
_MOST_VARIANTS, _USES = 24, 20
# By the word list's counts, such as of "hafnium" and of "phosphorus". "Play" has 580,000.
_RARE, _UNCOMMON = 150, 1000


@dataclass(frozen=True)
class Variant:
    """The query with `name` in the place of the one that it had."""

    name: str
    asked: Asked
    pattern: re.Pattern[str]
    is_lookup: bool  # whether the name is all of the query


@dataclass(frozen=True)
class Aliases:
    """Each of the `sets` has one thing's names, and no name is in two.

    `everyday` has the names that are made of ordinary words, with the word list's count of a
    single word, and 0 for several.
    """

    sets: Sequence[Sequence[str]] = ()
    everyday: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def _known(self) -> dict[str, tuple[str, Sequence[str]]]:
        return {spelling(name): (name, names) for names in self.sets for name in names}

    def expand(self, asked: Asked, ranker: Ranker) -> tuple[Asked, list[Variant]]:
        """Only to names that the corpus has. A query that is just a name asks for it exactly."""
        text, others = asked.text, dict[str, str]()
        is_lookup = False
        for start, end, name, names in self._in_query(text, ranker):
            is_lookup = not _PIECE.search(text[:start] + text[end:])
            for other in names:
                if plain(other) != plain(text[start:end]) and (
                    other == name or self._is_name(other, "", ranker)
                ):
                    others[other] = text[:start] + other + text[end:]
        found = [name for name in others if self._occurs(name, ranker)][:_MOST_VARIANTS]
        if not found:
            return asked, []
        variants = [
            Variant(name, _exactly(one, name) if is_lookup else one, self._pattern(name), is_lookup)
            for name, one in zip(
                found, ranker.ask([others[name] for name in found], asked.scope), strict=True
            )
        ]
        return _exactly(asked, text.strip(" \"'?.")) if is_lookup else asked, variants

    def _in_query(self, text: str, ranker: Ranker) -> Iterator[tuple[int, int, str, Sequence[str]]]:
        """The longest first, so that "Comment Panda" is not also "Panda"."""
        tokens, after = [token.span() for token in _TOKEN.finditer(text)] if self.sets else [], 0
        for place, (start, _) in enumerate(tokens):
            for _, end in reversed(tokens[place : place + _LONGEST]):
                known = self._known.get(spelling(text[start:end])) if start >= after else None
                if known and self._is_name(known[0], text[start:end], ranker):
                    yield start, (after := end), *known

    def _is_name(self, name: str, written: str, ranker: Ranker) -> bool:
        """Ordinary words are a name only if they are rare, and the corpus writes them as one.

        `written` is how a query has it, if it does.
        """
        if (count := self.everyday.get(name)) is None:
            return True
        if count > (_UNCOMMON if written.isupper() or not written else _RARE):
            return False
        as_listed = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
        uses = [use for text in _passages(name, ranker) for use in as_listed.findall(text)[:1]]
        if not uses:
            return not (count and written.islower())
        return 2 * sum(use[0].isupper() for use in uses) > len(uses)

    def _pattern(self, name: str) -> re.Pattern[str]:
        """An ordinary word must have its capital."""
        if self.everyday.get(name):
            return re.compile(rf"\b(?:{re.escape(name.title())}|{re.escape(name.upper())})\b")
        return re.compile(whole(plain(name)).pattern, re.IGNORECASE)

    def _occurs(self, name: str, ranker: Ranker) -> bool:
        return any(map(self._pattern(name).search, _passages(name, ranker)))


def spelling(name: str) -> str:
    """The same for "APT 28" and "apt-28", and not for "dark side" and "DarkSide"."""
    return " ".join(_PIECE.findall(name.lower()))


def _passages(name: str, ranker: Ranker) -> Iterator[str]:
    allowed = ranker.rows.allowed(Scope())
    rows = ranker.words.with_phrase(phrase_of(plain(name)), Scope())
    shown = (row for row in rows if allowed is None or allowed[row])
    return map(ranker.rows.as_read, islice(shown, _USES))


def _exactly(asked: Asked, name: str) -> Asked:
    return replace(asked, identifiers={plain(name): whole(plain(name))})
