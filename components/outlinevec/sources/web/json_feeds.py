"""A JSON Feed, in the terms in which feedparser gives the others."""

import json
from typing import Any
from urllib.parse import urljoin

from outlinevec.sources.found import Listed
from outlinevec.sources.web.feeds import entry_items, next_page


def json_feed_items(text: str, base: str) -> list[Listed]:
    feed = json.loads(text)
    entries = [_entry(item, base) for item in feed["items"]]
    return [*entry_items(entries, base), *next_page(feed.get("next_url"), base)]


def _entry(item: dict[str, Any], base: str) -> dict[str, Any]:
    def part(key: str, kind: str = "text/plain") -> dict[str, Any]:
        return {"type": kind, "value": item.get(key)}

    return {
        "id": item.get("id"),
        "link": urljoin(base, item["url"]) if item.get("url") else "",
        "title": item.get("title"),
        "title_detail": part("title"),
        "summary_detail": part("summary"),
        "content": [
            part("content_html", "text/html") if item.get("content_html") else part("content_text")
        ],
        "published": item.get("date_published"),
        "updated": item.get("date_modified"),
    }
