"""What a site puts inside its articles without naming it: menus, teasers and calls to act."""

import re
from collections.abc import Sequence

from outlinevec.reading.html.runs import Run

_POINTER = re.compile(
    r"\W*(?:related|read (?:more|also|next)|also read|more (?:from|on|in|stories|news)|more:"
    r"|recommended (?:for you|stories|articles|videos?)|you (?:may|might) (?:also )?like"
    r"|don.t miss|most (?:read|popular)|trending|watch:|see (?:also|more):|up next|tags?:|tagged"
    r"|share (?:this|on)|filed under|posted (?:in|on|by)|(?:latest|recent) (?:news|posts|stories))",
    re.I,
)
_CALL = re.compile(
    r"\W*(?:follow (?:us|him|her|@)|follow .{1,50} on (?:twitter|facebook|instagram)|like us on"
    r"|sign up (?:for|to|here|now)|subscribe (?:to|now|here|for)|copyright (?:©|\d)|©)",
    re.I,
)
_LABEL = re.compile(
    r"\W*(?:advert(?:isement)?s?|advertising|ads?|sponsored(?: content| links)?|share|tweet|close"
    r"|comments?|loading|(?:story|article) continues(?: below| after)?(?: advertisement)?)\W*",
    re.I,
)


def is_link(run: Run) -> bool:
    """Whether a run is little but its links."""
    return run.linked > len(run.text) * 0.7


def is_menu(run: Run) -> bool:
    """Whether a run is a row of links with nothing but separators between them."""
    if run.place.role != "body" or sum(bool(target.text) for target in run.targets) < 3:
        return False
    rest = run.text
    for target in run.targets:
        rest = rest.replace(" ".join(target.text.split()), "", 1)
    return not re.search(r"[\w,.]", rest)


def drop_clutter(runs: Sequence[Run], keep: list[bool], headline: int | None) -> None:
    """Clear `keep` for each run inside the content that is not part of it."""
    for number, run in enumerate(runs):
        if not keep[number] or run.place.role not in {"body", "list_item", "heading"}:
            continue
        if _is_aside(run):
            keep[number] = False
        elif _introduces_teasers(runs, number):
            keep[number] = False
            following = number + 1
            while following < len(runs) and is_link(runs[following]):
                keep[following] = False
                following += 1
    _drop_above_headline(runs, keep, headline)
    _drop_bare_headings(runs, keep)


def _is_aside(run: Run) -> bool:
    text = run.text
    if run.place.role == "heading":
        return bool(_LABEL.fullmatch(text)) and run.place.level > 2
    if run.place.role == "list_item":
        return False
    if is_menu(run) or _LABEL.fullmatch(text):
        return True
    if run.linked > len(text) * 0.4 and _POINTER.match(text):
        return True
    if is_link(run) and text.isupper() and text.count(" ") > 3:
        return True  # another story's headline
    return len(text) < 250 and bool(_CALL.match(text))


def _introduces_teasers(runs: Sequence[Run], number: int) -> bool:
    run = runs[number]
    if len(run.text) > 50 or number + 1 == len(runs) or not _POINTER.match(run.text):
        return False
    # A manual gives its "Related pages" an anchor like any other section; a news site does not.
    return is_link(runs[number + 1]) and not (run.place.level and run.anchors)


def _drop_above_headline(runs: Sequence[Run], keep: list[bool], headline: int | None) -> None:
    if headline is None:
        return
    above = sum(len(run.text) for run, kept in zip(runs[:headline], keep, strict=False) if kept)
    if above * 4 < sum(len(run.text) for run, kept in zip(runs, keep, strict=True) if kept):
        keep[:headline] = [False] * headline


def _drop_bare_headings(runs: Sequence[Run], keep: list[bool]) -> None:
    """Headings at the very end have lost the chrome that they headed."""
    for number in reversed(range(len(runs))):
        if keep[number]:
            if runs[number].place.role != "heading":
                return
            keep[number] = False
