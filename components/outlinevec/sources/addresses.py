"""One spelling for each address, without credentials or tracking parameters."""

import hashlib
import re
from collections.abc import Callable
from urllib.parse import quote, unquote, urlsplit, urlunsplit

_MAX_LENGTH = 2000
_PORTS = {"http": 80, "https": 443}
_SECRET = re.compile(
    r"(?:[\w-]*(?:token|secret|passw(?:or)?d|signature|(?:api|access|auth|feed)[_-]?key)"
    r"|auth(?:orization)?|pass|pwd|sig|jwt|x-(?:amz|goog)-[\w-]+|phpsessid|jsessionid)="
    r"|key=(?!\d{1,15}$|[a-z]+(?:-[a-z\d]+)+$)",  # a number or a slug names a page
    re.I,
)
# These names may hold a credential, or else choose the page.
_AMBIGUOUS = re.compile(r"(?!x-)(?:[\w-]*(?:token|signature)|sig|key|auth|pass)=", re.I)
# No cryptographic signature is a number or a short name, such as a detection rule's.
_NAMING = re.compile(
    r"(?!x-)(?:sig|[\w-]*signature)=(?:\d{1,15}|(?=.{1,19}$)[a-z]+(?:[._-](?:[a-z]+|\d+))*)$", re.I
)
_SIGNED = re.compile(r"[?&](?:exp(?:ires)?|s[ev]|policy|[\w-]*key-?(?:pair-)?id)=", re.I)
_TRACKING = re.compile(
    r"(?:(?:utm|mtm|pk|mc|hsa|oly|vero)_\w+|_{1,2}hs\w+|hsctatracking|(?:fb|g|d|ms|y|tw|tt)clid"
    r"|msclkid|[gw]braid|_ga|_gl|igshid|mkt_tok|ref_src|ref_url|ncid|ocid|cmpid|s_cid|sc_cid"
    r"|wt\.\w+|trk|spm)(?:=|$)"
    # These names can also choose the page, so their value decides.
    r"|(?:ref|referrer|source|src|from|via)="
    r"(?:rss|atom|feed|twitter|linkedin|social|newsletter|e?mail|home|[\w.-]+\.(?:com|org|net|io)$)",
    re.I,
)
_UNRESERVED = re.compile(r"%(?:2[DE]|3\d|[46][1-9A-F]|[57][\dA]|5F|7E)")


def is_web(url: str) -> bool:
    """Whether this is a well-formed http or https address."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _PORTS and parts.port != 0 and url.isprintable()
        return usable and bool((parts.hostname or "").encode("idna")) and len(url) <= _MAX_LENGTH
    except ValueError:
        return False


def site(url: str) -> str:
    """The host, with its port unless that is the scheme's own."""
    parts = urlsplit(url)
    host = (parts.hostname or "").encode("idna").decode().removesuffix(".")
    host = f"[{host}]" if ":" in host else host
    return host if parts.port in (None, _PORTS.get(parts.scheme)) else f"{host}:{parts.port}"


def public(url: str) -> str:
    """What may be shown and stored of any address, even a malformed one."""
    return _without(re.sub(r"(?<=//)[^/?#]*@", "", url, count=1), _SECRET.match)


def bare(url: str) -> str:
    """The identity without anything that could be a credential. Several pages may share it."""
    return canonical(public(url))


def distinct(url: str) -> str:
    """The identity of a page that only a possible credential tells from another. That is hashed."""

    def hashed(pair: re.Match[str]) -> str:
        name, _, value = pair[0].partition("=")
        if not _is_credential(pair[0], url) or re.fullmatch(r"~[\da-f]{10}", value):
            return pair[0]
        digest = hashlib.sha256(value.encode()).hexdigest()[:10]
        return f"{name}=~{digest}" if _AMBIGUOUS.match(pair[0]) else ""

    address, _, query = url.partition("#")[0].partition("?")
    return _identity(f"{address}?{re.sub('[^&]+', hashed, query)}")


def canonical(url: str) -> str:
    """A web address as a document's identity."""
    return _identity(_without(url, lambda pair: _is_credential(pair, url)))


def _is_credential(pair: str, url: str) -> bool:
    return bool(_SECRET.match(pair) and (not _NAMING.match(pair) or _SIGNED.search(url)))


def _identity(url: str) -> str:
    parts = urlsplit(_without(url, _TRACKING.match))
    pairs = sorted(filter(None, parts.query.split("&")), key=lambda pair: pair.partition("=")[0])
    path = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path) or "/"
    return urlunsplit((parts.scheme, site(url), _spelled(path), _spelled("&".join(pairs)), ""))


def variants(identity: str) -> list[str]:
    """The identity, then the other spellings under which sites serve the same page."""
    parts = urlsplit(identity)
    host, path = parts.netloc.removeprefix("www."), parts.path.removesuffix("/index.html")
    path = path.rstrip("/")
    return [identity] + [
        urlunsplit((scheme, prefix + host, path + ending, parts.query, parts.fragment))
        for scheme in _PORTS
        for prefix in ("", "www.")
        for ending in ("", "/", "/index.html")
    ]


def _without(url: str, unwanted: Callable[[str], object]) -> str:
    address, mark, fragment = url.partition("#")
    address, _, query = address.partition("?")
    query = "&".join(pair for pair in query.split("&") if not unwanted(pair))
    return address + (f"?{query}" if query else "") + mark + fragment


def _spelled(text: str) -> str:
    text = quote(text, safe="%/:@!$&'()*+,;=?")
    text = re.sub(r"%[\da-fA-F]{2}", lambda escape: escape[0].upper(), text)
    return _UNRESERVED.sub(lambda escape: unquote(escape[0]), text)
