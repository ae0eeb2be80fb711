"""What each listing lists, kept in the catalog as the work that a later poll can take up."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlmodel import Session, select

from outlinevec.sources.addresses import bare, canonical, distinct, is_web, public, site
from outlinevec.sources.catalog import CatalogLink
from outlinevec.sources.forgotten import Forgotten
from outlinevec.sources.found import Listed

TOP = ""
_MOST_MISSES = 30  # of a page that has left its listing without ever being fetched


class Links:
    """One source's links, by the key of their listing. What the user configured is under TOP."""

    def __init__(self, source: str, session: Session) -> None:
        self._source, self._session, self._forgotten = source, session, Forgotten(session)
        self._under: defaultdict[str, dict[str, CatalogLink]] = defaultdict(dict)
        self._given: dict[str, str] = {}  # in memory only, since these may hold credentials
        for link in session.exec(select(CatalogLink).filter_by(source=source)):
            self._under[link.parent][link.key] = link

    def under(self, parent: str) -> list[CatalogLink]:
        return list(self._under[parent].values())

    def address(self, link: CatalogLink) -> str:
        return self._given.get(link.key, link.url)

    def update(self, parent: str, items: Iterable[Listed], *, fetch_pages: bool = False) -> None:
        known, named = self._under[parent], _named(items, configured=parent == TOP)
        listed = {self._key(parent, url) for url in named}
        inherited = _inherited(named, [known[key] for key in known.keys() - listed])
        for url, item in named.items():
            key = self._key(parent, url)
            if parent == TOP or public(item.url) != item.url or not is_web(item.url):
                self._given[key] = item.url
            if key not in known:
                known[key] = CatalogLink(
                    key=key, source=self._source, parent=parent, url=url, is_listing=item.is_listing
                )
                self._session.add(known[key])
                known[key].identity = inherited.get(url)
            link, whole = known[key], item.whole and (bool(item.anchor) or not fetch_pages)
            if link.due or (link.stamp, link.whole) != (item.stamp, whole):
                link.due, link.stamp, link.published = True, item.stamp, item.published
                link.content, link.whole = item.content, whole
                if self._forgotten.has([url, link.identity], *filter(None, [item.content])):
                    link.due, link.content, link.identity = False, None, link.identity or url
        for key in known.keys() - listed:
            link = known[key]
            unfinished = link.due and not link.is_listing and link.misses < _MOST_MISSES
            if parent == TOP or not unfinished:
                self._drop(link)

    def _key(self, parent: str, url: str) -> str:
        return hashlib.sha256(f"{self._source} {parent} {url}".encode()).hexdigest()[:32]

    def _drop(self, link: CatalogLink) -> None:
        dropped = [link]
        for one in dropped:  # a feed's pages may be a long chain
            dropped += self.under(one.key)
            self._session.delete(self._under[one.parent].pop(one.key))

    def fetch_again(self, identities: Collection[str]) -> None:
        """Forget that these documents were fetched, and the listings that hold them."""
        links = {key: link for group in self._under.values() for key, link in group.items()}
        for link in links.values():
            if link.identity in identities:
                for stale in filter(None, (link, links.get(link.parent))):
                    stale.due, stale.etag, stale.modified, stale.misses = True, None, None, 0

    def list_again(self, identities: Collection[str]) -> None:
        """Ask for these pages even if they have left their listing."""
        listed = {link.identity for group in self._under.values() for link in group.values()}
        listings = [link for link in self.under(TOP) if link.is_listing]
        for url in sorted(set(identities) - listed) if listings else ():
            if is_web(url) and "#" not in url:
                home = next((one for one in listings if site(one.url) == site(url)), listings[0])
                key = self._key(home.key, url)
                link = CatalogLink(
                    key=key, source=self._source, parent=home.key, url=url, identity=url
                )
                self._session.add(self._under[home.key].setdefault(key, link))


def _inherited(named: Mapping[str, Listed], left: Iterable[CatalogLink]) -> dict[str, str | None]:
    """The identities of entries that were listed without the parameter that tells them apart."""
    related: defaultdict[str, list[str]] = defaultdict(list)
    for url in named:
        if is_web(url) and public(url) != url:
            related[bare(url)].append(url)
    heirs = {}
    for link in left:
        same = [url for url in related[link.url] if named[url].stamp == link.stamp]
        dated = [url for url in related[link.url] if named[url].published == link.published]
        if found := same or (link.published and dated):
            heirs[found[0]] = link.identity
    return heirs


def _named(items: Iterable[Listed], *, configured: bool) -> dict[str, Listed]:
    """By the address that is stored. What the user `configured` keeps no possible credential."""
    shared: defaultdict[str, dict[str, Listed]] = defaultdict(dict)
    for item in items:
        if not is_web(item.url):
            url = own = ascii(public(item.url))[1:-1][:200]
        elif item.anchor:
            url = own = f"{bare(item.url)}#{item.anchor}"
        else:
            url, own = (bare if configured else canonical)(item.url), distinct(item.url)
        shared[url].setdefault(own, item)
    return {
        own if len(group) > 1 else url: item
        for url, group in shared.items()
        for own, item in group.items()
    }
