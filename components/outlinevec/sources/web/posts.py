"""Takes a web page in: under which identity, and whether it is a new version."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from sqlmodel import Session, col, select

from outlinevec import tlp
from outlinevec.decoding import as_utf8
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import bare, canonical, distinct, variants
from outlinevec.sources.catalog import CatalogDocument, CatalogLink
from outlinevec.sources.forgotten import Forgotten
from outlinevec.sources.found import Found
from outlinevec.sources.pages import Page, file_path, gist, media_type
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import record
from outlinevec.sources.web.links import TOP


@dataclass(frozen=True)
class Posts:
    """A page that one of the `rivals`, the other sources, already has is left with it."""

    source: str
    rivals: Collection[str]
    store: RawStore
    session: Session

    @cached_property
    def forgotten(self) -> Forgotten:
        return Forgotten(self.session)

    def take(self, link: CatalogLink, urls: Sequence[str], served: bytes, content_type: str) -> str:
        """`urls` are the addresses that led to it, the last being its own."""
        anchor = "".join(link.url.partition("#")[1:]) if urls == [link.url] else ""
        spelled = bare if link.parent == TOP or anchor else canonical
        hops = [spelled(url) + anchor for url in urls]
        kind, charset = media_type(content_type)
        _check(hops, served, kind)
        content = as_utf8(served, charset)
        page = Page.of(content, kind)
        # Where a listing announced an edit, even a changed number is one.
        exact = link.due and bool(link.stamp)

        def same(document: CatalogDocument, *, exact: bool = exact) -> bool:
            stored = self.store.path(document.content_hash)
            if not (stored.exists() and self.store.has(document.content_hash)):
                return False
            before = stored.read_bytes()
            if tlp.labels_in(before) != tlp.labels_in(content):  # a gist has no footer
                return False
            return gist(before, kind, exact=exact) == gist(content, kind, exact=exact)

        identity, known = hops[-1], self.find(hops[::-1])
        if not anchor and (own := distinct(urls[-1])) != (shared := bare(urls[-1])):
            # Its parameter chooses the page, or is a credential that changes. The text shows which.
            had = self.find([link.identity]) if link.identity else None
            first = self.find([shared])
            if told := self.find([own]):
                known = told
            elif had and (bare(had.identity) == shared or had is known):
                known = had
            elif first:
                identity, known = (shared, first) if same(first, exact=True) else (own, None)
        if known is None and (stated := page.own_address(identity)):
            claimant = self.find([stated])
            if claimant is None or claimant.identity == link.identity or same(claimant):
                identity, known = stated, claimant
        if known is None and link.identity:  # a redirect may lead somewhere new each time
            earlier = self.find([link.identity])
            known = earlier if earlier and same(earlier) else None

        link.identity = identity = known.identity if known else identity
        if self.forgotten.has(
            [link.url, identity, *hops, *(bare(url) + anchor for url in urls)], served, content
        ):
            link.content = None
            return "forgotten"
        if known and known.present and known.source in self.rivals:
            return "unchanged"
        if known and known.present and same(known):
            document, outcome = known, "unchanged"
            document.source = self.source
        else:
            found = Found(file_path(identity, kind), served, identity, content_type or None)
            document, outcome = record(identity, self.source, found, self.store, self.session)
        document.published = link.published or document.published or page.published()
        document.file = None
        return outcome

    def find(self, identities: Sequence[str]) -> CatalogDocument | None:
        """The first that the catalog has, in any spelling."""
        names = [name for identity in identities for name in variants(identity)]
        found = select(CatalogDocument).where(col(CatalogDocument.identity).in_(names))
        return min(self.session.exec(found), key=lambda d: names.index(d.identity), default=None)


def _check(hops: Sequence[str], content: bytes, kind: str) -> None:
    if not content.strip():
        raise UnreadableDocument("empty", "the server sent nothing")
    if kind.startswith(("image/", "audio/", "video/", "font/")):
        raise UnreadableDocument("binary", f"{kind:.50}, not a document")
    first, last = (urlsplit(hop) for hop in (hops[0], hops[-1]))
    if first.path not in ("/", "/index.html") and (last.path, last.query) == ("/", ""):
        raise UnreadableDocument("gone", "it redirects to a home page")
