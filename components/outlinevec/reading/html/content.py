"""Chooses a page's main content from its markup and from where its prose lies.

Elements that name themselves as chrome go first. A page that then still has menus around its text
is taken to be part of a site, and only the element that holds its prose is kept. A page without
them is a document, and is kept whole.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from outlinevec.reading.html.clutter import drop_clutter, is_link, is_menu
from outlinevec.reading.html.runs import Chrome, Region, Run

_WORD = re.compile(r"\w")
_LINKS_OF_A_SITE = 8
_SHORT_LINE = 40
_DOMINANT_SHARE = 0.8
_PARTS = {"table", "tr", "ul", "ol", "dl", "li", "blockquote", "p", "figure"}


class _Tally:
    """Sums a figure for each run over any region."""

    def __init__(self, figures: Iterable[float]) -> None:
        self._sums = [0.0, *accumulate(figures)]
        self.total = self._sums[-1]

    def __call__(self, region: Region) -> float:
        return self._sums[region.end] - self._sums[region.start]


def select_visible(runs: Sequence[Run], regions: Sequence[Region]) -> list[Run]:
    """Every run that a reader can see."""
    keep = [True] * len(runs)
    for region in regions:
        if region.chrome is Chrome.HIDDEN:
            _drop(keep, region)
    return [run for run, kept in zip(runs, keep, strict=True) if kept]


def select_content(runs: Sequence[Run], regions: Sequence[Region], title: str) -> list[Run]:
    """The runs of the main content, with its headline and the footnotes that it cites."""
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
    container = _container(runs, regions, keep, prose)
    outside = [
        run
        for number, run in enumerate(runs)
        if not keep[number] or not container.start <= number < container.end
    ]
    if sum(len(run.targets) for run in outside if is_link(run)) >= _LINKS_OF_A_SITE:
        _drop_chrome(keep, prose, regions, Chrome.ON_A_SITE, headline)
        container = _container(runs, regions, keep, prose)
        keep = [kept and container.start <= n < container.end for n, kept in enumerate(keep)]
        drop_clutter(runs, regions, keep, headline)
    else:
        keep = [kept and not is_menu(run) for run, kept in zip(runs, keep, strict=True)]
        _drop_page_header(keep, regions, runs, headline)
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
        score += any(region.start <= number < region.end for region in main) * 1.0
        score -= any(region.start <= number < region.end for region in chrome) * 0.3
        if score > best_score + 1e-9:
            best, best_score = number, score
    return best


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
    tally = _Tally(figure * kept for figure, kept in zip(prose, keep, strict=True))
    mains = [region for region in regions if region.main and tally(region) > 0]
    articles = [
        main for main in mains if headline is not None and main.start <= headline < main.end
    ]
    largest = max(mains, key=tally, default=None)
    for region in regions:
        if region.chrome is not chrome:
            continue
        share = tally(region) / tally.total if tally.total else 0.0
        holds_headline = headline is not None and region.start <= headline < region.end
        if (holds_headline and share > 0.2) or (share == 1 and tally.total > 0):
            continue
        if share > 0.5:
            beside = any(main.end <= region.start or main.start >= region.end for main in articles)
            holds_main = largest and region.start <= largest.start and largest.end <= region.end
            if chrome is Chrome.CERTAIN:
                if holds_main and largest and tally(largest) > tally.total / 2 and not beside:
                    continue
            elif holds_main or not beside:
                continue
        _drop(keep, region)


def _drop_page_header(
    keep: list[bool], regions: Sequence[Region], runs: Sequence[Run], headline: int | None
) -> None:
    """A header above the element marked as the main content is the site's own."""
    first = min((region.start for region in regions if region.main), default=0)
    for region in regions:
        if region.tag == "header" and region.end <= first:
            if headline is None or not region.start <= headline < region.end:
                _drop(keep, region)


def _container(
    runs: Sequence[Run], regions: Sequence[Region], keep: Sequence[bool], prose: Sequence[float]
) -> Region:
    """The element with the most prose for the fewest links, narrowed to its body of text."""
    kept = [
        (run, figure) if keep[n] else None
        for n, (run, figure) in enumerate(zip(runs, prose, strict=True))
    ]
    worth = _Tally(_worth(*pair) if pair else 0 for pair in kept)
    written = _Tally(pair[1] if pair and not pair[0].place.cell else 0 for pair in kept)
    anything = _Tally(pair[1] if pair else 0 for pair in kept)
    structure = _Tally(
        bool(pair) and _is_structure(runs, n, keep, prose) for n, pair in enumerate(kept)
    )
    candidates = [region for region in regions if region.tag not in _PARTS]
    whole = Region(0, len(runs), "html", Chrome.NONE)
    best = max(candidates, key=worth, default=whole)
    if worth(best) <= 0:
        return whole
    # Sections of links count against an element, yet belong to the text that they stand in.
    for region in candidates:
        holds_best = region.start <= best.start and best.end <= region.end
        if holds_best and structure(region) > structure(best) and worth(region) > worth(best) / 2:
            best = region
    for region in candidates:
        inside = best.start <= region.start and region.end <= best.end
        dominant = written(region) >= anything(best) * _DOMINANT_SHARE
        if inside and dominant and structure(region) == structure(best):
            return region
    return best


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
