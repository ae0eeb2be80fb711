"""Joins links to the documents they point at. Kept apart, since a new page changes old ones."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from outlinevec.document import Annotation, Dependency
from outlinevec.structure.link_names import PageNames

_EXTENSION = re.compile(
    r"\.(?:[sx]?html?|md|mdx|markdown|txt|rst|adoc|wiki|ipynb)(?:\.gz)?$|\.gz$", re.IGNORECASE
)
_FOLDER_PAGE = re.compile(r"(?:^|/)(?:_?index|readme)$", re.IGNORECASE)
_SERVED = re.compile(r"\.[sx]?html?(?:\.gz)?$", re.IGNORECASE)
_CODE_HOSTS = ("github.com/", "gitlab.com/")  # where a project shares its name with a post on it
_TRACKING = re.compile(r"utm_|ref=|source=|fbclid=|gclid=")


@dataclass(frozen=True, slots=True, order=True)
class _Place:
    source: str
    path: str
    urls: tuple[str, ...]


class LinkIndex:
    """The titles of a corpus's documents, by every address that a link may use for them."""

    def __init__(self) -> None:
        self._titles: dict[str, str] = {}
        self._places: defaultdict[str, list[_Place]] = defaultdict(list)
        self._files: dict[tuple[str, str], str] = {}
        self._pages: dict[tuple[str, str], str] = {}
        self._aliases: dict[tuple[str, str], str] = {}
        self._names = PageNames()
        self._last_steps: set[str] = set()
        self._urls: defaultdict[str, set[str]] = defaultdict(set)

    def add(
        self,
        identity: str,
        source: str,
        path: str,
        title: str,
        urls: Sequence[str] = (),
        aliases: Sequence[str] = (),
    ) -> None:
        """Enter a document at its POSIX `path` within `source`, and at any absolute `urls`."""
        path = _tidy(path)
        self._titles[identity] = max(title, self._titles.get(identity, ""))
        self._places[identity].append(_Place(source, path, tuple(url for url in urls if url)))
        # Of rivals for one address the least identity wins, whichever was added first.
        for table, key in ((self._files, path), (self._pages, _page(path))):
            table[source, key] = min(identity, table.get((source, key), identity))
        self._last_steps.add(_page(path).rpartition("/")[2])
        pages = [_page(_tidy(alias)) for alias in aliases if "://" not in alias]
        for page in filter(None, pages):
            self._aliases[source, page] = min(identity, self._aliases.get((source, page), identity))
        self._names.add(identity, source, _page(path), title, pages)
        for url in urls:
            if address := _url_key(url):
                self._urls[address].add(identity)

    def resolve(self, annotation: Annotation, identity: str) -> Annotation:
        """Give each link its document's title, else keep its stand-in, else drop it."""
        places = sorted(self._places.get(identity, ()))
        found: dict[str, str | None] = {}
        kept: dict[tuple[int, str, str], Dependency] = {}
        for edge in annotation.dependencies:
            if edge.href is not None:
                if edge.href not in found:
                    exact = self._find(edge.href, places, annotation.url)
                    found[edge.href] = exact or self._find_named(edge.href, places, annotation.url)
                linked = found[edge.href]
                if linked == identity:
                    continue
                if linked is not None:
                    text = self._titles[linked] or edge.text
                    edge = Dependency(edge.target, edge.kind, text, None, edge.href, linked)
                if not edge.text:
                    continue
            kept.setdefault((edge.target, edge.kind, edge.text), edge)
        return replace(annotation, dependencies=tuple(kept.values()))

    def _find(self, href: str, places: Sequence[_Place], canonical: str) -> str | None:
        bases = [url for place in places for url in place.urls] + [canonical] * bool(canonical)
        try:
            parts = _split(href)
            addresses = [href] if parts.netloc else [urljoin(base, href) for base in bases]
        except ValueError:  # defanged and malformed addresses point nowhere
            return None
        path = unquote(parts.path)
        if not parts.netloc and not parts.query and (local := self._find_file(path, places)):
            return local
        for address in addresses:
            claimants = self._urls.get(_url_key(address), set())
            # Some sites state one canonical address on every page.
            if 0 < len(claimants) <= 20 and len({self._titles[c] for c in claimants}) == 1:
                return min(claimants)
        if not parts.netloc:
            return self._find_file(path, places) if parts.query else None
        host = _host(href)
        if parts.query and "?" in _url_key(href):
            return None
        if any(_host(base) == host for base in bases):
            return self._find_file(path or "/", places)
        # A mirror keeps each site in a folder named after its host.
        return self._find_file(f"/{parts.netloc}{path}", places)

    def _find_named(self, href: str, places: Sequence[_Place], canonical: str) -> str | None:
        """In a site's source files. Pages as they were served have their links' own paths."""
        for place in places:
            try:
                parts = _split(href)
            except ValueError:
                return None
            hosts = {_host(url) for url in (*place.urls, canonical) if url} if parts.netloc else ()
            abroad = bool(parts.netloc) and _host(href) not in hosts
            page = _page(_tidy(unquote(parts.path)))
            if abroad and (hosts or _url_key(href).startswith(_CODE_HOSTS)):
                continue
            alias = None if abroad and "/" not in page else self._aliases.get((place.source, page))
            if alias or (_SERVED.search(place.path) and "/" in href):
                return alias
            if found := self._names.find(place.source, page, place.path, abroad=abroad):
                return found
        return None

    def _find_file(self, path: str, places: Sequence[_Place]) -> str | None:
        if (step := _last_step(path)) and step not in self._last_steps:
            return None
        for place in places:
            source = place.source
            for file, page in _candidates(path, place.path):
                if found := self._files.get((source, file)) or self._pages.get((source, page)):
                    return found
        return None


def _candidates(path: str, origin: str) -> list[tuple[str, str]]:
    """What `path`, written in the file at `origin`, may mean: each as a file and as a page."""
    if not path:
        files = [origin]
    elif path.startswith("/"):
        # The site's root is unknown: it may be any folder above the linking page.
        if ".." not in path and (page := _page(file := _tidy(path))):
            return [(folder + file, folder + page) for folder in _folders(origin)]
        files = [_tidy(folder + path) for folder in _folders(origin)]
    else:
        files = [_tidy(posixpath.join(posixpath.dirname(origin), path))]
        if path.startswith("../"):  # site generators serve guide.md as guide/
            files.append(_tidy(posixpath.join(_page(origin), path)))
    return [(file, _page(file)) for file in files]


@lru_cache(maxsize=1 << 14)
def _last_step(path: str) -> str:
    """The name that a page must have for `path` to mean it; "" if the linking page decides."""
    step = _page(_tidy(path)).rpartition("/")[2]
    return "" if step == ".." else step


@lru_cache(maxsize=16)
def _folders(path: str) -> tuple[str, ...]:
    """Those above it, from the top down, each with its slash."""
    return tuple(accumulate((f"{step}/" for step in path.split("/")[:-1]), initial=""))


@lru_cache(maxsize=1 << 14)  # the pages of a site link to the same few addresses
def _tidy(path: str) -> str:
    path = posixpath.normpath(path.lstrip("/"))
    return "" if path == "." else path


@lru_cache(maxsize=1 << 14)
def _page(path: str) -> str:
    """One name for guide, guide/, guide.md, guide.html and guide/index.html."""
    return _FOLDER_PAGE.sub("", _EXTENSION.sub("", path))


@lru_cache(maxsize=1 << 14)
def _split(url: str) -> SplitResult:
    return urlsplit(url.strip())


def _host(url: str) -> str:
    return _url_key(url).partition("/")[0]


@lru_cache(maxsize=1 << 14)
def _url_key(url: str) -> str:
    """An absolute address without what does not change the page; "" for any other."""
    try:
        parts = _split(url)
    except ValueError:
        return ""
    if not parts.netloc:
        return ""
    host = parts.netloc.lower().removeprefix("www.").removesuffix(":443").removesuffix(":80")
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    return f"{host}/{_page(_tidy(unquote(parts.path)))}" + (f"?{query}" if query else "")
