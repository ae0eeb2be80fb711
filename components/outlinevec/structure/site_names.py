"""Takes the site's name off a page's title, and leaves a title that merely has a dash."""

import re
from collections.abc import Sequence

from outlinevec.structure.outline import match_key

_SEPARATOR = re.compile(r"( ?[|｜] | (?:[-–—·•»«:/]|::|--) )")
_NEVER_IN_PROSE = ("|", "｜", "·", "•", "»", "«", "::")
_SITE_WORD = re.compile(
    r"\b(?:blog|news|times|wiki|wikipedia|docs|documentation|magazine|journal|labs|forums?|"
    r"homepage|website)$|^www\.\S+$|^[\w.-]+\.(?:com|org|net|io|gov|edu|co\.\w\w)$",
    re.IGNORECASE,
)
_HOST = re.compile(r"//(?:www\.)?([^/:?#]+)")
_VERSION = re.compile(r"latest|stable|v?\d+")
_WORD = re.compile(r"\w+")


def without_site_name(title: str, site: str, url: str, headings: Sequence[str]) -> str:
    """`title` less the site's name at either end; "" if it names nothing but the site.

    `site` and `url` are what the page says of itself, and `headings` are those at its top.
    """
    title = title.strip("|｜·• ").removesuffix(" -").removeprefix("- ")
    pieces = _SEPARATOR.split(title)  # parts at even places, separators at odd ones
    names = _site_keys(site, url)
    shown = [key for heading in headings if (key := match_key(heading)) not in names]
    if match_key(title) in shown:
        return title
    if match_key(title) in names:
        return "" if shown else title

    for cut in range(len(pieces) - 2, 0, -2):
        head, tail = "".join(pieces[:cut]), "".join(pieces[cut + 1 :])
        if match_key(head) in shown and not _is_site(head, names):
            return head
    for cut in range(1, len(pieces), 2):
        head, tail = "".join(pieces[:cut]), "".join(pieces[cut + 1 :])
        if match_key(tail) in shown and (len(tail) > len(head) or _is_site(head, names)):
            return tail
    if match_key(longest := max(pieces, key=len)) in shown:
        return longest

    for cut in range(1, len(pieces), 2):
        head, tail = "".join(pieces[:cut]), "".join(pieces[cut + 1 :])
        if match_key(tail) in names:
            return _first_field(pieces[:cut], tail) if len(pieces) > 3 else head
        if match_key(head) in names:
            return tail
    if any(separator.strip() in _NEVER_IN_PROSE for separator in pieces[1::2]):
        return _first_field(pieces, pieces[-1])
    if len(pieces) > 1:
        head, tail = "".join(pieces[:-2]), pieces[-1]
        if _is_site(tail, names) or any(_restates(line, head, tail) for line in headings[:1]):
            return head
        if _is_site(pieces[0], names):
            return "".join(pieces[2:])
    return title


def _site_keys(site: str, url: str) -> set[str]:
    names = {match_key(site)}
    if host := _HOST.search(url):
        labels = host[1].split(".")
        names |= {match_key(host[1]), match_key("".join(labels[-2:-1]))}
    names.discard("")
    return names | {f"the{name}" for name in names}


def _is_site(part: str, names: set[str]) -> bool:
    if match_key(part) in names:
        return True
    words = part.split()
    is_name = len(words) == 1 or all(not word[0].islower() for word in words)
    return len(words) <= 5 and is_name and _SITE_WORD.search(part) is not None


def _first_field(pieces: Sequence[str], site: str) -> str:
    """Of fields between bars, the page's own. It comes first unless the site's name does."""
    fields = [""]
    for piece in pieces:
        if piece.strip() in _NEVER_IN_PROSE:
            fields.append("")
        else:
            fields[-1] += piece
    first, last = fields[0].strip(), fields[-1].strip()
    if len(fields) > 1 and not _is_site(last, set()):
        is_brief = first.count(" ") < 3 and last.count(" ") >= 5
        if is_brief or _is_site(first, set()):
            return last
    initials = "".join(word[0] for word in site.split()).casefold()
    words = _WORD.findall(first.casefold())
    is_edition = len(words) > 1 and all(
        (len(word) > 2 and word in initials) or _VERSION.fullmatch(word) for word in words
    )
    return "" if is_edition else first


def _restates(heading: str, head: str, tail: str) -> bool:
    """Whether the headline says what `head` says, and not what `tail` adds."""
    shown, kept, cut = (set(_WORD.findall(text.casefold())) for text in (heading, head, tail))
    is_name = len(cut) <= 5 and not any(word[0].islower() for word in tail.split()[-1:])
    is_said = len(kept & shown) >= 0.6 * len(kept) or match_key(head) in match_key(heading)
    return is_name and is_said and not cut <= shown
