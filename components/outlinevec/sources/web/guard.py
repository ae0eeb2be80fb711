"""Keeps links away from local files and private networks."""

import socket
from collections.abc import Callable, Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import is_web, site

_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


class Forbidden(UnreadableDocument):
    """The guard refused an address."""

    def __init__(self, detail: str) -> None:
        super().__init__("forbidden address", detail)


def _look_up(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def allowed_addresses(
    url: str,
    trusted: Collection[str],
    resolve: Callable[[str], list[str]] = _look_up,
    *,
    proxied: bool = False,
) -> list[str]:
    """The IP addresses of `url`. Connect to these, since a second look-up may give others.

    `trusted` has the sites that may be private, as `addresses.site` spells them. Behind a
    proxy this machine may know no outside names, and then only a trusted one is passed on.
    """
    if not is_web(url):
        raise Forbidden("only well-formed http and https links are followed")
    try:
        addresses = list(dict.fromkeys(resolve(urlsplit(url).hostname or "")))
    except OSError as error:
        if proxied and site(url) in trusted:
            return []
        if proxied:
            raise Forbidden(
                f"{site(url)} cannot be looked up here, so the proxy might take it for a private "
                "host; if you trust it, add it to `allow_hosts`"
            ) from error
        raise UnreadableDocument("unreachable", f"{site(url)}: {error.strerror}") from error
    if site(url) not in trusted and not all(_is_public(ip_address(one)) for one in addresses):
        raise Forbidden(f"{site(url)} is not public; if it is yours, add it to `allow_hosts`")
    return addresses


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if carried := address.ipv4_mapped or address.sixtofour:
            return _is_public(carried)
        if address.is_site_local:
            return False
    special = address.is_multicast or address.is_reserved or address in _PROTOCOL_ASSIGNMENTS
    return address.is_global and not special
