"""Polls a web source: first its listings, from the top down, then the pages that are due.

Each step is committed with the validators that would skip it, so a killed poll loses nothing.
"""

import hashlib
import io
import re
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from sqlmodel import Session, select

from outlinevec.decoding import as_utf8
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.progress import counted
from outlinevec.sources.addresses import bare, distinct, is_web, public, site
from outlinevec.sources.catalog import CatalogDocument, CatalogLink
from outlinevec.sources.damage import crash_as_unreadable
from outlinevec.sources.found import Found, Listed, Quarantined
from outlinevec.sources.ingest import Intake, Source
from outlinevec.sources.pages import Page, media_type
from outlinevec.sources.store import RawStore
from outlinevec.sources.web import misp_feeds
from outlinevec.sources.web.feeds import NEXT_PAGE
from outlinevec.sources.web.fetching import Fetcher, Hosts, Postponed
from outlinevec.sources.web.guard import Forbidden
from outlinevec.sources.web.links import TOP, Links
from outlinevec.sources.web.listings import is_text_sitemap, listing_kind, read_listing
from outlinevec.sources.web.posts import Posts
from outlinevec.sources.web.settings import FetchSettings

_MAX_DEPTH = 5
_MAX_FEED_PAGES = 200
_SITEMAPS_DOUBTED = 10  # asked for in each poll, by turns, though their index says nothing changed
_MISSES_BEFORE_REST = 5
_REST = timedelta(days=1)
_NEVER = datetime.min.replace(tzinfo=UTC)
_NO_INDEX = ("HTTP 400", "HTTP 403", "HTTP 404")  # what servers say to the address of a folder
_HTML = "text/html; charset=utf-8"
_NAMED_AS_LISTING = re.compile(r"[./](?:xml|rss|atom|opml|feed)(?:\.gz|/)?$", re.I)
_SERVED_AS_LISTING = re.compile(r"/(?:(?:rss|atom|rdf)\+)?xml$|opml")


def poll_web(
    source: Source,
    settings: FetchSettings,
    hosts: Hosts,
    rivals: Collection[str],
    store: RawStore,
    session: Session,
) -> Intake:
    """Poll an address, or a local OPML file. Raises if nothing of it could be read."""
    posts = Posts(source.name, rivals, store, session)
    return _Poll(source.as_stored(session), settings, hosts, posts).run()


class _Poll:
    def __init__(self, source: Source, settings: FetchSettings, hosts: Hosts, posts: Posts) -> None:
        self.source, self.settings, self.hosts, self.posts = source, settings, hosts, posts
        self.session = posts.session
        self.links = Links(source.name, self.session)
        self.intake = Intake()

    def run(self) -> Intake:
        self._review_documents()
        self.links.update(TOP, _configured(self.source.location))
        self.session.commit()
        pages, any_read = self._read_listings()
        self._read_pages(pages)
        if self.intake.faults and not any_read:
            raise OutlinevecError(" | ".join(self.intake.faults))
        return self.intake

    def _review_documents(self) -> None:
        """Follow changes to `exclude` and `share`, and notice bytes that are lost or torn."""
        fetched = select(CatalogDocument).filter_by(source=self.source.name, file=None)
        lost = set()
        for document in self.session.exec(fetched):
            document.present = document.url is not None and self._wanted(document.url)
            if document.present and not self.posts.store.has(document.content_hash):
                lost.add(document.identity)
        self.links.fetch_again(lost)
        self.links.list_again(lost)

    def _wanted(self, url: str) -> bool:
        if not is_web(url):
            return True  # so that it is quarantined by name
        path = unquote(urlsplit(url).path).removeprefix("/")
        return not self.source.excludes(path) and self.source.takes(Found(path, b"", url))

    def _read_listings(self) -> tuple[list[tuple[CatalogLink, Fetcher]], bool]:
        """The pages that they list, and whether any that should list pages could be read."""
        queue = deque(
            (link, Fetcher(self.links.address(link), self.settings, self.hosts, self.session), 1)
            for link in self._stalest_first(TOP)
        )
        pages, visited, any_read, doubted, paged = [], set(), False, count(), 0
        deadline = time.monotonic() + self.settings.max_minutes * 60
        while queue:
            link, fetcher, depth = queue.popleft()
            address = self.links.address(link)
            if (own := distinct(address) if is_web(address) else address) in visited:
                continue
            visited.add(own)
            if (paged := paged + (link.stamp == NEXT_PAGE and link.due)) > _MAX_FEED_PAGES:
                paged = _MAX_FEED_PAGES  # the rest is for the next poll
                self.intake.counts["waiting"] += 1
                continue
            if depth > _MAX_DEPTH:
                self.intake.faults.append(f"{link.url}: lists nest over {_MAX_DEPTH} deep")
                continue
            fault = None
            if depth > 1 and time.monotonic() > deadline:
                self.intake.counts["waiting"] += 1
            elif link.due or not link.stamp or self._doubts(link, doubted):
                fault = self._visit(link, fetcher)
            if fault:
                self.intake.faults.append(f"{link.url}: {fault}")
            children = self._stalest_first(link.key)
            inner = [child for child in children if child.is_listing]
            queue += [(child, fetcher, depth + (child.stamp != NEXT_PAGE)) for child in inner]
            pages += [(child, fetcher) for child in children if not child.is_listing]
            any_read |= not fault and all(child.stamp == NEXT_PAGE for child in inner)
        return pages, any_read

    def _doubts(self, link: CatalogLink, turns: Iterator[int]) -> bool:
        """Posts move on to a feed's next page, so it is read again while it brings new ones."""
        if link.stamp == NEXT_PAGE:
            before = [one for one in self.links.under(link.parent) if not one.is_listing]
            return bool(before) and all(one.identity is None for one in before)
        return next(turns) < _SITEMAPS_DOUBTED

    def _stalest_first(self, parent: str) -> list[CatalogLink]:
        return sorted(self.links.under(parent), key=lambda link: link.checked or _NEVER)

    def _is_stale(self, link: CatalogLink) -> bool:
        age = datetime.now(UTC) - (link.checked or _NEVER)
        return not link.whole and age > timedelta(days=self.settings.recheck_days)

    def _read_pages(self, pages: list[tuple[CatalogLink, Fetcher]]) -> None:
        counts, due = self.intake.counts, []
        turns: Counter[str] = Counter()
        for link, fetcher in pages:
            resting = link.misses >= _MISSES_BEFORE_REST and not link.whole
            if not self._wanted(link.url):
                counts["excluded"] += 1
            elif self.posts.forgotten.has([link.url, link.identity]):
                counts["forgotten"] += 1
            elif not link.due and not self._is_stale(link):
                counts["unchanged"] += 1
            elif resting and datetime.now(UTC) - (link.checked or _NEVER) < _REST:
                counts["waiting"] += 1
            else:
                # New pages first, and hosts by turns, so that one's pace does not hold up the rest.
                turns[host := site(link.url) if is_web(link.url) else ""] += 1
                due.append(((link.checked is not None, turns[host]), link, fetcher))
        due.sort(key=lambda row: row[0])
        deadline = time.monotonic() + self.settings.max_minutes * 60
        for _, link, fetcher in counted(due, len(due), self.source.name):
            late = time.monotonic() > deadline
            if late or isinstance(fault := self._visit(link, fetcher), Postponed):
                counts["waiting"] += 1
            elif fault:
                self.intake.quarantined[link.url] = Quarantined(
                    link.url, fault.reason, fault.detail
                )

    def _visit(self, link: CatalogLink, fetcher: Fetcher) -> UnreadableDocument | None:
        fault, outcome = None, None
        try:
            with crash_as_unreadable():
                if link.whole and link.content and is_web(link.url):
                    outcome = self._take_copy(link, link.content)
                else:
                    outcome = self._fetch(link, fetcher)
            link.due, link.content, link.reason, link.detail = False, None, None, None
        except Postponed as error:
            return error
        except UnreadableDocument as error:
            fault, link.reason, link.detail = error, error.reason, error.detail
            if link.content and not isinstance(error, Forbidden) and not self._has(link):
                outcome = self._take_copy(link, link.content)
        if outcome:
            self.intake.counts[outcome] += 1
        link.misses = 0 if outcome in ("new", "changed") else link.misses + 1
        link.checked = datetime.now(UTC)
        self.session.commit()
        return fault

    def _take_copy(self, link: CatalogLink, content: bytes) -> str:
        """The listing's own copy of a post."""
        address = link.url if "#" in link.url else self.links.address(link)
        return self.posts.take(link, [address], content, _HTML)

    def _has(self, link: CatalogLink) -> bool:
        return self.posts.find([link.identity or link.url]) is not None

    def _fetch(self, link: CatalogLink, fetcher: Fetcher) -> str | None:
        """What became of a page; None for a listing."""
        if not is_web(address := self.links.address(link)):
            raise Forbidden("only well-formed http and https links are followed")
        known = {"If-None-Match": link.etag, "If-Modified-Since": link.modified}
        try:
            reply, hops = fetcher.get(address, {name: one for name, one in known.items() if one})
        except UnreadableDocument as error:
            if error.reason in _NO_INDEX and self._finds_manifest(link, fetcher):
                return None
            raise
        if reply.status == 304:
            return None if link.is_listing else "unchanged"
        content_type = reply.headers.get("content-type", "")
        kind, charset = media_type(content_type)
        etag, modified = reply.headers.get("etag"), reply.headers.get("last-modified")
        is_listing, outcome = listing_kind(reply.content, charset) is not None, None
        base, items = public(hops[-1]), None
        if link.parent == TOP:
            items = None if is_listing else self._held(reply.content, kind, charset, base)
            named = _NAMED_AS_LISTING.search(urlsplit(link.url).path)
            listed = is_listing or bool(items) or is_text_sitemap(reply.content, charset, base)
            link.is_listing |= listed or bool(named or _SERVED_AS_LISTING.search(kind))
        if link.is_listing:
            items = items or read_listing(reply.content, charset, base)
            self.links.update(link.key, items, fetch_pages=self.settings.fetch_pages)
            if any(public(item.url) != item.url for item in items):
                etag = modified = None  # their credentials are not kept, so it must be read again
        elif is_listing:
            raise UnreadableDocument("unsupported", "a feed or sitemap, where a page should be")
        else:
            outcome = self.posts.take(link, hops, reply.content, content_type)
        link.etag, link.modified = etag, modified
        return outcome

    def _finds_manifest(self, link: CatalogLink, fetcher: Fetcher) -> bool:
        """Whether a configured address that has never given anything is a MISP feed's folder."""
        if link.parent != TOP or link.identity or not (url := misp_feeds.manifest_in(link.url)):
            return False
        if listed := self.links.under(link.key):
            return [one.url for one in listed] == [url]
        try:
            head = fetcher.get(url, {})[0].content
        except UnreadableDocument:
            return False  # the caller reports the fault of the address that the user gave
        if found := listing_kind(head) is not None:
            link.is_listing = True
            self.links.update(link.key, [Listed(url, is_listing=True)])
        return found

    def _held(self, content: bytes, kind: str, charset: str | None, url: str) -> list[Listed]:
        """What a configured address stands for: a feed that it names, or a dump's documents."""
        manifest = misp_feeds.manifest_in(url) if misp_feeds.lists_a_feed(content) else None
        if feed := manifest or Page.of(as_utf8(content, charset), kind).feed(url):
            return [Listed(feed, is_listing=True)]
        name, items = PurePosixPath(urlsplit(url).path).name or "dump", []
        replaced = set[str]()

        def identity(path: str) -> str:
            return f"{bare(url)}#{quote(path)}"

        parts = self.source.formats.split(io.BytesIO(content), name, self.source.text_column)
        for part in parts or ():
            if isinstance(part, Quarantined):
                if part.path == name:
                    raise UnreadableDocument(part.reason, part.detail)
                self.intake.quarantined[f"{url}#{part.path}"] = part
            elif kept := part.less(lambda path: self.posts.forgotten.has([identity(path)])):
                stamp, anchor = hashlib.sha256(kept.content).hexdigest(), quote(kept.path)
                items.append(Listed(url, stamp, kept.published, False, kept.content, True, anchor))
                replaced.update(map(identity, kept.replaces))
        for former in replaced - {f"{bare(url)}#{item.anchor}" for item in items}:
            if (document := self.posts.find([former])) and document.source == self.source.name:
                document.present, document.url = False, None
        return items


def _configured(location: Path | str) -> list[Listed]:
    if isinstance(location, str):
        return [Listed(location)]
    try:
        return read_listing(location.read_bytes(), None, "")
    except OSError as error:
        raise OutlinevecError(f"{location}: {error.strerror}") from error
    except UnreadableDocument as error:
        raise OutlinevecError(f"{location}: {error}") from error
