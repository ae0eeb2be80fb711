"""`link`: the title of the document that a sentence links to governs it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from outlinevec.document import Dependency, Link
from outlinevec.structure.outline import Outline
from outlinevec.structure.slugs import address_slug

_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]{1,20}:(?!\w+\.(?:html?|md)$)")
_NOT_A_TITLE = re.compile(r"\w+://|www\.|(?:opens? in|click|external link|permalink)\b", re.I)
_LONGEST_STAND_IN = 300


def hyperlinks(outline: Outline) -> Iterator[Dependency]:
    for passage in outline.passages:
        for link in passage.block.links:
            if leaves_document(outline, link):
                target = passage.holder(link)
                yield Dependency(target.index, "link", stand_in(link), href=link.href)


def fragment(outline: Outline, link: Link) -> str | None:
    """The anchor that `link` names if it stays within the document, else None."""
    address, _, anchor = link.href.partition("#")
    name = unquote(address) if "%" in address else address
    is_here = not address or address == outline.document.url or name == outline.name
    return anchor if is_here else None


def leaves_document(outline: Outline, link: Link) -> bool:
    """Whether `link` points at another document, and not at an anchor, a mailbox or a script."""
    return fragment(outline, link) is None and not _OTHER_SCHEME.match(link.href)


def stand_in(link: Link) -> str:
    """What to call the linked document if the corpus lacks it; "" if nothing readable says."""
    title = link.title and " ".join(link.title[:_LONGEST_STAND_IN].split())
    if title and any(map(str.isalpha, title)) and not _NOT_A_TITLE.match(title):
        return title
    return address_slug(link.href)
