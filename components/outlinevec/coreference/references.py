"""Finds pronouns and generic noun phrases, each with the entity types that it can stand for."""

import re
from collections.abc import Collection, Iterator

from outlinevec.coreference.clauses import ends_phrase, is_verb
from outlinevec.coreference.mentions import POSSESSIVE, Form, Reference, Span, Tokens
from outlinevec.coreference.words import (
    COMPOUND_HEADS,
    DETERMINERS,
    FUNCTION_WORDS,
    NAMING,
    NOT_NAMES,
    NOUNS,
    VAGUE_NOUNS,
    EntityType,
    listed,
    singular,
)

_TYPES: dict[Form, tuple[EntityType, ...]] = {
    "it": ("malware", "tool", "vulnerability", "group", "organisation"),
    "they": ("group", "organisation"),
    "he": ("person",),
    "she": ("person",),
}
_FORMS: dict[str, Form] = {
    **dict.fromkeys(("it", "its", "itself"), "it"),
    **dict.fromkeys(("they", "them", "their", "themselves"), "they"),
    **dict.fromkeys(("he", "him", "his", "himself"), "he"),
    **dict.fromkeys(("she", "her", "herself"), "she"),
}
_DEFINITE = listed("the this that these those")
_PICKS_ANOTHER = listed(
    "other first second third last next following previous former only most best average typical "
    "different target targeted victim affected impacted legitimate benign clean vulnerable"
)
_NO_NAMES = NOT_NAMES.union(NOUNS, VAGUE_NOUNS)
_MOST_MODIFIERS = 3

_BE = r"(?:is|was|['’]s|be|been|becomes?|became|remains?|seems?|seemed|isn['’]t|wasn['’]t)"
_FILLER = (
    r"(?:(?:\w+ly|also|not|now|still|very|quite|more|most|less|much|too|so|often|always|never|no|"
    r"longer|then|thus|therefore|however|well|far|even|has|had|would|will|may|might|can|could|"
    r"should|must|does|did|doesn['’]t|to|,) ){0,4}"
)
_JUDGEMENT = (
    r"(?:(?:im)?possible|important|(?:un)?clear|necessary|easy|easier|hard|harder|difficult|worth|"
    r"worthwhile|interesting|essential|crucial|critical|vital|(?:un)?common|(?:un)?usual|rare|safe|"
    r"best|better|good|useful|helpful|obvious|evident|apparent|true|trivial|reasonable|advisable|"
    r"recommended|imperative|noteworthy|notable|surprising|time|fair|wise|tempting|challenging)"
)
_EMPTY_IT = re.compile(
    rf"{_FILLER}(?:{_BE} {_FILLER}(?:{_JUDGEMENT} (?:to|for|\w+ing|enough)|"
    r"(?:an? |the )?(?:\w+ ){1,2}(?:that|whether|if|how|why|what|who)|"
    r"(?:un)?clear|unknown|"
    r"(?:(?:un)?likely|possible) (?:the|this|these|they)|"
    r"(?:just )?a (?:\w+ )?(?:idea|practice|matter|question)|up to|rain\w*|snow\w*)"
    r"|(?:seems?|seemed|appears?|appeared) (?:\w+ )?(?:that|as|like|the|this|they|we|,)"
    r"|(?:turns?|turned) out|looks? (?:like|as)|makes? (?:\w+ )?sense|comes? (?:down )?to|depends"
    r"|(?:takes?|took) (?:\w+ ){0,3}(?:time|while|seconds|minutes|hours|days|weeks|months|years)"
    r"|matters?|happens?|goes without|rain(?:s|ed)|snow(?:s|ed)|remains to be|follows that) "
)
_EMPTY_OBJECT = re.compile(rf"{_FILLER}(?:{_JUDGEMENT}|(?:un)?likely) ")
_TAKES_EMPTY_OBJECT = listed("make makes made making find finds found consider considers")


def find_references(tokens: Tokens, named: Collection[int]) -> Iterator[Reference]:
    """`named` has the places of the tokens that are in entities' names."""
    for place in range(len(tokens.words)):
        if place not in named and (
            found := _pronoun(tokens, place) or _phrase(tokens, place, named)
        ):
            yield found


def _pronoun(tokens: Tokens, place: int) -> Reference | None:
    word = tokens.lower[place]
    if word not in _FORMS or tokens.words[place] in ("IT", "ITS"):
        return None
    if word == "it" and _refers_to_nothing(tokens, place):
        return None
    form, after = _FORMS[word], tokens.at(place + 1)
    owns = word == "her" and after.isalnum() and after not in FUNCTION_WORDS
    span = Span(tokens.sentence.index, place, place + 1)
    possessive = owns or word in ("its", "their", "his")
    return Reference(span, form, _TYPES[form], plural=form == "they", possessive=possessive)


def _refers_to_nothing(tokens: Tokens, place: int) -> bool:
    after = " ".join(tokens.lower[place + 1 : place + 14]) + " "
    takes = tokens.at(place - 1) in _TAKES_EMPTY_OBJECT
    return bool(_EMPTY_IT.match(after) or (takes and _EMPTY_OBJECT.match(after)))


def _phrase(tokens: Tokens, head: int, named: Collection[int]) -> Reference | None:
    noun = singular(tokens.lower[head])
    plural, after = noun != tokens.lower[head], tokens.at(head + 1)
    types = ("group",) if plural and noun == "hacker" else NOUNS.get(noun) or VAGUE_NOUNS.get(noun)
    if not types or (plural and (types != ("group",) or noun in ("group", "gang"))):
        return None
    if head + 1 in named or after in NAMING or after == "“":
        return None
    if after == "of" and tokens.at(head + 2) not in NOUNS:  # but "this strain of ransomware"
        return None
    if after == "," and head + 2 in named and tokens.at(head + 3) in ",.":  # "the packer, X,"
        return None
    if after == "behind" and tokens.at(head + 2) not in ("this", "these"):  # "behind Emotet"
        return None
    if any(after in nouns for nouns in (NOUNS, VAGUE_NOUNS, COMPOUND_HEADS)):
        return None
    # A determiner shows "attacks" to be a verb in "this group attacks the banks".
    takes_object = after.endswith("s") and tokens.at(head + 2) in DETERMINERS - {"that"}
    if not (plural or takes_object or ends_phrase(tokens, head + 1)):
        return None
    if (start := _determiner(tokens, head, named)) is None:
        return None
    if noun in VAGUE_NOUNS and tokens.at(head - 1) in NOUNS and types == ("malware",):
        noun = tokens.at(head - 1)  # "the ransomware family" is as sure as "the ransomware"
    return Reference(Span(tokens.sentence.index, start, head + 1), "phrase", types, noun, plural)


def _determiner(tokens: Tokens, head: int, named: Collection[int]) -> int | None:
    """Where a definite phrase that ends at `head` begins, unless it holds a name."""
    place, modifiers = head - 1, 0
    while place >= 0 and modifiers <= _MOST_MODIFIERS:
        word = tokens.lower[place]
        if word in _DEFINITE:
            # "that" before a noun is more often a conjunction: "shows that malware spreads".
            conjunction = word == "that" and place > 0
            plural = singular(tokens.lower[head]) != tokens.lower[head]
            return None if conjunction or (word in ("these", "those") and not plural) else place
        if place in named or word in FUNCTION_WORDS or word in _PICKS_ANOTHER or word in POSSESSIVE:
            return None
        if word == "-":
            modifiers -= 1
        elif tokens.words[place][0].isupper() and word not in _NO_NAMES:
            return None  # a name that was not recognised
        elif not word[0].isalnum() or (is_verb(word) and not word.endswith("ed")):
            return None
        else:
            modifiers += 1
        place -= 1
    return None
