"""Feeds, sitemaps, OPML and MISP's manifests, which list addresses. Their content tells which."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from lxml import etree

from outlinevec.decoding import decode_bytes
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import is_web, site
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Listed
from outlinevec.sources.web import misp_feeds
from outlinevec.sources.web.feeds import feed_items, with_ampersands
from outlinevec.sources.web.json_feeds import json_feed_items

_MAX_ITEMS = 100_000
_HEAD_BYTES = 1 << 16
_ROOT = re.compile(
    r"(?P<prologue>(?:\s+|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+)"
    r"<(?P<tag>(?:\w+:)?(?P<kind>rss|feed|RDF|urlset|sitemapindex|opml))(?=[\s/>])",
    re.S,
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,80}encoding=["']([\w.-]+)""")
_JSON_FEED = re.compile(r"""\s*\{.*?"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org""", re.S)


def listing_kind(content: bytes, charset: str | None = None) -> str | None:
    """The name of a listing's root element, or "json"; None for anything else."""
    head = _decode(content[:_HEAD_BYTES], charset)
    if root := _ROOT.match(head):
        return root["kind"]
    return "json" if _JSON_FEED.match(head) or misp_feeds.is_manifest(head) else None


def is_text_sitemap(content: bytes, charset: str | None, base: str) -> bool:
    """Addresses of its own site, a line each. A list of indicators has other sites' addresses."""
    lines = _decode(content[:_HEAD_BYTES], charset).split()[:100]
    return 0 < len(lines) == len(list(_own_lines(" ".join(lines), base)))


def is_opml(path: Path) -> bool:
    with suppress(OSError):  # reading it as a source will name the fault
        if path.is_file():
            with path.open("rb") as stream:
                return path.suffix == ".opml" or listing_kind(stream.read(_HEAD_BYTES)) == "opml"
    return False


def read_listing(content: bytes, charset: str | None, base: str) -> list[Listed]:
    """`base` is the listing's own address, without credentials."""
    text = _decode(content, charset)
    if _JSON_FEED.match(text, 0, _HEAD_BYTES):
        return _within_limits(json_feed_items, text, base)
    if base and misp_feeds.is_manifest(text[:_HEAD_BYTES]):
        return _within_limits(misp_feeds.events, text, base)
    if base and is_text_sitemap(content, charset, base):
        return _within_limits(_own_lines, text, base)
    if not (root := _ROOT.match(text)):
        raise UnreadableDocument("broken feed", "it is neither a feed, a sitemap nor OPML")
    if "<!ENTITY" in root["prologue"]:
        raise UnreadableDocument("broken feed", "it declares XML entities, which are not expanded")
    text = text[root.end("prologue") :]  # so no parser sees a document type
    if not re.search(rf"</{root['tag']}\s*>|\A<[^<>]*/>", text):
        raise UnreadableDocument("broken feed", "it stops before its end")
    read = feed_items if root["kind"] in ("rss", "feed", "RDF") else _addresses
    return _within_limits(read, text, base)


def _own_lines(text: str, base: str) -> Iterator[Listed]:
    home = site(base).removeprefix("www.")
    return (Listed(u) for u in text.split() if is_web(u) and site(u).removeprefix("www.") == home)


def _within_limits(
    read: Callable[[str, str], Iterable[Listed]], text: str, base: str
) -> list[Listed]:
    try:
        items = list(read(text, base))
    except UnreadableDocument:
        raise
    except Exception as error:  # lenient parsers fail in many ways
        raise UnreadableDocument("broken feed", f"{type(error).__name__} in its entries") from error
    if len(items) > _MAX_ITEMS:
        raise UnreadableDocument("too large", f"it lists over {_MAX_ITEMS:,} addresses")
    return items


def _decode(content: bytes, charset: str | None) -> str:
    """XML and JSON are in UTF-8 unless they say otherwise, so one stray byte spoils no post."""
    declared = _DECLARED.match(content)
    return decode_bytes(content, declared[1].decode() if declared else "utf-8", charset)


def _addresses(text: str, base: str) -> Iterator[Listed]:
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    root = etree.fromstring(with_ampersands(text).encode(), parser)
    if root is None:
        raise UnreadableDocument("broken feed", "its XML cannot be read")
    for node in root.iter("{*}url", "{*}sitemap", "{*}outline"):
        given = {name.lower(): value for name, value in node.items()}
        included = given.get("url") if given.get("type") in ("include", "rss") else None
        if address := (node.findtext("{*}loc") or given.get("xmlurl") or included or "").strip():
            with suppress(ValueError):  # the guard will name a malformed one
                address = urljoin(base, address)
            yield Listed(
                address,
                stamp=(node.findtext("{*}lastmod") or "").strip(),
                published=published_day(node.findtext(".//{*}publication_date")),
                is_listing=str(node.tag).rpartition("}")[2] != "url",
            )
