"""Fetches as a polite client does: robots.txt, a pace for each host, back-off and redirects."""

import math
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from urllib.parse import unquote, urljoin, urlsplit

from protego import Protego
from sqlmodel import Session

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import is_web, site
from outlinevec.sources.catalog import CatalogPause
from outlinevec.sources.web.guard import allowed_addresses
from outlinevec.sources.web.robots import read_robots
from outlinevec.sources.web.settings import FetchSettings
from outlinevec.sources.web.transfer import AGENT, Reply, proxy_for, request

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 10
_BACK_OFF_SECONDS = (0.5, 1.0)
_LONGEST_WAIT = timedelta(seconds=30)  # a longer pause is left to a later poll
_LONGEST_PAUSE = timedelta(days=7)
_PAUSE_IF_UNSTATED = timedelta(minutes=1)


class Postponed(UnreadableDocument):
    """It is not yet this host's turn, so nothing was asked."""

    def __init__(self, detail: str) -> None:
        super().__init__("postponed", detail)


@dataclass
class Hosts:
    """What one poll has learnt of each host. Its sources share this."""

    rules: dict[str, Protego | UnreadableDocument] = field(default_factory=dict)
    last_request: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Fetcher:
    """`home` is the address that the user configured, with any credentials."""

    home: str
    settings: FetchSettings
    hosts: Hosts
    session: Session

    def get(self, url: str, conditions: Mapping[str, str]) -> tuple[Reply, list[str]]:
        """A reply of 200 or 304, and each address on the way to it."""
        reply, hops = self._follow(url, conditions, for_robots=False)
        if reply.status != 200 and not (reply.status == 304 and conditions):
            raise UnreadableDocument(f"HTTP {reply.status}", "the server did not give it")
        return reply, hops

    def _follow(
        self, url: str, conditions: Mapping[str, str], *, for_robots: bool
    ) -> tuple[Reply, list[str]]:
        hops = [url]
        for _ in range(_MAX_REDIRECTS + 1):
            reply = self._retry(hops[-1], conditions, for_robots)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply, hops
            location = reply.headers["location"].encode("latin-1").decode(errors="replace")
            try:
                hops.append(urljoin(hops[-1], location))
            except ValueError as error:
                raise UnreadableDocument("bad link", "a redirect is malformed") from error
        raise UnreadableDocument("redirect loop", f"over {_MAX_REDIRECTS} redirects")

    def _retry(self, url: str, conditions: Mapping[str, str], for_robots: bool) -> Reply:
        settings = self.settings
        proxy = proxy_for(url) if is_web(url) else None
        trusted = {site(self.home), *settings.allow_hosts}
        addresses = allowed_addresses(url, trusted, proxied=proxy is not None)
        host, headers = site(url), {**conditions, **self._login(url)}
        self._await_pause(host)
        delay = settings.delay_seconds
        if delay is None:
            delay = 0 if addresses and ip_address(addresses[0]).is_loopback else 1
        if settings.robots and not for_robots:
            delay = max(delay, self._crawl_delay(url))
        size = int(settings.max_megabytes * limits.MEGABYTE)

        def ask() -> Reply:
            self._await_pause(host)
            if not for_robots:
                self._await_turn(host, delay)
            reply = request(url, addresses, headers, settings.timeout_seconds, size, proxy)
            if reply.status >= 400 and (asked := _retry_after(reply)) is not None:
                self._pause(host, asked)
            return reply

        for seconds in _BACK_OFF_SECONDS:
            try:
                if not _is_passing(reply := ask()):
                    return reply
            except UnreadableDocument as error:
                if error.reason != "unreachable":
                    raise
            time.sleep(seconds)
        if (reply := ask()).status == 429 and _retry_after(reply) is None:
            self._pause(host, _PAUSE_IF_UNSTATED)
        return reply

    def _login(self, url: str) -> dict[str, str]:
        home = urlsplit(self.home)
        same = site(url) == site(self.home) and urlsplit(url).scheme in (home.scheme, "https")
        if home.username is None or not same:
            return {}
        login = unquote(f"{home.username}:{home.password or ''}")
        return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}

    def _crawl_delay(self, url: str) -> float:
        """Raises unless robots.txt allows `url`."""
        address = f"{urlsplit(url).scheme}://{site(url)}/robots.txt"
        if address not in self.hosts.rules:
            self.hosts.rules[address] = self._read_robots(address)
        rules = self.hosts.rules[address]
        if isinstance(rules, UnreadableDocument):
            raise UnreadableDocument(rules.reason, f"{rules.detail} (robots.txt)")
        if not rules.can_fetch(url, AGENT):
            raise UnreadableDocument("robots.txt", f"{site(url)} does not allow fetching it")
        return float(rules.crawl_delay(AGENT) or 0)

    def _read_robots(self, address: str) -> Protego | UnreadableDocument:
        """As RFC 9309 has it, an absent file allows everything and an unreachable one nothing."""
        try:
            reply, _ = self._follow(address, {}, for_robots=True)
        except Postponed:
            raise
        except UnreadableDocument as error:
            return error if error.reason in ("timeout", "unreachable") else Protego.parse("")
        if _is_passing(reply):
            return UnreadableDocument(f"HTTP {reply.status}", "the server is failing")
        return read_robots(reply.content)

    def _await_turn(self, host: str, delay: float) -> None:
        wait = delay - (time.monotonic() - self.hosts.last_request.get(host, -math.inf))
        if wait > self.settings.max_minutes * 60:
            raise Postponed(f"{delay:g} s between requests to {host} exceeds `max_minutes`")
        if wait > 0:
            time.sleep(wait)
        self.hosts.last_request[host] = time.monotonic()

    def _pause(self, host: str, length: timedelta) -> None:
        self.session.merge(CatalogPause(host=host, until=datetime.now(UTC) + length))
        self.session.commit()

    def _await_pause(self, host: str) -> None:
        if pause := self.session.get(CatalogPause, host):
            wait = pause.until - datetime.now(UTC)
            if wait > _LONGEST_WAIT:
                raise Postponed(f"{host} asked to wait until {pause.until:%Y-%m-%d %H:%M} UTC")
            time.sleep(max(0, wait.total_seconds()))
            self.session.delete(pause)
            self.session.commit()


def _is_passing(reply: Reply) -> bool:
    return reply.status in (408, 429) or reply.status >= 500


def _retry_after(reply: Reply) -> timedelta | None:
    stated = reply.headers.get("retry-after", "").strip()
    if stated.isdecimal():
        return timedelta(seconds=min(float(stated), _LONGEST_PAUSE.total_seconds()))
    with suppress(ValueError, OverflowError):
        when = parsedate_to_datetime(stated)
        return min(when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC), _LONGEST_PAUSE)
    return None
