"""Chooses a page's main content from its markup and from where its prose lies.

Elements that name themselves as chrome go first. A page that then still has menus around its text
is taken to be part of a site, and only the element that holds its prose is kept. A page without
them is a document, and is kept whole.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul

from outlinevec.reading.html.clutter import drop_clutter, is_link, is_menu
from outlinevec.reading.html.runs import Chrome, Marking, Region, Run

_WORD = re.compile(r"\w")
_LINKS_OF_A_SITE = 8
_SHORT_LINE = 40
_LONGEST_WIDGET = 1000
_DOMINANT_SHARE = 0.8
_BEFORE_THE_LEAD, _LEAD_WORDS = 5, 6
_PARTS = {"table", "tr", "ul", "ol", "dl", "li", "blockquote", "p", "figure"}


class _Tally:
    """Sums a figure for each run over any region."""

    def __init__(self, figures: Iterable[float]) -> None:
        self._sums = list(accumulate(figures, initial=0.0))
        self.total = self._sums[-1]

    def __call__(self, region: Region) -> float:
        return self._sums[region.end] - self._sums[region.start]


def select_visible(marking: Marking) -> list[Run]:
    """Every run that a reader can see."""
    runs, regions, _ = marking
    keep = [True] * len(runs)
    for region in regions:
        if region.chrome is Chrome.HIDDEN:
            _drop(keep, region)
    return [run for run, kept in zip(runs, keep, strict=True) if kept]


def select_content(marking: Marking, title: str) -> list[Run]:
    """The runs of the main content, with its headline and the footnotes that it cites."""
    runs, regions, menu_links = marking
    if not runs:
        return []
    # A run without a letter or a digit is an icon or an ornament.
    keep = [
        bool(run.place.role == "code" or run.place.cell or _WORD.search(run.text)) for run in runs
    ]
    prose = [_prose(run) for run in runs]
    headline = _headline(runs, regions, title)
    for chrome in (Chrome.CERTAIN, Chrome.HIDDEN, Chrome.LIKELY):
        _drop_chrome(keep, prose, regions, chrome, headline)
    if menu_links < _LINKS_OF_A_SITE:
        container = _container(runs, regions, keep, prose, headline)
        outside = (run for n, run in enumerate(runs) if not (keep[n] and container.holds(n)))
        menu_links += sum(len(run.targets) for run in outside if is_link(run))
    if menu_links >= _LINKS_OF_A_SITE:
        _drop_chrome(keep, prose, regions, Chrome.ON_A_SITE, headline)
        container = _container(runs, regions, keep, prose, headline)
        keep[: container.start] = [False] * container.start
        keep[container.end :] = [False] * (len(runs) - container.end)
        for number in _lead(runs, regions, headline, container):
            keep[number] = True
        drop_clutter(runs, keep, headline)
    else:
        keep = [kept and not is_menu(run) for run, kept in zip(runs, keep, strict=True)]
        _drop_page_header(keep, regions, headline)
    if headline is not None:
        keep[headline] = True
    return _with_footnotes(runs, keep)


def _prose(run: Run) -> float:
    """Characters that look like something an author wrote."""
    unlinked = len(run.text) - run.linked
    if run.place.role in {"heading", "caption", "footnote"}:
        return 0
    if run.place.role in {"table", "code"}:
        return unlinked
    if is_link(run):
        return 0
    return unlinked if unlinked >= _SHORT_LINE or run.text.endswith((".", "。")) else unlinked / 4


def _headline(runs: Sequence[Run], regions: Sequence[Region], title: str) -> int | None:
    """The heading that best repeats the title, or else the main content's own h1."""
    wanted = set(re.findall(r"\w+", title.lower()))
    main = [region for region in regions if region.main]
    chrome = [region for region in regions if region.chrome >= Chrome.LIKELY]
    best, best_score = None, 0.0
    headings = [number for number, run in enumerate(runs) if 0 < run.place.level <= 2]
    for number in headings[:50]:
        run = runs[number]
        words = set(re.findall(r"\w+", run.text.lower()))
        shared = len(words & wanted) / max(len(words | wanted), 1)
        if run.place.level == 2 and shared < 0.5:
            continue
        score = shared + (run.place.level == 1) * 0.4 - is_link(run) * 0.3
        if any(region.holds(number) for region in main):
            score += 1.1 if run.place.level == 1 else 0.3
        score -= any(region.holds(number) for region in chrome) * 0.3
        if score > best_score + 1e-9:
            best, best_score = number, score
    return best


def _lead(
    runs: Sequence[Run], regions: Sequence[Region], headline: int | None, body: Region
) -> list[int]:
    """The paragraphs that sum an article up often stand between its headline and its body."""
    if headline is None:
        return []
    found: list[int] = []
    for number in range(headline + 1, min(body.start, headline + 1 + _BEFORE_THE_LEAD)):
        run = runs[number]
        if run.place.role != "body" or run.text.count(" ") < _LEAD_WORDS or is_link(run):
            continue
        around = [r for r in regions if r.holds(number) and not r.holds(headline)]
        if any(r.chrome > (Chrome.ON_A_SITE if r.lead else Chrome.NONE) for r in around):
            continue
        if any(r.lead for r in around) or (not found and run.text.endswith(tuple('.!?。"”'))):
            found.append(number)
    return found


def _drop(keep: list[bool], region: Region) -> None:
    keep[region.start : region.end] = [False] * (region.end - region.start)


def _drop_chrome(
    keep: list[bool],
    prose: Sequence[float],
    regions: Sequence[Region],
    chrome: Chrome,
    headline: int | None,
) -> None:
    """Drop what is named as chrome, unless it is a wrapper, such as "page-with-sidebar"."""
    named = [region for region in regions if region.chrome is chrome]
    if not named:
        return
    tally = _Tally(map(mul, prose, keep))
    mains = [region for region in regions if region.main and tally(region) > 0]
    articles = [main for main in mains if main.holds(headline)]
    largest = max(mains, key=tally, default=None)
    for region in named:
        share = tally(region) / tally.total if tally.total else 0.0
        if share == 1 or (share > 0.2 and region.holds(headline)):
            continue
        if chrome is Chrome.ON_A_SITE and tally(region) > _LONGEST_WIDGET:
            continue
        if share > 0.5:
            beside = any(main.end <= region.start or main.start >= region.end for main in articles)
            main = tally(largest) if largest and region.contains(largest) else 0.0
            # A thread of comments can outweigh its article, so weight alone does not save it.
            if chrome is Chrome.CERTAIN and main > tally.total / 2 and not beside:
                continue
            if chrome is not Chrome.CERTAIN and (main or not beside):
                continue
        _drop(keep, region)


def _drop_page_header(keep: list[bool], regions: Sequence[Region], headline: int | None) -> None:
    """A header above the element marked as the main content is the site's own."""
    first = min((region.start for region in regions if region.main), default=0)
    for region in regions:
        if region.tag == "header" and region.end <= first and not region.holds(headline):
            _drop(keep, region)


def _container(
    runs: Sequence[Run],
    regions: Sequence[Region],
    keep: Sequence[bool],
    prose: Sequence[float],
    headline: int | None,
) -> Region:
    """The element with the most prose for the fewest links, narrowed to its body of text."""
    numbers = range(len(runs))
    worth = _Tally(map(mul, map(_worth, runs, prose), keep))
    written = _Tally(map(mul, prose, keep))
    untabled = _Tally([keep[n] and not runs[n].place.cell and prose[n] for n in numbers])
    structure = _Tally([keep[n] and _is_structure(runs, n, keep, prose) for n in numbers])
    whole = Region(0, len(runs), "html", Chrome.NONE)
    candidates = [*(region for region in regions if region.tag not in _PARTS), whole]
    best = max(candidates, key=worth)
    if worth(best) <= 0:
        return whole
    # Links count against an element, yet an index or a reading list is made of them.
    article = next((region for region in regions if region.main and region.holds(headline)), None)
    least = written(article) / 2 if article else written.total / 4
    for region in candidates:
        if region.contains(best):
            goes_on = structure(region) > structure(best) and worth(region) > worth(best) / 2
            bare_table = untabled(best) * 2 < written(best) and not best.holds(headline)
            if goes_on or written(best) < least or (bare_table and region.holds(headline)):
                best = region
    bodies = [
        region
        for region in candidates
        if best.contains(region)
        and untabled(region) >= written(best) * _DOMINANT_SHARE
        and structure(region) == structure(best)
    ]
    return min(bodies, key=lambda region: not region.body, default=best)


def _worth(run: Run, prose: float) -> float:
    role = run.place.role
    if role in {"table", "code", "footnote", "caption"}:
        return prose + (role == "footnote")
    if is_link(run):
        return -len(run.text) / 2 - 5
    return prose if role == "heading" or len(run.text) >= _SHORT_LINE else prose - 8


def _is_structure(
    runs: Sequence[Run], number: int, keep: Sequence[bool], prose: Sequence[float]
) -> bool:
    """Whether a run shows that a document goes on here: a section, a table, a listing, a note."""
    run = runs[number]
    if run.place.role in {"footnote", "code"} or (run.place.cell and run.place.cell.header):
        return True
    following = number + 1
    if run.place.level != 2 or is_link(run) or following == len(runs) or not keep[following]:
        return False
    return prose[following] >= _SHORT_LINE


def _with_footnotes(runs: Sequence[Run], keep: Sequence[bool]) -> list[Run]:
    kept = {run for run, kept in zip(runs, keep, strict=True) if kept}
    cited = {target.href[1:] for run in kept for target in run.targets if not target.text}
    return [
        run
        for run in runs
        if run in kept or (run.place.role == "footnote" and not cited.isdisjoint(run.anchors))
    ]
