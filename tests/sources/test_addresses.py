"""Pure functions: nothing here opens a socket or asks a name server."""

import pytest

from outlinevec.errors import UnreadableDocument
from outlinevec.sources.addresses import canonical, public
from outlinevec.sources.dates import published_day
from outlinevec.sources.web.guard import Forbidden, allowed_addresses

PUBLIC = "93.184.216.34"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "192.0.0.100", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1%lo"),
        *("fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1"),
        "2002:a00:1::",
    ],
)
def test_a_name_with_any_private_address_is_forbidden(address):
    with pytest.raises(Forbidden, match="allow_hosts"):
        allowed_addresses("https://blog.test/a", {"feed.test"}, lambda _: [PUBLIC, address])


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:220:1::1", f"64:ff9b::{PUBLIC}"])
def test_a_public_address_is_returned_for_connecting(address):
    assert allowed_addresses("https://blog.test/a", (), lambda _: [address] * 2) == [address]


@pytest.mark.parametrize(
    "url", ["file:///a", "ftp://a.test/", "data:,a", "/a", "http://[a/", "http://a.test:x/", ""]
)
def test_only_web_addresses_are_looked_up(url):
    with pytest.raises(Forbidden):
        allowed_addresses(url, (), pytest.fail)


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://WIKI.test/a", True),
        ("https://wiki.test:443/a", True),
        ("http://wiki.test:4200/a", False),
        ("http://wiki.test.other.test/a", False),
        ("http://wiki.test@other.test/a", False),
    ],
)
def test_only_the_configured_host_may_be_private(url, allowed):
    if allowed:
        assert allowed_addresses(url, {"wiki.test"}, lambda _: ["10.0.0.5"]) == ["10.0.0.5"]
    else:
        with pytest.raises(Forbidden):
            allowed_addresses(url, {"wiki.test"}, lambda _: ["10.0.0.5"])


def test_an_unknown_name_is_unreachable():
    def resolve(_):
        raise OSError(-2, "Name or service not known")

    with pytest.raises(UnreadableDocument, match=r"unreachable: a\.test"):
        allowed_addresses("http://a.test/", (), resolve)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("HTTPS://Blog.Test:443/a?utm_source=x&fbclid=1#top", "https://blog.test/a"),
        ("http://u:p@blog.test?p=3&token=t&a=1", "http://blog.test/?a=1&p=3"),
        ("http://blog.test/a?source=rss----1&ref=news.example.com", "http://blog.test/a"),
        ("http://blog.test/a?key=12&ref=main&source=nvd", None),
        ("http://blog.test/caf%c3%a9 %7Ex%2f", "http://blog.test/caf%C3%A9%20~x%2F"),
        ("http://bücher.test:81/café", "http://xn--bcher-kva.test:81/caf%C3%A9"),
    ],
)
def test_an_address_has_one_spelling(given, expected):
    assert canonical(given) == (expected or given)


def test_what_is_shown_has_no_credentials():
    assert public("ftp://me:p@ss@a.test/f?api_key=1&x=2&key=abc") == "ftp://a.test/f?x=2"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Sat, 02 Aug 2025 20:00:00 +0000", "2025-08-02"),
        ("2 Aug 25 20:00 EST", "2025-08-02"),
        ("2016-08-01T00:00:00+02:00", "2016-08-01"),
        ("March 4, 2021", "2021-03-04"),
        *((text, None) for text in (None, "", "yesterday", "2021", "2021-03", "03/04/2021")),
        ("Mon, 01 Jan 0001 00:00:00 +0000", None),
        ("1970-01-01T00:00:00Z", None),
        ("Wed, 31 Feb 2021 10:00:00 GMT", None),
        ("2999-01-01", None),
    ],
)
def test_a_date_is_right_or_unknown(text, day):
    found = published_day(text)
    assert (found and found.date().isoformat()) == day
