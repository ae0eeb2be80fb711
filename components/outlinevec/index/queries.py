"""Answers a query: hits with its identifiers first, then by their scores."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
from safetensors import SafetensorError

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.identifiers import find_identifiers, is_lookalike, split_identifiers
from outlinevec.index.aliases import Aliases, Variant
from outlinevec.index.exact import held
from outlinevec.index.fusion import sentence_bonuses
from outlinevec.index.header import MODEL, WORDS, Header, damaged, read_header
from outlinevec.index.hits import Hit, Rows
from outlinevec.index.learning import read_learned
from outlinevec.index.ranking import DEPTH, Asked, Found, Ranker
from outlinevec.index.scope import Scope
from outlinevec.index.settings import Unit
from outlinevec.index.tables import Row
from outlinevec.index.tag_table import read_tags
from outlinevec.index.tags import CONFIRMED, REJECTED, Sought, Tags
from outlinevec.index.vectors import VectorIndex
from outlinevec.index.withdrawals import Withdrawn
from outlinevec.index.words import WordIndex
from outlinevec.models.embedder import Vectors
from outlinevec.models.loading import load_folder
from outlinevec.spelling import plain

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker

MAX_QUERY_CHARACTERS = MAX_HITS = 10_000
RERANKED = 20
_TAGGED = 0.1  # the chance from which a hit is taken to describe the entry that was asked for


@dataclass(frozen=True)
class Wanted:
    unit: Unit = "passage"
    per_document: int | None = None
    reranker: "Reranker | None" = None


@dataclass(frozen=True)
class _Candidate:
    """A passage, or its sentence number `best`."""

    row: int
    best: int
    text: str
    score: float
    exact: list[str]
    is_entry: bool  # its document opens with an identifier that was asked for
    by_alias: bool = False
    chance: float = 0  # that it describes the catalog's entry that was asked for
    verdict: int = 0  # on that: 1 if an analyst confirmed it, and -1 if one rejected it

    @property
    def rank(self) -> tuple[bool, int, bool, int, float]:
        is_entry = self.exact and self.is_entry
        return self.verdict < 0, -len(self.exact), not is_entry, -self.verdict, -self.score


@dataclass(frozen=True)
class Index:
    """A system that can be searched: the stored index, or its passages under another `ranker`.

    `version` names the system exactly. While its model is out of service it is `words`.
    """

    header: Header
    key: str
    version: str
    ranker: Ranker
    aliases: Callable[[], Aliases] = Aliases
    others: dict[str, Ranker] = field(default_factory=dict)  # by a model's identity, once opened
    tags: Tags | None = None

    @property
    def rows(self) -> Rows:
        return self.ranker.rows

    def search(
        self, query: str, limit: int, scope: Scope, wanted: Wanted | None = None
    ) -> list[Hit]:
        check_query(query, limit, scope, wanted := wanted or Wanted())
        sought, whole = self.tags.sought(query) if self.tags else None, wanted.unit != "sentence"
        [asked] = self.ranker.ask([sought.text if sought else query], scope)
        if sought:  # a name such as "/etc/passwd and /etc/shadow" was not asked for
            asked = replace(asked, identifiers=find_identifiers(query))
        asked, variants = self.aliases().expand(asked, self.ranker)
        per_document = 1 if wanted.unit == "document" else wanted.per_document
        needed = max(limit, RERANKED if wanted.reranker else 0)
        depth = max(DEPTH, needed * 3 // 2)
        while True:  # a few long documents may hold all of the best passages
            tagged = sought.best(depth, self.rows.allowed(scope)) if sought else ()
            found = self.ranker.find(asked, depth, tagged)
            candidates = _passages(asked, found) if whole else self._sentences(asked, found)
            if variants:
                candidates = self._with_variants(
                    candidates, variants, max(needed, depth // 4), whole=whole
                )
            if sought:
                candidates = list(_with_tags(candidates, sought, found.spread, whole=whole))
            kept = self._in_order(asked, candidates, per_document, needed)
            # Lookalikes are dropped however many there are, so going deeper would not help.
            lacking = len(kept) < needed and per_document and len(found.rows) >= depth
            if not lacking or depth > MAX_HITS:
                break
            depth *= 4
        if wanted.reranker and kept:
            head = kept[:RERANKED]
            texts = [self.rows.as_read(one.row) if whole else self._in_context(one) for one in head]
            kept[:RERANKED] = _with_votes(head, wanted.reranker.scores(asked.text, texts))
        hits = [
            self.rows.hit(one.row, one.score, one.exact, self.version, one.best, whole=whole)
            for one in kept[:limit]
        ]
        is_vague = hits and not kept[0].exact and kept[0].chance < _TAGGED
        if is_vague and (_is_lookup(asked) or self.ranker.is_weak(asked, found)):
            hits = [replace(hit, weak=not kept[0].by_alias) for hit in hits]
        return [replace(hit, expanded=[one.name for one in variants]) for hit in hits]

    def _with_variants(
        self, candidates: list[_Candidate], variants: list[Variant], depth: int, *, whole: bool
    ) -> list[_Candidate]:
        """Add what each variant finds with its name. Where a name is all, the names take turns."""
        groups = [candidates]
        for variant in variants:
            asked, found = variant.asked, self.ranker.find(variant.asked, depth)
            own = _passages(asked, found) if whole else self._sentences(asked, found)
            named = {row for row in found.rows if variant.pattern.search(self.rows.as_read(row))}
            groups.append([replace(one, by_alias=True) for one in own if one.row in named])
        if variants[0].is_lookup:
            ranked = [sorted(group, key=lambda one: one.rank) for group in groups]
            scores = sorted((one.score for group in groups for one in group), reverse=True)
            turns = filter(None, chain.from_iterable(zip_longest(*ranked)))
            groups = [[replace(one, score=score) for one, score in zip(turns, scores, strict=True)]]
        best = dict[tuple[int, int], _Candidate]()
        for one in sorted(chain(*groups), key=lambda one: one.rank):
            best.setdefault((one.row, 0 if whole else one.best), one)
        return list(best.values())

    def _sentences(self, asked: Asked, found: Found) -> list[_Candidate]:
        """A sentence has its passage's score, and a bonus for its own words."""
        if not found.passages:
            return []
        table = self.ranker.parts.table if self.ranker.parts else None
        bonuses = sentence_bonuses(asked.text, found.passages, found.matches, table)
        return [
            _Candidate(
                row, place, text, score, held(asked.identifiers, text), _is_entry(asked, passage)
            )
            for row, passage, shared, own in zip(
                found.rows.tolist(), found.passages, found.scores, bonuses, strict=True
            )
            for place, (text, score) in enumerate(
                zip(passage.sentences, (found.spread * (shared + own)).tolist(), strict=True)
            )
        ]

    def _in_order(
        self, asked: Asked, candidates: list[_Candidate], per_document: int | None, count: int
    ) -> list[_Candidate]:
        """Most identifiers first. Repeats come last, with texts that have only similar ones."""
        ordered, last, seen = [], [], set[str]()
        for one in sorted(candidates, key=lambda one: one.rank):
            if one.verdict < 0:
                last.append(one)
            elif one.exact:
                ordered.append(one)
            elif asked.identifiers and one.chance < _TAGGED and _misleads(asked, one.text):
                last += [] if _is_lookup(asked) else [one]
            else:
                (last if one.text.lower() in seen else ordered).append(one)
            seen.add(one.text.lower())
            if not per_document and len(ordered) == count:
                break
        kept, taken = [], Counter[int]()
        for one in ordered + last:
            taken[document := self.rows.document(one.row)] += 1
            if per_document is None or taken[document] <= per_document:
                kept.append(one)
        return kept[:count]

    def _in_context(self, one: _Candidate) -> str:
        hit = self.rows.hit(one.row, 0, [], "", one.best, whole=False)
        return ". ".join(filter(None, dict.fromkeys([hit.title, *hit.headings[-2:], hit.text])))


def _is_lookup(asked: Asked) -> bool:
    """Whether the query is nothing but identifiers."""
    if not asked.identifiers:
        return False
    rest = split_identifiers(asked.text)[1]
    return len(asked.text.split()) == 1 or not any(map(str.isalnum, rest))


def _is_entry(asked: Asked, passage: Row) -> bool:
    """A catalog's entry has its id as its title or first line. Other documents only cite it."""
    opening = passage.sentences[:2] if asked.identifiers and not passage.start else ()
    return any(plain(text) in asked.identifiers for text in opening)


def _misleads(asked: Asked, text: str) -> bool:
    """A long query that names an id in passing is about its other words."""
    return len(asked.text.split()) <= 4 * len(asked.identifiers) and is_lookalike(
        text, asked.identifiers
    )


def _best(asked: Asked, passage: Row, shares: list[float], identifiers: int) -> int:
    """The sentence with most of the passage's `identifiers`, and then of the query's words."""
    places, counts = sorted(passage.body, key=shares.__getitem__, reverse=True), {}
    for place in places if identifiers else ():
        counts[place] = len(held(asked.identifiers, passage.sentences[place]))
        if counts[place] == identifiers:
            break
    return max(counts, key=counts.__getitem__, default=places[0])


def _passages(asked: Asked, found: Found) -> list[_Candidate]:
    candidates = []
    for row, passage, match, score in zip(
        found.rows.tolist(), found.passages, found.matches, found.scores.tolist(), strict=True
    ):
        exact = held(asked.identifiers, " ".join(passage.sentences))
        text = passage.body_text
        best = _best(asked, passage, match.sentences, len(exact))
        candidates.append(
            _Candidate(row, best, text, found.spread * score, exact, _is_entry(asked, passage))
        )
    return candidates


def _with_tags(
    candidates: list[_Candidate], sought: Sought, spread: float, *, whole: bool
) -> Iterator[_Candidate]:
    """A confirmed hit leads only if the query asks for nothing else."""
    chances = sought.within([one.row for one in candidates])
    for one in candidates:
        own = chances[one.row]
        best = max(own, key=own.__getitem__) if whole and own else one.best
        chance = own.get(best, 0)
        yield replace(
            one,
            best=best if chance >= _TAGGED and not one.exact else one.best,
            score=one.score + spread * sought.bonus(chance),
            chance=chance,
            verdict=-1 if chance == REJECTED else int(chance == CONFIRMED and sought.share == 1),
        )


def _with_votes(head: list[_Candidate], votes: Vectors) -> list[_Candidate]:
    """The cross-encoder does not know the corpus, so it has half of the say. No score falls."""
    own = np.array([one.score for one in head])
    raised = own + (votes - votes.min()) * own.std() / max(float(votes.std()), 1e-9)
    voted = (replace(one, score=score) for one, score in zip(head, raised.tolist(), strict=True))
    return sorted(voted, key=lambda one: one.rank)


def check_query(query: str, limit: int, scope: Scope, wanted: Wanted) -> None:
    if not query.strip():
        raise BadQuery("the query is empty; give some words or an identifier")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise BadQuery(
            f"the query has {len(query)} characters; shorten it to {MAX_QUERY_CHARACTERS}"
        )
    if wanted.unit not in get_args(Unit):
        raise BadQuery(f"there is no unit {wanted.unit!r}; use one of {', '.join(get_args(Unit))}")
    if not 1 <= limit <= MAX_HITS or (wanted.per_document is not None and wanted.per_document < 1):
        raise BadQuery(f"a number of hits must be from 1 to {MAX_HITS}")
    scope.check()


def open_parts(folder: Path, hidden: Collection[str] = (), *, has_vectors: bool) -> Ranker:
    """All but the model."""
    rows, words = Rows(folder, hidden), WordIndex(folder)
    if len(words.rows) != rows.count:
        raise ValueError("its words are not those of its documents")
    if not (has_vectors and rows.count):
        return Ranker(rows, words)
    return Ranker(rows, words, None, VectorIndex.open(folder, rows.count), read_learned(folder)[0])


def _opened(index: Path, header: Header, withdrawn: Withdrawn) -> Index:
    folder, version = index / header.name, header.model_version(index)
    has_model, table = header.key != WORDS and version not in withdrawn.models, read_tags(folder)
    ranker = open_parts(folder, withdrawn.documents, has_vectors=has_model)
    tags = None if table is None else Tags(table, ranker.rows)
    if not has_model:
        return Index(header, WORDS, WORDS, ranker, tags=tags)
    (model := load_folder(folder / MODEL, onnx=True)).version = version
    return Index(header, header.key, version, replace(ranker, model=model), tags=tags)


def open_index(index: Path, withdrawn: Withdrawn | None = None) -> Index:
    while header := read_header(index):
        try:
            return _opened(index, header, withdrawn or Withdrawn())
        except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
            if read_header(index) == header:
                raise damaged(index, error) from error
            # It was replaced while it was being opened.
    raise OutlinevecError(f"{index} holds no index; `outlinevec search` builds it")
