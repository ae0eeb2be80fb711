"""The articles of MediaWiki's XML export, which is streamed."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

from outlinevec.reading.dumps.names import Names
from outlinevec.reading.dumps.records import piece
from outlinevec.sources.found import Found


def pages(source: IO[bytes], path: str) -> Iterator[Found]:
    """The last revision of each. Redirects, talk pages and templates are left out."""
    names = Names(path)
    for _, page in etree.iterparse(source, tag="{*}page", resolve_entities=False):
        texts = page.findall("{*}revision/{*}text")
        is_article = page.findtext("{*}ns", "0") == "0" and page.find("{*}redirect") is None
        if is_article and texts and texts[-1].text:
            title, day = page.findtext("{*}title", ""), page.findtext("{*}revision/{*}timestamp")
            yield piece(names.of(title), title, texts[-1].text, day, None, "mediawiki")
        page.clear()
