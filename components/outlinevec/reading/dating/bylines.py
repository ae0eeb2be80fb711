"""Finds a document's own date among the lines on its cover or under its title."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from enum import IntEnum
from itertools import islice, takewhile
from typing import NamedTuple

from outlinevec.sources.dates import dates_in

_LINES, _NEAR = 60, 4  # from the title
_LONGEST_BYLINE, _PROSE_WORDS = 250, 7
_SEPARATOR = re.compile(r"[|•·⋅]|\s[-–—/]+\s")
_PUBLISHED = re.compile(
    r"(?i)\b(?:posted|published|publication|released?|issued?|written|submitted|veröffentlicht"
    r"|publié|publicado|pubblicato|gepubliceerd|опубликовано)\b"
    r"|(?:^|(?:report|document) )(?:dated?|datum|fecha|дата|created)\b"
)
_AUTHOR = re.compile(
    r"(?:^\W*|[^a-z ] |(?i:posted|written|published) )(?:by|von|par|por):? "
    r"|\b(?:By|BY|Von|Par|Por|Authors?):? |\bmin(?:ute)?s? read"
)
_REVISED = re.compile(r"(?i)\b(?:updated?|revised|revision|rev|modified|edited|reviewed)\b")
_NOT_ITS_OWN = re.compile(
    r"(?i)\b(?:compil\w+|time ?stamp|seen|observed|detected|discovered|access\w*|retrieved|printed"
    r"|downloaded|captured|archived|saved|generated|today|valid|expir\w+|due|deadline|born|joined"
    r"|registered|incident|event|webinar|says|said|wrote|figure|table|source|timeline|archives?"
    r"|period|start|end)\b[^|•·]{0,20}$"
)
_RELATES = re.compile(
    r"(?i)(?:\b(?:since|from|in|of|for|to|until|till|through|between|and|before|after|during|early"
    r"|mid|late|around|the)|\d ?[-–]|[-=/\\?_#\"'“]|[(\[])[ ]?$"
)
_SMALL_WORDS = frozenset(
    """by on at in and am pm min mins minute minutes read reading time comment comments reply no
    was this entry first last originally date of van von de der den le el ago under views version
    posted published publication release released issue issued written submitted updated revised
    modified edited created veröffentlicht publié
    publicado pubblicato gepubliceerd par por""".split()  # noqa: SIM905
)
_TIME_OR_WEEKDAY = re.compile(
    r"(?i)\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]*"
    r"|T?\d\d?:\d\d[\d:.+Z]*(?: ?[ap]\.?m\.?)?(?: (?-i:[A-Z]{2,4})\b)?"
)
_VERSION = re.compile(r"(?i)\b(?:v|version|edition|revision) ?[\d.]+(?: of)?\W*$")


class Rank(IntEnum):
    """How surely a date is that of publication. The best comes first."""

    PUBLISHED = 0
    SIGNED = 1
    BARE = 2
    BESIDE = 3  # other words
    REVISED = 4


class Stated(NamedTuple):
    rank: Rank
    day: datetime | None
    is_month: bool
    in_figures: bool


def is_prose(line: str) -> bool:
    words = line.split()
    small = sum(word[0].islower() and word.strip(",.:") not in _SMALL_WORDS for word in words)
    return small >= _PROSE_WORDS or (len(words) > 5 and small > 3 and line[-1] == ".")


def likeness(line: str, title: str) -> float:
    """The share of their words that both have."""
    first, second = (set(re.findall(r"\w+", text[:500].lower())) for text in (line, title))
    return len(first & second) / max(len(first | second), 1)


def headline_day(
    above: Sequence[str], below: Sequence[str], is_own: Callable[[Stated], bool] = lambda _: True
) -> datetime | None:
    """Blogs often put the date above the headline, but so does a masthead with today's."""
    nearest = takewhile(lambda line: not is_prose(line), reversed(above[-2 * _NEAR :]))
    over = [(at, one) for at, line in enumerate(nearest) for one in stated_in(line) if is_own(one)]
    labelled = [one.day for _, one in over if one.rank is Rank.PUBLISHED]
    close = [
        one.day
        for at, one in over
        if not one.is_month and at < _NEAR and one.rank <= (Rank.BARE if at else Rank.BESIDE)
    ]
    under = byline_day(below, is_own)
    near = byline_day(below[:_NEAR], lambda one: is_own(one) and one.rank is not Rank.REVISED)
    is_near = under and under == near
    return next(iter(labelled or ([] if is_near else close)), under)


def byline_day(
    lines: Iterable[str], is_own: Callable[[Stated], bool] = lambda _: True, *, cover: bool = False
) -> datetime | None:
    """`lines` begin at the title. A byline may follow one paragraph, which sums the text up.

    Below that only a date that is labelled as published counts.
    """
    top: list[Stated] = []
    first: list[Stated] = []  # just under the title
    bare: set[datetime] = set()
    paragraphs, previous = 0, ""
    for number, line in enumerate(islice(_collapsed(lines), _LINES)):
        for one in filter(is_own, stated_in(line, previous)):
            if one.rank is Rank.BARE and one.day:
                bare.add(one.day)
            # "Patch Tuesday March 2021" names its subject, and is a title.
            in_title = one.rank is Rank.BESIDE and not (number and (cover or not one.is_month))
            late = paragraphs > (one.rank is not Rank.BESIDE) and one.rank is not Rank.PUBLISHED
            if not (in_title or late or paragraphs > 3):
                least = Rank.BARE if paragraphs and top else Rank.PUBLISHED  # the nearer one wins
                top.append(one._replace(rank=max(one.rank, least)))
                first += [one] if number <= 2 and not one.is_month else []
        paragraphs += is_prose(line) and (number > 0 or len(line) > 150)
        # The title "Acme incident" does not make the date under it that of an incident.
        is_title = not number and not line.endswith(":") and _NOT_ITS_OWN.search(line)
        previous = "" if is_title else line
    # Many dates make a timeline or a list of other posts. A report is later than its events.
    if len(bare) > 2 or len({one.day for one in top if one.rank < Rank.REVISED}) > 3:
        signed = [one for one in top if one.rank <= Rank.SIGNED]
        latest = [one for one in first if one.day and one.day >= max(bare, default=one.day)]
        top = latest + (signed if len({one.day for one in signed}) < 3 else [])
    best = min(top, key=lambda one: (one.rank, one.is_month), default=None)
    return best.day if best else None


def _collapsed(lines: Iterable[str]) -> Iterator[str]:
    return filter(None, (" ".join(line[:2000].split()) for line in lines))


def stated_in(line: str, previous: str = "") -> Iterator[Stated]:
    """The dates in a line that is no sentence. The `previous` line may be the label of one."""
    is_sentence = is_prose(line) and not (_PUBLISHED.match(line) or _SEPARATOR.search(line))
    ends_one = line.endswith(".") and previous[-1:].islower() and is_prose(previous)
    if len(line) > _LONGEST_BYLINE or is_sentence or ends_one:
        return
    written = dates_in(line)
    is_alone = len({one.day for one in written}) == 1
    starts, ends = [0, *(one.end for one in written)], [*(one.start for one in written), len(line)]
    for one, start, end in zip(written, starts, ends[1:], strict=False):
        *earlier, before = _SEPARATOR.split(_TIME_OR_WEEKDAY.sub("", line[start : one.start]))
        after = _SEPARATOR.split(_TIME_OR_WEEKDAY.sub("", line[one.end : end]))[0]
        label = before.strip(" ,") or (previous if len(previous) < 30 and not one.start else "")
        rank = _rank(label, before.strip(" ,"), after.strip(" ,."), line)
        is_range = one.is_month and earlier and dates_in(f"{earlier[-1].strip()} 2000")
        if rank is not None and not is_range and (is_alone or rank is not Rank.BARE):
            in_figures = not re.search(r"[^\W\d]", line[one.start : one.end])
            yield Stated(rank, one.day, one.is_month, in_figures)


def _rank(label: str, before: str, after: str, line: str) -> Rank | None:
    words = re.findall(r"(?<![\w@.'’-])[^\W\d_]+", f"{before} {after}")
    small = sum(word.islower() and word not in _SMALL_WORDS for word in words)
    is_signed = bool(_AUTHOR.search(line))
    if _VERSION.search(before) and not after and not before.endswith("("):
        return Rank.BARE
    if _NOT_ITS_OWN.search(label) or small > (4 if is_signed else 0) or after[:1] in (":", "/"):
        return None
    if _REVISED.search(label):
        return Rank.REVISED
    if _PUBLISHED.search(label) and (
        len(label.split()) <= 4 or _PUBLISHED.match(label) or is_signed
    ):
        return Rank.PUBLISHED
    if _RELATES.search(before):
        return None
    if is_signed:
        return Rank.SIGNED
    if not words:
        return None if label.endswith(":") and not _AUTHOR.search(f"{label} ") else Rank.BARE
    return None if re.search(r"(?i):$|\bon$", before) else Rank.BESIDE
