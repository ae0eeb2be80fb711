"""What each listing lists, kept in the catalog as the work that a later poll can take up."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlmodel import Session, select

from outlinevec.sources.addresses import canonical, is_web, public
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
        known, listed = self._under[parent], set()
        for item in items:
            url = canonical(item.url) if is_web(item.url) else ascii(public(item.url))[1:-1][:200]
            url += f"#{item.anchor}" if item.anchor else ""
            key = hashlib.sha256(f"{self._source} {parent} {url}".encode()).hexdigest()[:32]
            if key in listed:
                continue
            listed.add(key)
            if parent == TOP or public(item.url) != item.url or not is_web(item.url):
                self._given[key] = item.url
            if key not in known:
                known[key] = CatalogLink(
                    key=key, source=self._source, parent=parent, url=url, is_listing=item.is_listing
                )
                self._session.add(known[key])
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
                    stale.due, stale.etag, stale.modified = True, None, None
