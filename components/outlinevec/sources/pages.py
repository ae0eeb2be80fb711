"""What a fetched page says: its text, its date, its own address and its type."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree

from outlinevec.decoding import decode_bytes
from outlinevec.sources.addresses import canonical, is_web
from outlinevec.sources.dates import day_in_path, published_day

_SUFFIXES = {
    "text/html": (".html", ".htm", ".xhtml", ".shtml"),
    "application/xhtml+xml": (".html", ".htm", ".xhtml"),
    "text/markdown": (".md", ".markdown"),
    "text/x-markdown": (".md", ".markdown"),
    "text/plain": (".txt", ".md", ".markdown", ".html", ".htm", ".eml"),
    "message/rfc822": (".eml",),
}
_NOT_THE_POST = ("script", "style", "noscript", "template", "nav", "aside", "footer", "svg")
_LINES = ("p", "div", "li", "tr", "br", "section", "header", "title", "h1", "h2", "h3", "h4")
_DATA = "ancestor-or-self::*[self::pre or self::code or self::td or self::li]"
_SHORT_LINE = 8
_FEED_TYPES = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json")
_FRONT = ("", "index.html")
_POST_MARKS = "//meta[@property='og:type' and @content='article']/@content"
_META_NAMES = re.compile(  # without their punctuation
    r".*(?:pub(?:lish(?:ed)?|lication)?(?:date|time|at)|datepublished|firstpublished|issued)"
    r"|(?:article)?published|(?:dc|dcterms|citation|sailthru|article|post)?date"
)
_MICRODATA = (
    "//*[contains(@itemprop, 'datePublished') or contains(@property, 'datePublished')]"
    "[not(ancestor::aside | ancestor::nav | ancestor::*[contains(@itemtype, 'Comment')])]"
)
_NOT_THE_PAGE = re.compile("Comment|Answer|List|Image|Video|Audio|Person|Organization|WebSite")
_LINKED_DATA = "//script[contains(@type, 'ld+json')]/text()"


def media_type(content_type: str) -> tuple[str, str | None]:
    """A Content-Type header's type ("" if there is none) and charset."""
    message = Message()
    message["content-type"] = content_type
    return content_type.partition(";")[0].strip().lower(), message.get_content_charset()


def file_path(url: str, kind: str) -> str:
    """Where a mirror would keep the page. The name carries its media type to the reader."""
    parts = urlsplit(url)
    path = parts.netloc + (unquote(parts.path).rstrip("/") or "/index")
    path += (f"?{parts.query}" if parts.query else "").replace("/", "%2F")
    path = "".join(filter(str.isprintable, path))
    suffixes = _SUFFIXES.get(kind, ("",))
    return path if path.lower().endswith(suffixes) else path + suffixes[0]


@dataclass(frozen=True)
class Page:
    tree: etree._Element | None

    @classmethod
    def of(cls, content: bytes, kind: str) -> "Page":
        is_html = "html" in kind or re.match(rb"(?i)\W*<(?:!doctype html|html)", content[:1024])
        if not is_html or not content:
            return cls(None)
        parser = etree.HTMLParser(
            encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
        )
        return cls(etree.fromstring(decode_bytes(content).encode(), parser))

    def _select(self, path: str) -> list[str]:
        return [] if self.tree is None else [str(found) for found in self.tree.xpath(path)]

    def published(self) -> datetime | None:
        return next(iter(self.stated_days()), None)

    def stated_days(self) -> list[datetime]:
        """One for each kind of metadata, best first. A kind with several describes other pages."""
        kinds = ({published_day(text) for text in stated} for stated in self._stated_dates())
        return [day for days in kinds if len(days - {None}) == 1 for day in days if day]

    def _stated_dates(self) -> Iterator[list[str]]:
        if self.tree is None:
            return
        meta: defaultdict[str, list[str]] = defaultdict(list)
        for node in self.tree.iter("meta"):
            name = re.sub("[^a-z]", "", (node.get("property") or node.get("name") or "").lower())
            meta[name].append(node.get("content", ""))
        yield meta["articlepublishedtime"]
        yield [day for script in self._select(_LINKED_DATA) for day in _linked_dates(script)]
        yield [
            node.get("content")
            or node.get("datetime")
            or node.get("title")
            or node.xpath("string()")
            for node in self.tree.xpath(_MICRODATA)
        ]
        # A bare "date" comes last, since some servers put the present one there.
        names = sorted(filter(_META_NAMES.fullmatch, meta), key=lambda name: "pub" not in name)
        yield from (meta[name] for name in names)

    def feed(self, url: str) -> str | None:
        """The first feed that a home page names for its posts. A post's own page has none."""
        depth = len([step for step in urlsplit(url).path.split("/") if step not in _FRONT])
        is_post = self._select(_POST_MARKS) or self.published() or day_in_path(urlsplit(url).path)
        for link in [] if self.tree is None or (depth and is_post) else self.tree.iter("link"):
            href, kind = link.get("href", "").strip(), link.get("type", "").lower()
            if "alternate" in link.get("rel", "").lower() and _FEED_TYPES.search(kind) and href:
                with suppress(ValueError):
                    feed, here = (
                        urljoin(url, href),
                        url.partition("?")[0].removesuffix("index.html"),
                    )
                    covers = not depth or feed.startswith(here.rstrip("/"))
                    if covers and "comment" not in f"{href} {link.get('title', '')}".lower():
                        return feed
        return None

    def own_address(self, url: str) -> str | None:
        """Its canonical link, if only the query differs: some sites give all their pages one."""
        for stated in self._select("//link[@rel='canonical']/@href")[:1]:
            with suppress(ValueError):
                own = urljoin(url, stated.strip())
                if is_web(own) and canonical(own).partition("?")[0] == url.partition("?")[0]:
                    return canonical(own)
        return None


def _linked_dates(script: str) -> list[str]:
    """Those of JSON-LD's outermost things, and not of what they cite or list."""
    try:
        things = [json.loads(script, strict=False)]
    except (ValueError, RecursionError):  # sites write it by hand, and search engines forgive them
        return re.findall(r'"datePublished"\s*:\s*"([^"]*)"', script)
    days = []
    for thing in things:
        if isinstance(thing, list):
            things += thing
        elif isinstance(thing, dict) and not _NOT_THE_PAGE.search(str(thing.get("@type"))):
            things += [thing.get("@graph"), thing.get("mainEntity")]
            days.append(str(thing.get("datePublished", "")))
    return days


def gist(content: bytes, kind: str, *, exact: bool) -> object:
    """What two fetches of an unedited page have in common: the visible text of its main part.

    Unless `exact`, what sites vary by themselves is left out too: the text of links, times of day,
    and the numbers in short lines other than code, cells and list items.
    """
    if (tree := Page.of(content, kind).tree) is None:
        return content
    etree.strip_elements(tree, *_NOT_THE_POST, with_tail=False)
    main = next(tree.iter("main"), tree)
    pieces = []
    for event, node in etree.iterwalk(main, ("start", "end")):
        text, parent = (node.text, node) if event == "start" else (node.tail, node.getparent())
        linked = parent is not None and parent.get("href") is not None
        pieces += ["\0" * (node.tag in _LINES), text if text and (exact or not linked) else ""]
    lines = [line.split() for line in "".join(pieces).split("\0")]
    if not exact:
        data = set(" ".join(main.xpath(f".//text()[{_DATA}]")).split())
        for words in lines:
            varying = r"\d:\d\d\b" if len(words) > _SHORT_LINE else r"\d"
            words[:] = [word for word in words if word in data or not re.search(varying, word)]
    return [word for words in lines for word in words] or content
