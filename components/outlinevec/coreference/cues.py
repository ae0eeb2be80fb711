"""What a sentence says of the names in it: "a backdoor called X", "X, also known as Y".

The patterns read a sentence in lower case, with each name replaced by § and its number.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from outlinevec.coreference.mentions import Span, Tokens
from outlinevec.coreference.words import (
    FUNCTION_WORDS,
    MALWARE_PARTS,
    NOUNS,
    EntityType,
    singular,
)

STRONG, FAIR, WEAK = 3.0, 2.0, 0.7
_QUOTES = frozenset("\"“”'‘’*`")

_AS_A_SERVICE = re.compile(r"ransomware ?- ?as ?- ?a ?- ?service(?: \( raas \))?|\braas\b")


class Cue(NamedTuple):
    """With no `type`, it says that the name is not a threat's. `wording` is what was matched."""

    name: int
    type: EntityType | None
    weight: float
    noun: str = ""
    wording: str = ""


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(map(re.escape, words)))})"


_NAME = r"(?P<names>§\d+)"
_LIST = r"(?P<names>§\d+(?: (?:, and|, or|,|and|or|/) §\d+){0,20})"
_NOUN = rf"(?P<noun>{_any(NOUNS)})"
_NOUNS = rf"(?P<noun>{_any(NOUNS)}s?|vulnerabilities|companies|agencies|utilities)"
_MODIFIER = rf"(?:(?!{_any(FUNCTION_WORDS - {'and', 'most', 'more', 'very', 'it'})} )[^\s.;:()]+ )"
_LAST = rf"(?! (?:{_any(NOUNS)}|{_any(MALWARE_PARTS - {'family', 'variant'})}s?|attacks?) )"
_KIND = r"(?:(?:banking|remote access|remote administration|threat|hacking|hacker|cybercrime|"
_KIND += r"espionage|cyber ?espionage|criminal|exploit|information|android|linux|\w+ - \w+ing) )?"
_CALLED = (
    r"(?:called|named|dubbed|codenamed|nicknamed|christened|known as|tracked as|identified as|"
    r"referred to as|(?:calls?|calling|names?|naming|dubs?)(?: it| itself| themselves)?|"
    r"(?:tracks?|refers? to)(?: it)? as|(?:by|under) the (?:name|moniker|alias|handle)(?: of)?)"
)
_OTHER_THING = (
    r"(?:file|folder|task|mutex|key|process|service|function|directory|technique|method|project|"
    r"class|variable|domain|account|persona|feature|library|package|app|forum|company|document)s?"
)
_WORDS = rf"(?:(?!{_OTHER_THING} |§\d+ [(,] also )[^\s.;]+ )"
_NAMERS = r"(?:researcher|analyst|actor|attacker|vendor)s "

_TYPED_BY_NOUN = [
    (rf"(?!{_NAMERS}){_NOUNS}{_LAST} {_WORDS}{{0,7}}?{_CALLED} (?:the )?{_LIST}", STRONG),
    (
        rf"(?:named|dubbed|calls?|tracks?) (?:this|the) {_MODIFIER}{{0,2}}{_NOUN} (?:as )?{_NAME}",
        STRONG,
    ),
    (
        rf"{_NAME} (?:\( [^()]{{1,80}}\) |, [^,]{{1,80}}, )?"
        r"(?:(?:is|was|remains|as|[,:(–—-]) (?:an?|one of the|another)|(?:is|was) the|"
        r"[,:] the(?= (?:\S+ ){1,4}(?:behind|that|which|responsible|[,.]) )) "
        r"(?:(?:type|piece|family|kind|form|strain|variant) of )?"
        rf"{_MODIFIER}{{0,6}}?{_NOUNS}{_LAST}",
        STRONG,
    ),
    (rf"{_NAME} (?:is|was) {_MODIFIER}{{0,3}}?(?P<noun>\w+ware){_LAST}", STRONG),
    (rf"{_NAME} {_KIND}{_NOUN}", FAIR),
    # Before a plural, a single name is as often a country's or a victim's: "Tibetan groups".
    (rf"(?=§\d+ (?:[,/]|and|or) ){_LIST} {_KIND}(?=\w+s |\w+ware ){_NOUNS}", FAIR),
    (rf"{_NAME} {_KIND}(?=\w+s ){_NOUNS}", WEAK),
    # In "the X malware Y", the noun is X's.
    (
        rf"(?<!§\d )(?<!§\d\d )(?<!§\d\d\d ){_NOUN} (?:family |variant |strain )?{_NAME}(?! ['’]s)",
        FAIR,
    ),
    (rf"{_NOUN} [,(] {_NAME} [,.)]", WEAK),
    (
        rf"{_NOUNS} (?:families |variants |strains )?(?:, |\( )?(?:such as|like|including) {_LIST}",
        FAIR,
    ),
]
_TYPED_BY_USE: list[tuple[str, EntityType | None, float]] = [
    (rf"(?:written|coded|scripted|programmed|hosted|published) (?:in|on) {_LIST}", None, STRONG),
    (
        rf"{_NAME} (?:\w+ing )?(?:language|protocol|class|method|api|users?|government|profile|"
        r"persona|wallet|technique|community|firm)",
        None,
        FAIR,
    ),
    (rf"(?:variants|strains|families) (?:, )?(?:such as|like|including) {_LIST}", "malware", FAIR),
    (rf"{_NAME} {_any(MALWARE_PARTS)}s?", "malware", WEAK),
    (rf"(?:variant|version|sample|strain|successor|fork)s? of (?:the )?{_NAME}", "malware", WEAK),
    (rf"(?:deliver|drop|dropp|distribut|deploy|spread)(?:e?s|e|ed|ing)? {_LIST}", "malware", WEAK),
    (
        rf"(?:crew|gang|group|actor|operator|author|developer)s? behind (?:the )?{_NAME}",
        "malware",
        WEAK,
    ),
    (rf"infect\w* (?:\w+ ){{0,2}}(?:with|by) {_LIST}", "malware", FAIR),
    (
        rf"{_NAME} (?:also |then )?(?:encrypt|decrypt|infect|inject|steal|drop|spread|download|"
        r"exfiltrat|harvest|persist|collect|execut|communicat)(?:e?s|p?ed)",
        "malware",
        WEAK,
    ),
    (rf"attribut\w+ (?:\w+ ){{0,4}}to {_NAME}", "group", WEAK),
    (rf"{_NAME} (?:has |have )?(?:target|compromis|breach)(?:e?s|ed)", "group", WEAK),
    (rf"{_NAME} (?:hackers|members|ttps|tradecraft)", "group", WEAK),
    (rf"(?:operated|conducted|carried out|leveraged|employed) by (?:the )?{_NAME}", "group", WEAK),
    (rf"{_NAME} ransomware (?:group|gang)", "group", FAIR),
    (rf"{_NAME} (?:researchers|analysts|employees|customers|spokesperson)", "organisation", FAIR),
    (rf"(?:researcher|analyst|ceo|employee|team)s? (?:at|from|of) {_NAME}", "organisation", FAIR),
    (
        rf"{_NAME} (?:announced|patched|acquired|disclosed|published|confirmed)",
        "organisation",
        WEAK,
    ),
    (
        rf"(?:mrs?|ms|miss|dr|sir|lady|lord|prof|president|senator|ceo) (?:\. )?{_NAME}",
        "person",
        STRONG,
    ),
    (rf"{_NAME} (?:, who|was born|\( born|was arrested|pleaded)", "person", FAIR),
]


def _compiled(pattern: str) -> re.Pattern[str]:
    """Matches whole tokens, and may overlap the next match."""
    return re.compile(rf"(?<= )(?=(?P<all>{pattern}) )")


_BY_NOUN = [(_compiled(pattern), weight) for pattern, weight in _TYPED_BY_NOUN]
_BY_USE = [(_compiled(pattern), kind, weight) for pattern, kind, weight in _TYPED_BY_USE]
_ALIASES = _compiled(
    rf"(?P<name>§\d+) (?:{_any(NOUNS)} )?(?:[,(] )?(?:which is |is )?"
    rf"(?:aka|a\.k\.a\.?|(?:also|formerly|otherwise|better) {_CALLED}) (?:[,:.] )?{_LIST}"
)
_BRACKETED = _compiled(rf"(?P<name>§\d+) \( {_NAME} \)")
_SERIES = re.compile(_LIST)


def _numbers(names: str | None) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", names or "")]


def outline_of(tokens: Tokens, names: Iterable[tuple[Span, int]]) -> str:
    words = [word.replace("§", "") for word in tokens.lower]
    for span, number in names:
        words[span.start : span.end] = [f"§{number}"] + [""] * (span.end - span.start - 1)
    outline = " ".join(word for word in words if word and word not in _QUOTES)
    return f" {_AS_A_SERVICE.sub('ransomware', outline)} . "


def cues(outline: str) -> Iterator[Cue]:
    for pattern, weight in _BY_NOUN:
        for match in pattern.finditer(outline):
            noun = match["noun"] if match["noun"] in NOUNS else singular(match["noun"])
            for name in _numbers(match["names"]) if noun in NOUNS else ():
                # A "framework" is as often a standard or a method as it is a program.
                counted = WEAK if noun == "framework" else weight
                yield Cue(name, NOUNS[noun][0], counted, noun, match["all"])
                # "A ransomware worm" is both.
                start, end = match.span("noun")
                before, after = outline[max(0, start - 15) : start], outline[end : end + 15]
                for other in (*before.split()[-1:], *after.split()[:1]):
                    if NOUNS.get(other) == NOUNS[noun]:
                        yield Cue(name, NOUNS[noun][0], 0.0, other)
    for pattern, kind, weight in _BY_USE:
        for match in pattern.finditer(outline):
            yield from (Cue(n, kind, weight, "", match["all"]) for n in _numbers(match["names"]))


def stated_aliases(outline: str, *, bracketed: bool = False) -> Iterator[tuple[int, int]]:
    """Pairs of names that are said to be one, or of which the second follows in brackets."""
    for match in (_BRACKETED if bracketed else _ALIASES).finditer(outline):
        yield from ((int(match["name"][1:]), alias) for alias in _numbers(match["names"]))


def series(outline: str) -> list[list[int]]:
    """Names that are listed together."""
    return [_numbers(match[0]) for match in _SERIES.finditer(outline) if " " in match[0]]
