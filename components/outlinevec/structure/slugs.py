"""Readable words from the last part of an address, or from a file's name."""

import re
from functools import lru_cache
from urllib.parse import unquote

_EXTENSION = re.compile(
    r"\.(?:[sx]?html?|md|mdx|markdown|rst|txt|text|pdf|docx?|pptx?|eml|php|aspx?|jsp|cfm|cgi"
    r"|adoc|csv|epub|ipynb|(?:nd)?jsonl?|mbox|msg|odt|rtf|tsv|(?:media)?wiki|xlsx|yara?|ya?ml)"
    r"(?:\.gz)?$|\.gz$",
    re.IGNORECASE,
)
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|ico|mp[34]|zip|tar|tgz|xz|7z|exe|msi|dmg|css)$", re.IGNORECASE
)
_DATE = re.compile(r"(?:^|(?<=_))\d{4}-\d\d?-\d\d?[-_]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SEPARATOR = re.compile(r"[-_+\s]+")
_ID = re.compile(r"(?=\D*\d)(?:[0-9a-fA-F]{7,}|\d{5,}|(?:[^\W\d]*+\d++){3}\w*|\w{16,})")
_WORD = re.compile(r"\W?(?:[^\W\d_]{3,}|[^\W\d_]{2,}[.'’][^\W\d_]+)\W?")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_NO_VOWEL = re.compile(r"[b-df-hj-np-tv-xz]{5,}", re.IGNORECASE)
_FOLDER_PAGES = frozenset({"index", "readme", "default", "amp"})
# Words that say what kind of page or identifier follows, and nothing of its subject.
_EMPTY_WORDS = _FOLDER_PAGES | frozenset(
    [
        "about",
        "abstract",
        "article",
        "articles",
        "blog",
        "contact",
        "cve",
        "cwe",
        "capec",
        "detail",
        "details",
        "doc",
        "docs",
        "document",
        "download",
        "downloads",
        "edit",
        "en",
        "file",
        "files",
        "ghsa",
        "home",
        "html",
        "issues",
        "item",
        "latest",
        "login",
        "main",
        "master",
        "news",
        "page",
        "pages",
        "post",
        "posts",
        "pull",
        "releases",
        "rfc",
        "search",
        "show",
        "status",
        "view",
        "watch",
        "wiki",
        "www",
    ]
)
_LONGEST = 300


@lru_cache(maxsize=1 << 13)  # the pages of a site link to the same few addresses
def address_slug(href: str) -> str:
    """The words that `href` ends in, or "" where it ends in an id, a hash or only a host."""
    address, _, query = href.partition("#")[0].partition("?")
    if "//" in address[:12]:
        address = address.partition("//")[2].partition("/")[2]
    steps = [_EXTENSION.sub("", unquote(step[:_LONGEST])) for step in address.split("/") if step]
    if steps and steps[-1].lower() in _FOLDER_PAGES:
        steps.pop()
    if not steps or _NOT_A_PAGE.search(steps[-1]):
        return ""
    words = _words(steps[-1])
    if _is_readable(words):
        # With a query, one word is the name of a script and not of a page.
        return "" if query and len(words) == 1 else " ".join(words)
    words = _words(steps[-2]) if len(steps) > 1 else []  # /how-the-worm-spread/48213
    return " ".join(words) if len(words) >= 3 and _is_readable(words) else ""


def file_title(name: str) -> str:
    """A file's name as a title, or "" where it is a hash, a number or a name like index.html."""
    stem = _EXTENSION.sub("", unquote(re.split(r"[/\\]", name)[-1][:_LONGEST]))
    stem = re.sub(r"\.(?:xml|tex|textile)$", "", stem)
    words = _words(stem)
    title = " ".join(words)
    is_named = sum(map(str.isalpha, title)) > 1 and title.isprintable()
    return title if is_named and title.lower() not in _EMPTY_WORDS else ""


def _words(step: str) -> list[str]:
    step = _DATE.sub("", _UUID.sub("", step))
    return [word for word in _SEPARATOR.split(step) if word and not _ID.fullmatch(word)]


def _is_readable(words: list[str]) -> bool:
    if not "".join(words).isprintable() or (words and words[0].lower() in ("cve", "ghsa")):
        return False
    return any(
        _WORD.fullmatch(word)
        and word.lower() not in _EMPTY_WORDS
        and not _NO_VOWEL.fullmatch(word)
        and len(_CASE_CHANGE.findall(word)) * 4 <= len(word)
        for word in words
    )
