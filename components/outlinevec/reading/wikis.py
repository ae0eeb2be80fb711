"""The articles of MediaWiki's XML export, and of Wikimedia's HTML dumps. Both are streamed."""

import json
from collections.abc import Iterator
from typing import IO

from lxml import etree

from outlinevec.reading.records import piece
from outlinevec.sources.found import Found, Names, printable


def split(source: IO[bytes], path: str) -> Iterator[Found]:
    """The last revision of each. Redirects, talk pages and templates are left out."""
    names = Names(path)
    for _, page in etree.iterparse(source, tag="{*}page", resolve_entities=False):
        texts = page.findall("{*}revision/{*}text")
        is_article = page.findtext("{*}ns", "0") == "0" and page.find("{*}redirect") is None
        if is_article and texts and texts[-1].text:
            title, day = page.findtext("{*}title", ""), page.findtext("{*}revision/{*}timestamp")
            yield piece(names.of(title), title, texts[-1].text, day, None, "mediawiki")
        page.clear()


def article_in(line: bytes) -> Found | None:
    """None unless it is a line of an HTML dump."""
    if not line.startswith(b"{") or b'"article_body"' not in line:
        return None
    try:
        record = json.loads(line)
        name, html, url = record["name"], record["article_body"]["html"], record.get("url")
        file = printable(name.replace(" ", "_").replace("/", "%2F")) + ".html"
        return Found(
            file, html.encode(errors="replace"), printable(url) if isinstance(url, str) else None
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
