"""What speaks for each candidate, given the text so far and the references already resolved."""

import math
import re
from bisect import bisect_left
from collections import Counter
from itertools import takewhile

from outlinevec.coreference.clauses import Subject, is_acting, subjects
from outlinevec.coreference.discourse import Candidate, Discourse
from outlinevec.coreference.mentions import POSSESSIVE, Entity, Reference, Span
from outlinevec.coreference.words import (
    BROAD_NOUNS,
    FUNCTION_WORDS,
    NAMING,
    NOUNS,
    REPORTING,
    VAGUE_NOUNS,
    listed,
    singular,
)

Evidence = dict[str, float]

_SECTIONS = ("heading", "style", "toc")
_INTRODUCTIONS = frozenset(("list", "inline_list", "table"))
_SAME_THING = listed("family variant version sample strain")
_SPEAKERS = listed("we you i researchers analysts")
_FEW = 3  # so that the only entity of its type, named once, is not thereby the main one
_CARRIERS = listed("loader downloader dropper packer crypter kit")
_PEOPLE = re.compile(
    r"(?:user|victim|customer|provider|client|employee|researcher|defender|organi[sz]ation|"
    r"companie|businesse|team|recipient|individual|partner|affiliate|forum)s|people"
)
_LOCATIVES = listed("of in at from on the near")
_NEAR = 15  # tokens
_GANGS = listed("group gang crew cartel syndicate")
_LOOK_BACK = 2  # sentences in which a pronoun's rivals are sought


class Salience:
    def __init__(self, discourse: Discourse) -> None:
        self._discourse = discourse
        self._subjects: dict[int, list[Subject]] = {}
        self._referred: dict[Entity, Reference] = {}  # the latest to each
        self._genders = {entity: entity.gender for entity in discourse.entities}
        self._by_noun: dict[str, Entity] = {}
        self._ends: dict[tuple[int, int], Entity] = {
            (span.sentence, span.end): entity for names in discourse.names for span, entity in names
        }
        self._most: Counter[str] = Counter()  # the mentions of each type's leading entity
        for entity in discourse.entities:
            self._most[entity.types[0]] = max(self._most[entity.types[0]], len(entity.mentions))
        self._unnamed = self._introductions()

    def note(self, reference: Reference, entity: Entity) -> None:
        """A resolved reference counts as a mention from now on."""
        self._ends[reference.span.sentence, reference.span.end] = entity
        self._referred[entity] = reference
        if reference.form == "he" or reference.form == "she":
            self._genders[entity] = self._genders[entity] or reference.form
        if reference.noun:
            self._by_noun[reference.noun] = entity

    def evidence(self, reference: Reference, candidate: Candidate) -> Evidence:
        entity, here = candidate.entity, reference.span
        latest = candidate.mention
        if (earlier := self._referred.get(entity)) and (earlier.span > latest or latest > here):
            latest = earlier.span
        governs = candidate.governs
        headings = [
            edge.text.split()
            for edge in self._discourse.governors[here.sentence]
            if edge.kind in governs and edge.kind.startswith(_SECTIONS) and edge.governor
        ]
        found = {
            "prior": 1.0,
            "distance": math.log1p(abs(here.sentence - latest.sentence)),
            "ahead": latest > here,
            "title": "title" in governs,
            "heading": bool(headings),
            "own_section": any(len(words) < 4 for words in headings),
            "introduction": not _INTRODUCTIONS.isdisjoint(governs),
            "share": len(entity.mentions) / (self._most[entity.types[0]] + _FEW),
            "organisation": entity.types[0] == "organisation",
            "frequency": math.log1p(min(candidate.count, 20)),
            "was_subject": self._is_subject(latest, entity),
            "just_named": here.sentence - latest.sentence < 2 and self._is_introduced(latest),
        }
        if reference.form == "phrase":
            return found | self._of_phrase(reference, entity, latest)
        return found | self._of_pronoun(reference, entity, latest)

    def _of_phrase(self, reference: Reference, entity: Entity, latest: Span) -> Evidence:
        noun, here = reference.noun, reference.span
        introduced = self._unnamed.get(noun, [])
        before = bisect_left(introduced, here)
        tokens = self._discourse.sentences[here.sentence]
        kinds = entity.nouns - BROAD_NOUNS
        shares_name = reference.types[0] in entity.types and (
            noun in _GANGS or noun in entity.nouns or "group" not in reference.types
        )
        return {
            "other_type": reference.types[0] != entity.types[0] and not shares_name,
            "role": noun in ("attacker", "hacker", "adversary"),
            "same_noun": noun in entity.nouns and noun not in BROAD_NOUNS,
            "narrow_noun": "malware" in NOUNS.get(noun, ())
            and noun not in BROAD_NOUNS | entity.nouns,
            "vague_noun": noun in VAGUE_NOUNS,
            "its_payload": noun == "payload" and bool(kinds) and kinds <= _CARRIERS,
            "demonstrative": tokens.at(here.start) != "the" and here.sentence - latest.sentence < 2,
            "noun_before": self._by_noun.get(noun) is entity,
            "unnamed_rival": before > 0 and introduced[before - 1] > latest,
            "modified": here.end - here.start > 2 and tokens.at(here.end - 2) != "threat",
            "same_clause": self._shares_clause(latest, here),
        }

    def _of_pronoun(self, reference: Reference, entity: Entity, latest: Span) -> Evidence:
        here = reference.span
        earlier = [
            subject
            for index in range(max(0, here.sentence - _LOOK_BACK), here.sentence + 1)
            for subject in self._subjects_of(index)
            if subject.span[::2] <= here[:2] and self._could_be(subject, reference)
        ]
        opening = [s for s in earlier if s.span.sentence == earlier[-1].span.sentence][:1]
        is_subject = any(s.span == here for s in self._subjects_of(here.sentence))
        is_object = not is_subject and not reference.possessive
        tokens = self._discourse.sentences[here.sentence]
        reflexive = tokens.at(here.start).endswith(("self", "selves"))
        focus = bool(earlier) and self._entity_of(earlier[-1]) is entity
        gender = self._genders[entity]
        rivals = [s for s in earlier if s.span > latest and not self._entity_of(s)]
        between = tokens.words[
            latest.end + 1 if latest.sentence == here.sentence else 0 : here.start
        ][-_NEAR:]
        acting = is_subject and self._acts(here)
        return {
            "focus": focus,
            "topic": any(self._entity_of(subject) is entity for subject in opening),
            "rivals": min(2, len(rivals)),
            "acting": acting,
            "idle_rivals": min(2, sum(not self._acts(s.span) for s in rivals)) if acting else 0,
            "object": is_object and not reflexive,
            # In "X encrypts it", "it" is not X.
            "same_clause": is_object
            and not reflexive
            and focus
            and self._shares_clause(latest, here),
            "same_sentence": latest.sentence == here.sentence,
            "other_type": reference.plural
            and entity.types[0] not in reference.types
            and _GANGS.isdisjoint(entity.nouns),
            "people_between": reference.plural and any(map(_PEOPLE.fullmatch, between)),
            "predicate": is_subject and self._predicate(here) == entity.types[0],
            "far_organisation": entity.types[0] == "organisation"
            and latest.sentence != here.sentence,
            "other_gender": gender is not None and gender != reference.form,
            "guessed": entity.guessed,
            "like_a_place": entity.guessed
            and self._discourse.sentences[latest.sentence].at(latest.start - 1) in _LOCATIVES,
            "just_before": reference.possessive
            and latest.sentence == here.sentence
            and 0 <= here.start - latest.end < 5,
        }

    def _predicate(self, subject: Span) -> str | None:
        """The type in "It is a backdoor"."""
        tokens = self._discourse.sentences[subject.sentence]
        if tokens.at(subject.end) not in ("is", "was") or tokens.at(subject.end + 1) not in (
            "a",
            "an",
        ):
            return None
        words = takewhile(
            lambda word: word not in FUNCTION_WORDS, tokens.lower[subject.end + 2 :][:_NEAR]
        )
        return next((NOUNS[word][0] for word in words if word in NOUNS), None)

    def _acts(self, subject: Span) -> bool:
        return is_acting(self._discourse.sentences[subject.sentence], subject.end)

    def _subjects_of(self, sentence: int) -> list[Subject]:
        if sentence not in self._subjects:
            self._subjects[sentence] = list(subjects(self._discourse.sentences[sentence]))
        return self._subjects[sentence]

    def _entity_of(self, subject: Subject) -> Entity | None:
        """ "Emotet", "the Emotet loader" and "a new version of Emotet" are all Emotet."""
        sentence, start, end = subject.span
        tokens = self._discourse.sentences[sentence]
        if tokens.at(end) == "of" and tokens.at(end - 1) in _SAME_THING:
            ends = (self._ends.get((sentence, end + more)) for more in (2, 3, 4))
            return next(filter(None, ends), None)
        head = singular(tokens.at(end - 1))
        while end > start:
            if entity := self._ends.get((sentence, end)):
                staff = end < subject.span.end and NOUNS.get(head) == ("person",)
                return None if staff or tokens.at(end - 1) in ("its", "their", "his") else entity
            word = singular(tokens.at(end - 1))
            if word not in NOUNS and word not in VAGUE_NOUNS and word not in _SAME_THING:
                break
            end -= 1
        return None

    def _could_be(self, subject: Subject, reference: Reference) -> bool:
        """Whether the pronoun agrees with a subject."""
        tokens = self._discourse.sentences[subject.span.sentence]
        head, entity = tokens.at(subject.span.end - 1), self._entity_of(subject)
        if reference.form in ("he", "she"):
            return head == reference.form if entity is None else "person" in entity.types
        if not REPORTING.isdisjoint(
            tokens.lower[subject.span.end : subject.span.end + 3]
        ) and is_acting(tokens, subject.span.end):
            return False  # "Proofpoint observed X" is about X
        if entity and not entity.guessed:
            return not set(entity.types).isdisjoint(reference.types)
        if reference.plural:
            return subject.plural or "group" in NOUNS.get(head, ())
        return not subject.plural and head not in _SPEAKERS and head not in ("he", "she")

    def _is_subject(self, mention: Span, entity: Entity) -> bool:
        return any(self._entity_of(s) is entity for s in self._subjects_of(mention.sentence))

    def _is_introduced(self, mention: Span) -> bool:
        tokens = self._discourse.sentences[mention.sentence]
        return not NAMING.isdisjoint(tokens.lower[max(0, mention.start - 2) : mention.start])

    def _shares_clause(self, mention: Span, here: Span) -> bool:
        if mention.sentence != here.sentence:
            return False
        starts = (subject.span.start for subject in self._subjects_of(here.sentence))
        return not any(mention.end <= start <= here.start for start in starts)

    def _introductions(self) -> dict[str, list[Span]]:
        """Where "a loader" brings in something that has no name, by its noun."""
        found: dict[str, list[Span]] = {}
        for index, tokens in enumerate(self._discourse.sentences):
            opened = None
            for place, word in enumerate(tokens.lower):
                if word in ("a", "an", "another"):
                    opened = None if tokens.at(place - 1) in ("is", "as", "was", ",") else place
                elif (
                    word in FUNCTION_WORDS or word in POSSESSIVE or (index, place + 1) in self._ends
                ):
                    opened = None
                elif (
                    opened is not None
                    and place - opened < 5
                    and (word in NOUNS or word in VAGUE_NOUNS)
                ):
                    found.setdefault(word, []).append(Span(index, opened, place + 1))
        return found
