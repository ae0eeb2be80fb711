"""What an element's tag, role and names say about it. The words are the web's, not any site's."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from outlinevec.document import Role
from outlinevec.reading.html.runs import Chrome
from outlinevec.reading.html.tree import Node, text_of


def _words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})s?(?![a-z])")


_CERTAIN = _words(
    """comment commentlist disqus respond replies breadcrumb cookie consent gdpr footer printfooter
    navbar navbox navigation pagination pager outbrain taboola sharedaddy addthis sharethis
    related relatedpost recirc recirculation"""
)
_LIKELY = _words(
    """nav menu submenu sidebar side-bar rail masthead toolbar dropdown modal popup overlay lightbox
    share sharing sharebar social newsletter subscribe subscription signup sign-up login paywall
    ad advert advertisement advertising adsense dfp sponsor sponsored promo promoted promotion
    recommended popular trending most-read more-stories read-next read-more readmore banner
    skip jump catlink noprint no-print print-hidden hidden-print nocontent back-to-top"""
)
_ON_A_SITE = _words(
    """byline author bio meta metadata dateline timestamp date posted published tag taglist topic
    categories widget teaser cta copyright disclaimer disclosure search print tool action rating
    vote follow feedback prev previous next gallery slideshow carousel player pullquote pull-quote
    btn button tooltip donate"""
)
_FURNITURE = _words(
    """about also and app area article bar block blog bottom box button card center column component
    contact container content cta email entry form grid group header headline heading holder icon
    info inner item latest law left like link list main media message module more most new news
    notice outer page panel policy post preference primary privacy read recent reply right row
    section secondary setting site stories story text the this title top video widget wrap wrapper
    you your"""
)
_UNSEEN = re.compile(
    r"(?:^| )(?:sr-only|visually-?hidden|screen-reader-text|element-invisible|hidden|headerlink"
    r"|off-?screen|(?:tooltip|popover|rollover|hovercard)-?(?:text|content|body|box|block)"
    r"|linenos?|line-numbers-rows|lnt|ln|\S*editsection|\S*backlink|\S*-backref)(?= |$)"
)
_CAPTION = re.compile(
    r"caption|cutline|gallery-?text|(?:photo|image|img|media)-?credit|(?<![a-z-])credit\b"
)
_FOOTNOTE = re.compile(r"(?:^| )(?:foot|end)notes?(?= |$)")
_NOTE = _words("note admonition callout warning tip important footnote")
_LEAD = _words("lead lede dek standfirst intro teaser perex chapo")
_BODY = re.compile(r"(?:article|entry|post|story)[-_]*(?:body|content|text)(?= |$)")
# Such a class describes the page or its state, as "tag-social" and "has-sidebar" do.
_DESCRIPTIVE = re.compile(
    r"(?:^| )(?:tag|category|topic|has|is|with|no(?!-print)|lang\w*)-\S+|-with-\S+|\S+-yes\b"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_INDICATOR = re.compile(
    r"(?i)[\da-f]{32}|\[(?:\.|dot)\]|hxxp|\b\d{1,3}(?:\.\d{1,3}){3}\b|\w\\\w|\w\.(?:exe|dll)\b"
)
_UNLINKED = etree.XPath(".//text()[not(ancestor::a)]", smart_strings=False)
_INVITATION = re.compile(
    r"(?i)\b(?:subscribe|sign up|newsletter|follow us|your inbox|we use cookies|uses cookies"
    r"|contact us|our (?:latest|weekly)|rights reserved)\b"
)
_NEVER_A_SECTION = _words("comment disqus respond replies footer related author bio sidebar")
_CHROME_ROLES = {
    *("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu"),
    *("menubar", "toolbar", "tablist", "doc-toc"),
}
CHROME_TAGS = {
    "nav": Chrome.CERTAIN,
    "footer": Chrome.CERTAIN,
    "dialog": Chrome.CERTAIN,
    "aside": Chrome.LIKELY,
    "header": Chrome.ON_A_SITE,
    "form": Chrome.NONE,  # unless it asks for input
}


class Names(NamedTuple):
    """What a class or id says."""

    chrome: Chrome = Chrome.NONE
    role: Role | None = None
    body: bool = False
    note: bool = False
    lead: bool = False


@lru_cache(maxsize=4096)
def read_names(names: str) -> Names:
    """Judge a class attribute or an id."""
    names = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", " ".join(names[:500].split())).lower()
    names = _DESCRIPTIVE.sub("", names)
    role: Role | None = None
    if _FOOTNOTE.search(names):
        role = "footnote"
    elif _CAPTION.search(names):
        role = "caption"
    chrome = Chrome.NONE
    # "hidden md:block" hides an element on small screens only.
    if _UNSEEN.search(names) and ":" not in names:
        chrome = Chrome.HIDDEN
    elif _CERTAIN.search(names):
        chrome = Chrome.CERTAIN
    elif _LIKELY.search(names) and "embed" not in names:
        chrome = Chrome.LIKELY
    elif _ON_A_SITE.search(names):
        chrome = Chrome.ON_A_SITE
    return Names(chrome, role, *(bool(sign.search(names)) for sign in (_BODY, _NOTE, _LEAD)))


def is_hidden(attributes: Mapping[str, str], names: Names) -> bool:
    """Whether a reader never sees the element. A closed tab or section is one click away."""
    if attributes.get("role") == "tabpanel" or attributes.get("hidden") == "until-found":
        return False
    return (
        names.chrome is Chrome.HIDDEN
        or "hidden" in attributes
        or ("style" in attributes and bool(_HIDING_STYLE.search(attributes["style"])))
    )


def judge_block(node: Node, tag: str, attributes: Mapping[str, str], names: Names) -> Chrome:
    """How surely a block element is not content."""
    role = attributes.get("role")
    if is_hidden(attributes, names):
        return Chrome.HIDDEN
    if tag == "td" and re.search(r"gutter|-nums\b", attributes.get("class", "")):
        return Chrome.HIDDEN  # a listing's line numbers
    if role in _CHROME_ROLES:
        return Chrome.CERTAIN
    if tag in {"html", "body", "main"} or role == "main":
        return Chrome.NONE
    if tag == "aside" and (names.note or role == "note"):
        return names.chrome
    is_subject = names.chrome and _names_a_subject(node, attributes.get("class", ""))
    chrome = max(Chrome.NONE if is_subject else names.chrome, CHROME_TAGS.get(tag, Chrome.NONE))
    if tag == "header" and not names.chrome and _heads_a_section(node):
        return Chrome.NONE
    if Chrome.NONE < chrome < Chrome.CERTAIN and _holds_evidence(node, chrome):
        return Chrome.NONE
    if tag == "footer" and next(node.iterancestors("blockquote"), None) is not None:
        return Chrome.NONE
    if tag == "ul" and "gallery" in attributes.get("class", ""):
        return Chrome.NONE  # a plain list of figures, where a gallery in a div is a viewer
    if role == "complementary" or (tag == "form" and _asks_for_input(node)):
        chrome = max(chrome, Chrome.LIKELY)
    if identifier := attributes.get("id"):
        by_id = read_names(identifier).chrome
        if by_id > chrome and not _names_a_section(node, identifier):
            return chrome if by_id < Chrome.HIDDEN and _holds_evidence(node, by_id) else by_id
    return chrome


def _holds_evidence(node: Node, chrome: Chrome) -> bool:
    """A listing has a toolbar, and authors borrow any box's class to frame their indicators."""
    if next(node.iter("pre"), None) is not None:
        return True
    if node.tag in CHROME_TAGS and node.tag != "aside":
        return False
    words = " ".join(map(str, _UNLINKED(node))).split()
    technical = [word for word in words if _INDICATOR.search(word[:300])]
    technical += [text_of(code) for code in node.iter("code", "samp", "tt")]
    if 4 * sum(map(len, technical)) > len(text_of(node)) - text_of(node).count(" ") > 0:
        return True
    lead_in = node.getprevious()
    if chrome is not Chrome.ON_A_SITE or lead_in is None or lead_in.tag != "p":
        return False
    text = text_of(lead_in)
    return text.endswith(":") and text.count(" ") > 3 and not read_names(text).chrome


def _heads_a_section(header: Node) -> bool:
    heading = next(header.iter("h1", "h2", "h3", "h4", "h5", "h6"), None)
    return heading is not None and heading.tag != "h1"


def _asks_for_input(form: Node) -> bool:
    return any(field.get("type") != "hidden" for field in form.iter("input", "textarea"))


def _names_a_section(node: Node, identifier: str) -> bool:
    """An id made from a heading gives the subject: "cookie-theft" is no cookie banner."""
    heading = next(node.iter("h1", "h2", "h3", "h4", "h5", "h6"), None)
    if heading is node:
        return True
    if heading is None or identifier.lower() == "comments":
        return False
    if _letters(identifier) == _letters(text_of(heading)) or _names_a_subject(node, identifier):
        return True
    return not _NEVER_A_SECTION.fullmatch(identifier.lower()) and _is_chapter(node, heading)


def _is_chapter(node: Node, heading: Node) -> bool:
    """Whether it opens with a heading of its own, goes on in prose, and has others like it."""
    text, title = text_of(node), text_of(heading)
    if heading.tag == "h1" or not text.startswith(title) or node.tag not in ("section", "div"):
        return False
    invites = _asks_for_input(node) or any(map(_INVITATION.search, _UNLINKED(node)))
    if invites or _NEVER_A_SECTION.search(title.lower()):
        return False
    unlinked = sum(len(str(piece).strip()) for piece in _UNLINKED(node))
    has_prose = any(text_of(one).count(" ") > 6 for one in node.iter("p", "li"))
    if not has_prose or 4 * sum(len(text_of(link)) for link in node.iter("a")) > unlinked:
        return False
    if "section" in node.get("class", "").split():  # as Sphinx and pandoc write them
        return True
    peers = (one for back in (False, True) for one in node.itersiblings(preceding=back))
    return next(node.iterancestors("article", "main"), None) is not None and any(
        heading.tag in (peer.tag, *(first.tag for first in peer[:1])) for peer in peers
    )


def _names_a_subject(node: Node, names: str) -> bool:
    """Whether chrome's word has a partner that no site's furniture has, as "social-engineering".

    The section's heading must have that word too, or else it must be one of an article's sections.
    """
    heading = next(node.iter("h2", "h3", "h4", "h5", "h6"), None)
    if heading is None or node.tag not in ("section", "div"):
        return False
    suspects = [name for name in names.split() if read_names(name).chrome]
    words = re.findall("[a-z]{3,}", re.sub("(?<=[a-z])(?=[A-Z])", "-", " ".join(suspects)).lower())
    own = [word for word in words if not read_names(word).chrome and not _FURNITURE.fullmatch(word)]
    if len(suspects) != 1 or not own:
        return False
    if any(word[:5] in text_of(heading).lower() for word in own):
        return True
    siblings = (*node.itersiblings("section"), *node.itersiblings("section", preceding=True))
    in_text = next(node.iterancestors("article", "main"), None) is not None
    return node.tag == "section" and in_text and bool(siblings) and names == node.get("id")


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())
