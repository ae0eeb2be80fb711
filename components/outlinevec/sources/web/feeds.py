"""The posts in an RSS or Atom feed, and whether the feed holds them whole."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape, unescape
from html.entities import html5
from typing import Any
from urllib.parse import urljoin

import feedparser

from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import bare, is_web
from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Listed

NEXT_PAGE = "next page"
_OLDER = ("next", "prev-archive")  # RFC 5005
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.S)
_AMPERSAND = re.compile(r"&(#\d+;|#x[\da-fA-F]+;|\w+;)?")
_CUT_SHORT = re.compile(
    r"(?:\.\.\.|…)\W*(?:$|The post )"
    r"|\b(?:read (?:more|on|the (?:full|rest))|(?:continue|keep) reading)\b.{0,120}$",
    re.I,
)
_FEWEST_WORDS = 30  # of a post that is surely not a teaser
_LONGEST_SUMMARY = 200


def feed_items(text: str, base: str) -> list[Listed]:
    headers = {"content-type": "application/xml; charset=utf-8", "content-location": base}
    # Sanitising and resolving would strip the ids and `#` links that footnotes hang on.
    feed = feedparser.parse(
        io.BytesIO(with_ampersands(text).encode()),
        response_headers=headers,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if feed.bozo and not feed.entries:
        raise UnreadableDocument("broken feed", f"{feed.bozo_exception!s:.200}")
    older = (link.get("href") for link in feed.feed.get("links", ()) if link.get("rel") in _OLDER)
    return [*entry_items(feed.entries, base), *next_page(next(older, None), base)]


def with_ampersands(xml: str) -> str:
    """Escape those that begin no entity. A lenient parser would read `&copy=1` as ©=1."""
    pieces = _CDATA.split(xml)
    pieces[::2] = [_AMPERSAND.sub(_escaped, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _escaped(found: re.Match[str]) -> str:
    name = found[1] or ""
    if name.startswith("#") or name in ("amp;", "lt;", "gt;", "quot;", "apos;"):
        return found[0]
    # XML lacks HTML's names, such as &nbsp;
    return "".join(f"&#{ord(c)};" for c in html5[name]) if name in html5 else f"&amp;{name}"


def next_page(address: str | None, base: str) -> list[Listed]:
    """A feed's older posts. With a stamp that never changes, they are read once."""
    return [Listed(urljoin(base, address), NEXT_PAGE, is_listing=True)] if address else []


def entry_items(entries: Sequence[Any], base: str) -> list[Listed]:
    titles = defaultdict(set)
    for entry in entries:
        if is_web(link := _link(entry)):
            titles[bare(link)].add(entry.get("title"))
    shared = {link for link, named in titles.items() if len(named) > 1}
    items = (_item(entry, base, shared) for entry in entries)
    return [item for item in items if item.url]


def _link(entry: Any) -> str:
    link = entry.get("feedburner_origlink") or entry.get("link") or ""
    if entry.get("guidislink") and not is_web(link):
        link = ""
    elsewhere = (part.get("src", "") for part in entry.get("content", ()))
    return str(link or next(elsewhere, "")).strip()


def _item(entry: Any, base: str, shared: set[str]) -> Listed:
    link, title = _link(entry), " ".join(_words(_markup(entry.get("title_detail"))))
    summary = _markup(entry.get("summary_detail"))
    body = max(map(_markup, entry.get("content", ())), key=len, default="")
    words, updated = _words(body or summary), dict.get(entry, "updated")
    published = entry.get("published") or updated

    uncut = bool(words) and not _CUT_SHORT.search(" ".join(words[-40:]))
    long = len(words) > _LONGEST_SUMMARY
    whole = uncut and len(words) >= _FEWEST_WORDS and bool(body)
    whole = whole and (long or words != _words(summary))
    stands_in = uncut and (bool(body) or long)
    anchor = ""
    if (words and not link) or (stands_in and is_web(link) and bare(link) in shared):
        # It has no page of its own.
        anchor = _digest(entry.get("id") or title or words)[:12]
        link, whole = link or base, True
    page = (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{escape(title)}</title></head>\n'
        f"<body><article><h1>{escape(title)}</h1>\n{body or summary}\n</article></body></html>\n"
    )
    return Listed(
        link,
        stamp=_digest([title, published, updated, words]),
        published=published_day(published),
        content=page.encode(errors="replace") if whole or stands_in else None,
        whole=whole,
        anchor=anchor,
    )


def _markup(part: Any) -> str:
    if not part or not isinstance(value := part.get("value"), str):
        return ""
    if "html" in part.get("type", ""):
        return value
    return "".join(f"<p>{escape(block)}</p>" for block in re.split(r"\n\s*\n", value) if block)


def _words(markup: str) -> list[str]:
    return unescape(re.sub(r"<[^<>]*>", " ", markup)).split()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
