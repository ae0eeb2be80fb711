"""Security entity recognition: patterns, known names and cues each vote for a name's type.

The votes are pooled over the document, so one "a backdoor called X" finds every X.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from outlinevec.coreference.clauses import verb_follows
from outlinevec.coreference.cues import FAIR, STRONG, WEAK, Cue, aliases, cues, series
from outlinevec.coreference.gazetteer import Gazetteer, name_key
from outlinevec.coreference.mentions import Entity, Gender, Span, Tokens
from outlinevec.coreference.names import ORGANISATION_WORDS, Name, find_names, is_distinctive
from outlinevec.coreference.words import NOUNS, VENDORS, EntityType, listed

_CERTAIN, _KNOWN = 10_000.0, 20.0
_MALWARE_ENDING = re.compile(
    r"\w{2,}?(RAT|Rat|[Ll]oader|[Ss]tealer|[Bb]ot|[Ll]ocker|Logger|Miner|Wiper|Worm|Door|Crypt)"
)
_SUFFIX = re.compile(r"(?<=\w{4})(?:rat|stealer|logger|ransomware|group|gang|inc|corp|ltd)$")
_GROUP_ENDINGS = listed(
    "bear panda kitten spider chollima tiger jackal typhoon blizzard sandstorm sleet tempest"
)
_GENDERS: dict[str, Gender] = {
    **dict.fromkeys(("mr", "sir", "lord", "king", "prince", "father", "son", "husband"), "he"),
    **dict.fromkeys(("mrs", "ms", "miss", "lady", "queen", "mother", "daughter", "wife"), "she"),
}
_NOT_BEFORE_A_PERSON = listed("the a an in at near into on")
_QUOTES = frozenset("\"“”'‘’*`")

Votes = defaultdict[EntityType, float]


def recognise(sentences: Sequence[Tokens], gazetteer: Gazetteer) -> list[Entity]:
    names = list(find_names(sentences, gazetteer).values())
    outlines = list(_outlines(sentences, names))
    votes: list[Votes] = [defaultdict(float) for _ in names]
    nouns = [set(name.entry.nouns if name.entry else ()) for name in names]
    own = (cue for number, name in enumerate(names) for cue in _own_cues(number, name))
    for cue in (*own, *(cue for outline in outlines for cue in set(cues(outline)))):
        name = names[cue.name]
        if name.marked or not name.plain or (cue.weight >= STRONG and cue.noun):
            votes[cue.name][cue.type] += cue.weight
            nouns[cue.name].update([cue.noun] if cue.noun else ())
    types = [_types(name, vote) for name, vote in zip(names, votes, strict=True)]
    for listing in (listing for outline in outlines for listing in series(outline)):
        _spread(listing, names, types)

    same = list(_same(names, types, outlines))
    for pair in same:
        for one, other in (pair, pair[::-1]):
            types[one] = types[one] or types[other]
    entities: dict[int, Entity] = {}
    pooled: defaultdict[int, Counter[EntityType]] = defaultdict(Counter)
    for number, first in enumerate(_firsts(len(names), same)):
        name = names[number]
        guessed = not types[number]
        if guessed and not _could_be_a_person(name, sentences):
            continue
        text = sentences[name.spans[0].sentence].text(name.spans[0])
        entity = entities.setdefault(first, Entity(text, (), guessed=guessed))
        entity.types = tuple(dict.fromkeys((*entity.types, *(types[number] or ("person",)))))
        entity.mentions += name.spans
        entity.nouns |= nouns[number]
        pooled[first].update(votes[number])
    for first, entity in entities.items():
        entity.mentions.sort()
        entity.types = tuple(sorted(entity.types, key=lambda kind: -pooled[first][kind]))
        if "ransomware" in entity.nouns and "group" not in entity.types:
            entity.types += ("group",)
        before = (
            sentences[span.sentence].at(span.start - n) for span in entity.mentions for n in (1, 2)
        )
        entity.gender = next((_GENDERS[word] for word in before if word in _GENDERS), None)
    return list(entities.values())


def _outlines(sentences: Sequence[Tokens], names: Sequence[Name]) -> Iterator[str]:
    """The sentences that have names, as the cues read them."""
    found: defaultdict[int, list[tuple[Span, int]]] = defaultdict(list)
    for number, name in enumerate(names):
        for span in name.spans:
            found[span.sentence].append((span, number))
    for index, spans in sorted(found.items()):
        words = [word.replace("§", "") for word in sentences[index].lower]
        for span, number in spans:
            words[span.start : span.end] = [f"§{number}"] + [""] * (span.end - span.start - 1)
        yield f" {' '.join(word for word in words if word and word not in _QUOTES)} . "


def _own_cues(number: int, name: Name) -> Iterator[Cue]:
    """What a name says of itself."""
    last, several = name.words[-1].lower(), len(name.words) > 1
    if name.pattern:
        yield Cue(number, name.pattern, _CERTAIN)
    elif name.entry and name.entry.trusted:
        yield Cue(number, name.entry.type, _CERTAIN)
    elif name.entry:
        # ATT&CK's CHROMIUM and MERCURY are groups, but "Chromium" and "Mercury" seldom are.
        doubtful = name.plain or (
            not several
            and name.words[0].istitle()
            and last.upper() in name.entry.names[1:]
            and last.isalpha()
        )
        yield Cue(number, name.entry.type, FAIR - WEAK if doubtful else _KNOWN)
    elif name.words[0].lower() in VENDORS:
        if not several:
            yield Cue(number, "organisation", _CERTAIN)
    elif several and any(word.lower() in ORGANISATION_WORDS for word in name.words):
        yield Cue(number, "organisation", STRONG, last if last in NOUNS else "")
    elif several and last in _GROUP_ENDINGS:
        yield Cue(number, "group", STRONG)
    elif several and last in NOUNS:
        yield Cue(number, NOUNS[last][0], WEAK * len(name.spans), last)
    if not name.plain and not several and (ending := _MALWARE_ENDING.fullmatch(name.words[0])):
        noun = ending[1].lower()
        yield Cue(number, "malware", FAIR - WEAK / 2, noun if noun in NOUNS else "")
    if name.spans[0].sentence == 0 and len(name.spans) > 3 and is_distinctive(name.words[0]):
        yield Cue(number, "malware", WEAK)


def _types(name: Name, votes: Votes) -> tuple[EntityType, ...]:
    """Everyday words and initials need more support than a word that could only be a name."""
    initials = len(name.words) == 1 and name.words[0].isupper() and len(name.words[0]) < 5
    needed = STRONG if name.plain or initials else FAIR
    if not any(map(is_distinctive, name.words)) and len(name.spans) > 5:
        needed = STRONG  # one "X malware" among many other uses: a product, a place, a language
    ranked = sorted(votes, key=lambda kind: (-votes[kind], kind))
    if not ranked or votes[ranked[0]] < needed:
        return ()
    if ranked[0] in ("organisation", "person", "vulnerability"):
        return (ranked[0],)
    return tuple(kind for kind in ranked if votes[kind] >= FAIR)


def _spread(listing: list[int], names: Sequence[Name], types: list[tuple[EntityType, ...]]) -> None:
    """In "Emotet, X and Dridex", X is malware too."""
    known = [types[number][0] for number in listing if types[number]]
    if len(set(known)) == 1 and 3 * len(known) >= len(listing):
        for number in listing:
            if not types[number] and not names[number].plain:
                types[number] = (known[0],)


def _same(
    names: Sequence[Name], types: Sequence[tuple[EntityType, ...]], outlines: Sequence[str]
) -> Iterator[tuple[int, int]]:
    """Pairs of names for one entity."""
    for outline in outlines:
        yield from aliases(outline)
        for one, other in aliases(outline, bracketed=True):
            initials = "".join(word[0] for word in names[one].words if word[0].isupper())
            both = {*types[one][:1], *types[other][:1]}
            if names[other].words == [initials] or both in ({"vulnerability"}, {"group"}):
                yield one, other
    entries: dict[object, int] = {}
    parts: dict[str, int] = {}
    for number, name in enumerate(names):
        if types[number]:  # "Raccoon Stealer" is "Raccoon"
            yield entries.setdefault(_SUFFIX.sub("", name_key(name.words)), number), number
        if name.entry and types[number]:
            yield entries.setdefault(name.entry, number), number
        if len(name.words) > 1 and not name.plain and types[number] in ((), ("person",)):
            for word in (name.words[0], name.words[-1]):
                parts.setdefault(word, number)
    for number, name in enumerate(names):
        short = len(name.words) == 1 and types[number] in ((), ("person",))
        if short and name.words[0] in parts:  # a surname, or a first name
            yield parts[name.words[0]], number


def _firsts(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each name, the earliest that `pairs` join it to."""
    firsts = list(range(count))

    def first(number: int) -> int:
        while firsts[number] != number:
            number = firsts[number]
        return number

    for pair in pairs:
        earlier, later = sorted(map(first, pair))
        firsts[later] = earlier
    return [first(number) for number in range(count)]


def _could_be_a_person(name: Name, sentences: Sequence[Tokens]) -> bool:
    if name.plain or len(name.words) > 4 or any(word.isupper() for word in name.words[-1:]):
        return False
    if not name.marked and len(name.words) == 1:
        tokens = sentences[name.spans[0].sentence]
        return tokens.sentence.role == "body" and verb_follows(tokens, name.spans[0].end)
    before = [sentences[span.sentence].at(span.start - 1) for span in name.spans]
    return 2 * sum(word in _NOT_BEFORE_A_PERSON for word in before) < len(before)
