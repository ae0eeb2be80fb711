"""A rough guess at each clause's subject, from function words and endings."""

from collections.abc import Iterator
from typing import NamedTuple

from outlinevec.coreference.mentions import POSSESSIVE, Span, Tokens
from outlinevec.coreference.words import (
    ADVERBS,
    AUXILIARIES,
    COMPOUND_HEADS,
    DETERMINERS,
    FUNCTION_WORDS,
    NOUNS,
    NUMBERS,
    PAST_FORMS,
    PREPOSITIONS,
    SUBORDINATORS,
    listed,
    singular,
)

_BREAKS = SUBORDINATORS | frozenset(",;:–—")
_SUBJECT_PRONOUNS = listed("it he she they")
_STATES = listed(
    "is are was were be been 's ’s contains contain includes consists shows means seems holds"
)
_LONGEST_SUBJECT = 7  # tokens, up to its head
_FURTHEST_VERB = 14  # tokens from the head


class Subject(NamedTuple):
    """A noun phrase up to its head: "the new loader" in "the new loader of the group runs"."""

    span: Span
    plural: bool


def is_verb(word: str) -> bool:
    """Whether a word that follows a singular noun is likely to be its verb."""
    if word in AUXILIARIES or word in PAST_FORMS:
        return True
    if word in FUNCTION_WORDS or not word.isalpha():
        return False
    stem = singular(word)
    return word.endswith("ed") or (
        stem != word and stem not in COMPOUND_HEADS and stem not in NOUNS
    )


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word != "family")


def is_acting(tokens: Tokens, place: int) -> bool:
    """Whether the subject that ends at `place` does something, as "is stored" does not say."""
    for word in tokens.lower[place : place + _FURTHEST_VERB]:
        if word in _STATES:
            return False
        if word not in AUXILIARIES and is_verb(word):
            return True
        if word in _BREAKS:
            break
    return tokens.at(place) in AUXILIARIES


def verb_follows(tokens: Tokens, place: int) -> bool:
    return is_verb(tokens.at(place + is_adverb(tokens.at(place))))


def ends_phrase(tokens: Tokens, place: int) -> bool:
    """Whether the singular noun before `place` is a head, unlike "malware" in "malware author"."""
    word = tokens.at(place)
    if not word[:1].isalnum():
        return word not in ("-", "/")
    if not tokens.words[place].islower():
        return False
    return word in FUNCTION_WORDS or is_verb(word) or is_adverb(word) or word.endswith("ing")


def subjects(tokens: Tokens) -> Iterator[Subject]:
    end = 0
    for start, word in enumerate(tokens.lower):
        before = tokens.at(start - 1)
        if word in _SUBJECT_PRONOUNS:
            if word != "it" or (before not in PREPOSITIONS and verb_follows(tokens, start + 1)):
                yield Subject(Span(tokens.sentence.index, start, start + 1), word == "they")
        elif start >= end and (not before or before in _BREAKS) and _opens_phrase(tokens, start):
            end = _head_end(tokens, start)
            head = tokens.words[end - 1]
            plural = head.islower() and singular(head) != head
            if _has_verb(tokens, end, plural, first=before in ("", ",")):
                yield Subject(Span(tokens.sentence.index, start, end), plural)


def _opens_phrase(tokens: Tokens, start: int) -> bool:
    word = tokens.lower[start]
    if word in DETERMINERS:
        return word != "that" or start == 0
    if word in FUNCTION_WORDS or is_adverb(word) or not word[0].isalpha():
        return False
    if start and tokens.words[start].islower():
        return not is_verb(word) and not word.endswith("ing")
    return bool(start) or not word.endswith("ing")


def _head_end(tokens: Tokens, start: int) -> int:
    end = start + 1
    while end - start < _LONGEST_SUBJECT and (word := tokens.at(end)):
        last, lower_case = tokens.at(end - 1), tokens.words[end].islower()
        opened = last in DETERMINERS or last in NUMBERS or last in POSSESSIVE or last == "-"
        if word in AUXILIARIES or not (word[0].isalnum() or word in (*POSSESSIVE, "-")):
            break
        plural = tokens.words[end - 1][1:].islower() and singular(last) != last and last.isalpha()
        closes = word in FUNCTION_WORDS or is_verb(word) or is_adverb(word) or plural
        if lower_case and closes and not opened and word not in POSSESSIVE:
            break
        end += 1
    return end


def _has_verb(tokens: Tokens, end: int, plural: bool, first: bool) -> bool:
    word = tokens.at(end)
    if verb_follows(tokens, end) or (plural and word.isalpha() and word not in FUNCTION_WORDS):
        return True
    further = tokens.lower[end : end + _FURTHEST_VERB]
    return first and word not in ("and", "or") and any(map(is_verb, further))
