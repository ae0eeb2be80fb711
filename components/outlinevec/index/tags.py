"""The corpus's tags, with today's corrections: by document, by entry, and for a search."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlinevec.errors import BadQuery
from outlinevec.evaluation.judgments.records import Correction, folded
from outlinevec.evaluation.judgments.resolving import Pieces
from outlinevec.index.hits import Numbers, Rows
from outlinevec.index.tag_table import LEAST_SUPPORT, Mark
from outlinevec.tagging.entries import Catalog, Entry
from outlinevec.tagging.results import Tag, TaggedReport, TaggedSentence
from outlinevec.tagging.statements import Statements

CONFIRMED, REJECTED = 2.0, -1.0  # in the place of a chance
_WEIGHT = 5.0  # in spreads, for each factor of e in the chance
_MEANT_NAME = 0.5  # of a name's uses, which mean its entry


@dataclass(frozen=True)
class Sought:
    """What the tags say to a query. The arrays have an item for each sentence and entry."""

    text: str  # the query, with the names of its ids
    share: float  # of the query's words, which name an entry
    rows: Numbers
    places: Numbers  # in the passage
    chances: NDArray[np.float64]

    def best(self, count: int, allowed: NDArray[np.bool_] | None) -> list[int]:
        rows = self.rows[np.argsort(-self.chances, kind="stable")]
        shown = rows if allowed is None else rows[allowed[rows]]
        return list(shown[np.sort(np.unique(shown, return_index=True)[1])[:count]].tolist())

    def within(self, rows: Sequence[int]) -> dict[int, dict[int, float]]:
        """By row, the chances of its sentences."""
        found, own = defaultdict[int, dict[int, float]](dict), np.isin(self.rows, rows)
        columns = (column[own].tolist() for column in (self.chances, self.rows, self.places))
        for chance, row, place in sorted(zip(*columns, strict=True)):
            found[row][place] = chance
        return found

    def bonus(self, chance: float) -> float:
        return _WEIGHT * self.share * float(np.log(max(1, chance / LEAST_SUPPORT)))


class _Said(NamedTuple):
    """A correction on today's catalog and sentences, which are None for the whole report."""

    entry: int
    is_right: bool
    sentences: Sequence[int] | None


@dataclass(frozen=True)
class Tags:
    """`corrections` is asked each time, so a correction holds from the moment it is stored."""

    table: Any
    rows: Rows
    corrections: Callable[[], Sequence[Correction]] = tuple

    @cached_property
    def _about(self) -> Any:
        return json.loads(self.table.schema.metadata[b"about"])

    @cached_property
    def catalog(self) -> Catalog:
        """Its entries have no descriptions."""
        entries = tuple(Entry(**one) for one in self._about["entries"])
        return Catalog(entries, **self._about["catalog"])

    @cached_property
    def tagged(self) -> list[str]:
        """The documents that the tagger has read, by identity."""
        return sorted(filter(self.rows.of_document, self._numbers))

    def entry(self, name: str) -> Entry:
        """By its id in any case, or by a revoked id."""
        places = {known.casefold(): place for known, place in self.catalog.places.items()}
        if (place := self.catalog.places.get(name, places.get(name.casefold()))) is None:
            raise BadQuery(f"the catalog has no entry with the id {name!r:.100}")
        return self.catalog.entries[place]

    def report(self, document: str) -> TaggedReport | None:
        """None if the document is unknown, withdrawn or not tagged yet."""
        if not (rows := self.rows.of_document(document)) or document not in self._numbers:
            return None
        tags = defaultdict[int, list[Tag]](list)
        marks = self._corrected(document, self._said(self._corrections_of(document)))
        for mark in sorted(marks, key=lambda mark: (-mark.score, mark.entry)):
            entry = self.catalog.entries[mark.entry]
            scores = round(mark.score, 2), round(mark.support, 2)
            tag = Tag(entry.id, entry.name, *scores, mark.stated, mark.confirmed, mark.example)
            tags[mark.sentence].append(tag)
        hit, tagger = self.rows.hit(rows[0], 0, [], ""), self._about["tagger"]
        sentences = [
            TaggedSentence(text, tags[n], n, role, tagger, document, hit.marking)  # type: ignore[arg-type]
            for own in map(self.rows.passage, rows)
            for n, (text, role) in enumerate(zip(own.sentences, own.roles, strict=True), own.start)
        ]
        about = hit.title, hit.date, hit.url or ""
        return TaggedReport(document, hit.marking, tagger, sentences, *about)

    def scores(self, document: str) -> list[tuple[Entry, float]]:
        """The entries of its `report`, best first, without the reading of its text."""
        if not (self.rows.of_document(document) and document in self._numbers):
            return []
        marks = self._corrected(document, self._said(self._corrections_of(document)))
        best = {mark.entry: round(mark.score, 2) for mark in sorted(marks, key=lambda m: m.score)}
        found = ((self.catalog.entries[entry], score) for entry, score in best.items())
        return sorted(found, key=lambda pair: (-pair[1], pair[0].id))

    def rejected(self, document: str) -> list[Entry]:
        """The entries that were rejected for the report, or for all the sentences that had them."""
        said = self._said(self._corrections_of(document))
        left = {mark.entry for mark in self._corrected(document, said)}
        return [self.catalog.entries[n] for n in sorted({one.entry for one in said} - left)]

    def documents(self, name: str) -> dict[str, float]:
        """Those that have the entry or one below it, with the score, best first."""
        wanted, marks = self._below([self.catalog.places[self.entry(name).id]]), self._marks
        own, corrected = np.isin(marks["entry"], wanted) & marks["is_tag"], self._by_entry(wanted)
        pairs = zip(marks["number"][own].tolist(), marks["score"][own].tolist(), strict=True)
        names = list(self._numbers)
        scored = [(names[n], score) for n, score in pairs if names[n] not in corrected]
        for document, said in corrected.items():
            left = self._corrected(document, said)
            scored += [(document, mark.score) for mark in left if mark.entry in wanted]
        found = dict[str, float]()
        for document, score in sorted(scored, key=lambda pair: (-pair[1], pair[0])):
            found.setdefault(document, round(score, 2))
        return found

    def sought(self, query: str) -> Sought | None:
        """None unless it names an entry. "Phishing" does only alone, and "Server" never."""
        ids, shares = self._statements.within(query)
        entries, words = self.catalog.entries, folded(query)
        names = [place for place, share in shares.items() if share >= _MEANT_NAME]
        bearers = self._bearers.get(" ".join(words), [])
        whole = [place for place in bearers if len(words) > 1 or place in self.catalog.heads]
        if not (named := whole or [*ids, *names]):
            return None
        said = [*(entries[n].id for n in ids), *(entries[n].name for n in names)]
        share = 1 if whole else min(1, len(folded(" ".join(said))) / len(words))
        text = " ".join([query, *(entries[n].name for n in ids if n not in names)])
        return Sought(text, share, *self._chances(self._below(named)))

    def _chances(self, wanted: list[int]) -> tuple[Numbers, Numbers, NDArray[np.float64]]:
        own = np.isin(self._marks["entry"], wanted)
        firsts = self._first_rows[self._marks["number"][own]]
        rows, places = self.rows.of_sentences(firsts, self._marks["sentence"][own])
        chances = self._marks["support"][own]
        parts, stays = [], np.ones(len(rows), bool)
        for document, said in self._by_entry(wanted).items():
            span, given = self.rows.of_document(document), dict[int, float]()
            heads = {self.catalog.heads[self.catalog.groups[entry]] for entry in wanted}
            for one in said:
                if not one.is_right and (one.entry in wanted or one.entry in heads):
                    covered = self._sentences(document) if one.sentences is None else ()
                    given |= dict.fromkeys(one.sentences or range(len(covered)), REJECTED)
            for mark in self._corrected(document, said):
                if mark.entry in wanted:
                    chance = CONFIRMED if mark.confirmed else mark.support
                    given[mark.sentence] = max(chance, given.get(mark.sentence, 0))
            placed = self.rows.of_sentences(np.full(len(given), span[0]), np.array([*given], int))
            parts.append((*placed, values := np.array([*given.values()])))
            stays &= ~np.isin(rows, placed[0][values == REJECTED])
        parts.append((rows[stays], places[stays], chances[stays]))
        rows, places, chances = map(np.concatenate, zip(*parts, strict=True))
        return rows, places, chances

    def _corrected(self, document: str, said: Sequence[_Said]) -> list[Mark]:
        """Its tags, as `Tagger.tag` corrects them."""
        marks = self.table["marks"][self._numbers[document]].values
        tags = defaultdict[int, dict[int, Mark]](dict)
        for one in marks.filter(marks.field("is_tag")).to_pylist():
            tags[one["entry"]][one["sentence"]] = Mark(**one)
        for entry, is_right, quoted in said:
            own = tags[entry]
            if not is_right:
                tags[entry] = {n: own[n] for n in own if quoted is not None and n not in quoted}
                continue
            for n in quoted or ():
                own[n] = own.get(n, Mark(entry, n, 1, 1))._replace(support=1)
            if not own:  # so its likeliest sentence must carry it
                likely = (Mark(**one) for one in marks.to_pylist() if one["entry"] == entry)
                best = max(likely, key=lambda mark: mark.support, default=Mark(entry, 0, 1, 0))
                own[best.sentence] = best
            tags[entry] = {n: mark._replace(score=1, confirmed=True) for n, mark in own.items()}
        return [mark for own in tags.values() for mark in own.values()]

    def _corrections_of(self, document: str) -> list[Correction]:
        return [one for one in self.corrections() if one.document == document]

    def _by_entry(self, wanted: Collection[int]) -> dict[str, list[_Said]]:
        """By document, what was said of these entries' groups."""
        places, groups = self.catalog.places, self.catalog.groups
        found, own = defaultdict[str, list[Correction]](list), {groups[n] for n in wanted}
        for one in self.corrections():
            is_served = one.document in self._numbers and self.rows.of_document(one.document)
            if is_served and one.tag in places and groups[places[one.tag]] in own:
                found[one.document].append(one)
        return {document: self._said(corrections) for document, corrections in found.items()}

    def _said(self, corrections: Sequence[Correction]) -> list[_Said]:
        """Of one document, with the rejections first."""
        quoting = next((one.document for one in corrections if one.quote), None)
        pieces, places = Pieces(self._sentences(quoting) if quoting else []), self.catalog.places
        return [
            _Said(
                places[c.tag], c.verdict != "reject", pieces.sentences(c.quote) if c.quote else None
            )
            for c in sorted(corrections, key=lambda one: (one.verdict != "reject", not one.quote))
            if c.tag in places
        ]

    def _sentences(self, document: str) -> list[str]:
        passages = map(self.rows.passage, self.rows.of_document(document))
        return [text for passage in passages for text in passage.sentences]

    def _below(self, places: Sequence[int]) -> list[int]:
        starts = tuple(f"{self.catalog.entries[place].id}." for place in places)
        return [n for n, one in enumerate(self.catalog.entries) if f"{one.id}.".startswith(starts)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.table["document"].to_pylist())}

    @cached_property
    def _first_rows(self) -> Numbers:
        """A withdrawn document's is -1."""
        return np.array(
            [next(iter(self.rows.of_document(name)), -1) for name in self._numbers], int
        )

    @cached_property
    def _marks(self) -> dict[str, Any]:
        """As columns, with the `number` of each mark's document. A withdrawn one has none."""
        lists = self.table["marks"].combine_chunks()
        flat, numbers = lists.flatten(), lists.value_parent_indices().to_numpy()
        names = ("entry", "sentence", "score", "support", "is_tag")
        columns = {name: flat.field(name).to_numpy(zero_copy_only=False) for name in names}
        shown = self._first_rows[numbers] >= 0
        return {name: own[shown] for name, own in {**columns, "number": numbers}.items()}

    @cached_property
    def _statements(self) -> Statements:
        return Statements(self.catalog, self._about["names"])

    @cached_property
    def _bearers(self) -> dict[str, list[int]]:
        """By name, also as ATT&CK's site writes it, with the parent's in front."""
        found, catalog = defaultdict[str, list[int]](list), self.catalog
        for place, (entry, group) in enumerate(zip(catalog.entries, catalog.groups, strict=True)):
            for name in (entry.name, f"{catalog.entries[catalog.heads[group]].name} {entry.name}"):
                found[" ".join(folded(name))].append(place)
        return dict(found)
