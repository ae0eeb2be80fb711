import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.tokens import tokenize

TERMS = [
    "CVE-2021-44228",
    "192.0.2.7",
    "192.0.2.7:8443",
    "192[.]0[.]2[.]0/24",
    "2001:db8::ff00:42",
    "0123456789abcdef0123456789abcdef",
    "v2.17.1",
    "T1059.001",
    r"C:\Windows\System32\cmd.exe",
    r"%APPDATA%\update.dll",
    r"HKLM\Software\Run",
    r"\\server\share",
    "/etc/cron.d/job",
    "~/.ssh/id_rsa",
    "first.last+tag@example.org",
    "admin[at]example[.]org",
    "hxxps://bad[.]example/a.php?id=1&b=2",
    "hxxp[://]bad[.]example/x",
    "bad[.]example/gate.php?id=1",
    "https://example.org/wiki/Worm_(software)",
    "Trojan.Win32.Agent",
    "Trojan:Win32/Agent.A!ml",
    ".NET",
    "Invoke-Command",
    "C++",
    "ATT&CK",
    "हिन्दी",
]


@pytest.mark.parametrize("term", TERMS)
def test_a_term_stays_whole_beside_punctuation(term):
    assert tokenize(f"See {term}, then ({term}) or {term}.") == [
        *("See", term, ",", "then"),
        *("(", term, ")", "or", term, "."),
    ]


def test_ordinary_compounds_and_possessives_are_split():
    tokens = tokenize("APT9's state-sponsored tools, e.g. this and/or that, don't")
    assert " ".join(tokens) == "APT9 's state - sponsored tools , e.g. this and / or that , don't"


@given(st.text() | st.text(alphabet="aZ1 .-/\\[]():@'s%"))
def test_only_white_space_is_lost(text):
    tokens = tokenize(text)
    assert all(tokens)
    assert "".join(tokens) == "".join(text.split())


@pytest.mark.parametrize("unit", [".", "[1].", "a.", "a-", "1:", "\\", "(.)"])
def test_a_long_run_finishes(unit):
    assert "".join(tokenize(unit * 20_000)) == unit * 20_000
