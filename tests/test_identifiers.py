import ipaddress
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.identifiers import find_identifiers, is_lookalike, split_identifiers
from outlinevec.spelling import plain

HIVES = {"HKCU": "HKEY_CURRENT_USER", "HKLM": "HKEY_LOCAL_MACHINE", "HKU": "HKEY_USERS"}
DOTS = [".", "[.]", "(.)", "{.}", " [.] ", "[dot]", " (DOT) ", "[.", ".]", "[ . ]", "[[.]]"]
DOTS += ["(.", r"\[.\]", "_dot_"]
FRAMES = ["{}", "It calls {} at night.", "See {}.", "({})", '"{}",', "one—{}—only", "见{}等"]
labels = st.from_regex(r"[a-z][a-z0-9]{2,8}", fullmatch=True)


def exact(query, text):
    return [
        name for name, pattern in find_identifiers(query).items() if pattern.search(plain(text))
    ]


def joined(parts, marks):
    gaps = st.lists(st.sampled_from(marks), min_size=len(parts) - 1, max_size=len(parts) - 1)
    return gaps.map(lambda gaps: "".join(map("".join, zip(["", *gaps], parts, strict=True))))


def written_out(address):
    unpadded = re.sub(r"\b0+(?=\w)", "", address.exploded)
    forms = [address.compressed, address.exploded, unpadded]
    return st.sampled_from([*forms, *(form.replace(":", "[:]") for form in forms)])


# Each draws one identifier, as a strategy of its spellings.
KINDS = {
    "host": st.lists(labels, min_size=1, max_size=3).map(lambda x: joined([*x, "example"], DOTS)),
    "ipv4": st.ip_addresses(v=4).map(lambda ip: joined(str(ip).split("."), DOTS)),
    "ipv6": st.lists(st.sampled_from([0, 0, 7, 0x77, 0xA17]), min_size=6, max_size=6).map(
        lambda x: written_out(ipaddress.ip_address(":".join(f"{n:x}" for n in [0x2001, 0xDB8, *x])))
    ),
    "cve": st.tuples(st.integers(1999, 2040), st.integers(1000, 999_999)).map(
        lambda x: joined(["CVE", *map(str, x)], ["-", "–", "—", "‑", "−", "_", " ", "-\xad", "--"])
    ),
    "key": st.tuples(st.sampled_from(list(HIVES)), labels, labels).map(
        lambda x: st.sampled_from([x[0], f"{x[0]}:", HIVES[x[0]]]).flatmap(
            lambda hive: joined([hive, *x[1:]], ["\\", "\\\\"])
        )
    ),
    "mail": labels.map(
        lambda name: joined([name, "skua[.]example"], ["@", "[@]", " [at] ", "(AT)", " (at) "])
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_any_spelling_finds_any_other(kind, data):
    spellings = data.draw(KINDS[kind])
    query, written = data.draw(spellings), data.draw(spellings)
    text = data.draw(st.sampled_from(FRAMES)).format(written.upper())
    assert exact(query, text) == split_identifiers(text)[0] == [plain(query)]


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_an_identifier_is_not_found_in_a_longer_one(kind, data):
    query = data.draw(data.draw(KINDS[kind]))
    assert not exact(query, f"{plain(query)}1 and 1{plain(query)}")


@given(st.text(" .:[]()\\/-—@01acefhkptvx\xad", max_size=40))
def test_what_a_text_is_said_to_hold_is_in_it(text):
    assert all(name in plain(text) for name in split_identifiers(text)[0] if "/" not in name)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("http://skua.example/a.bin", "hXXps[://]skua[.]example[/]a.bin"),
        ("h**p[s]://skua.example", r"skua\.example"),
        ("a.skua.com", "a DOT skua DOT com"),
        ("desk@skua.example", "write to desk at skua dot example"),
        ("192.0.2.7", "192 . 0 . 2 . 7"),
        ("skua.com", "域名skua。com被"),
        ("http://skua.example/a", r'"http:\/\/skua.example\/a"'),
        ("2001:db8::7", "source:2001:DB8:0:0:0:0:0:7: a relay"),
        ("[2001:db8::7]:443", "2001:0db8::0007"),
        ("::ffff:c000:207", "::ffff:192.0.2.7"),
        ("192.0.2.7", "192.0.2.7-192.0.2.9"),
        ("T1566.002", "https://attack.example/techniques/T1566/002/"),
        ("T1490", "T1486/T1490."),
        ("MS17—010", "the MS17-010 patch"),
        ("CWE 79", "CWE-79"),
        ("what used CVE-2030-1234-based lures?", "CVE-2030-1234—2 days later"),
        (r"HKLM\Software\Windows NT\Logon", r"\REGISTRY\MACHINE\Software\Windows NT\Logon\Shell"),
    ],
)
def test_rarer_spellings_are_found(query, text):
    assert len(exact(query, text)) == len(find_identifiers(query)) == 1


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("2001:db8::77", "2001:db8::77:1"),
        ("db8::77", "2001:db8::77"),
        ("2001:db8::", "2001:db8::77"),
        ("CVE-2030—10418", "CVE-2030-77001"),
        ("CVE-2030", "CVE-2030-77001"),
        ("T1566", "T1566.002"),
        ("skua.example", "not-skua.example, skua.example.org and skua.example-login.org"),
        ("desk@skua.example", "help.desk@skua.example"),
        ("run.exe", "auto_run.exe"),
        (r"HKCU\Software\Run", r"HKEY_LOCAL_MACHINE\Software\Run"),
        (r"HKLM\Software\Windows NT\Logon", r"HKLM\Software\Windows\Run"),
    ],
)
def test_another_identifier_is_no_exact_hit(query, text):
    assert find_identifiers(query)
    assert not exact(query, text)


def test_prose_is_left_alone():
    prose = "the dot product (attack, etc.) of [1] at 12:30:45, e.g. base64 and/or aes-256 in 2.0."
    assert split_identifiers(prose) == ([], prose)


def test_the_spelling_that_saved_models_rely_on_stays_as_it_is():
    identifiers, left = split_identifiers(
        r"Skua (T1059.001/T1106) hit CVE–2030–1234, hxxp://a[.]example/T1003/ and 10[.]0.0.1, "
        rf"then 2001:DB8:0::1, HKEY_USERS\\x, Run.exe and {'AB' * 16}; a well-known ﬁle."
    )
    assert identifiers == [
        *("t1059.001", "t1106", "cve-2030-1234", "a.example/t1003", "10.0.0.1", "2001:db8::1"),
        *(r"hku\x", "run.exe", "ab" * 16),
    ]
    assert " ".join(re.findall(r"[\w-]+", left)) == "skua hit and then and a well-known file"


@pytest.mark.parametrize(
    ("query", "text", "alike"),
    [
        ("T1490", "T1090 Proxy", True),
        ("T1490", "T1090 and T1490", False),
        ("T1566", "T1566.002", False),
        ("T1490", "It deletes backups with skua.exe.", False),
        ("10.0.0.1", "10.0.0.15", True),
        ("APT28", "APT29", True),
    ],
)
def test_lookalikes(query, text, alike):
    assert is_lookalike(text, find_identifiers(query)) == alike


def test_scripts_without_spaces_may_keep_their_words():
    assert plain("漏洞CVE—2030—1234被 利用", spaced=False) == "漏洞cve-2030-1234被 利用"
