import codecs

import pytest

from outlinevec.coreference.gazetteer import Gazetteer, newest_attack
from outlinevec.document import Block
from outlinevec.errors import OutlinevecError


def entities(discourse):
    return {e.name: e.types[0] for e in discourse.entities if not e.guessed}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Patch CVE-2099-1234 with MS17-010.",
            {"CVE-2099-1234": "vulnerability", "MS17-010": "vulnerability"},
        ),
        ("We saw APT 41 and UNC2452.", {"APT 41": "group", "UNC2452": "group"}),
        ("We found a backdoor called Zorvex.", {"Zorvex": "malware"}),
        ("We found a new loader, which we call “Pale Heron”.", {"Pale Heron": "malware"}),
        ("Zorvex is a modular banking trojan.", {"Zorvex": "malware"}),
        ("Hosts got the Zorvex ransomware.", {"Zorvex": "malware"}),
        ("We saw stealers such as Zorvex and Quib.", {"Zorvex": "malware", "Quib": "malware"}),
        ("We analysed Zorvex. The worm scans hosts.", {"Zorvex": "malware"}),
        ("We blame a threat actor tracked as Quib.", {"Quib": "group"}),
        ("They ran a utility named Quib.", {"Quib": "tool"}),
        (
            "We thank Dr. Ada Quill of Tarn Labs.",
            {"Ada Quill": "person", "Tarn Labs": "organisation"},
        ),
        ("The malware writes a file named Zorvex.", {}),
        ("The Windows malware hit Russian banks in March.", {}),
        ("Phishing is a common tool. We study phishing.", {}),
    ],
)
def test_patterns_and_cues_find_names_seen_for_the_first_time(read, text, found):
    assert entities(read(text)) == found


def test_one_cue_finds_every_mention_and_alias_but_none_in_code(read):
    text = "Zorvex spread. We call the worm Zorvex. The Zorvex worm, also known as Quib, is old."
    (entity,) = read(text, Block("run Zorvex", "code")).entities
    assert (len(entity.mentions), entity.nouns) == (4, {"worm"})


def test_known_names_are_found_and_their_aliases_joined(read, attack_file):
    discourse = read("Both Tarn and APT77 use FERNWICK. We saw Moss9.", names=[attack_file])
    found = [(e.name, e.types, len(e.mentions)) for e in discourse.entities]
    assert found == [("Tarn", ("group",), 2), ("FERNWICK", ("malware",), 2)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("At noon we looked at the net. Net income rose. We use Net and At.", {}),
        ("We sold Copper, and a Lantern. We saw Oldcrow.", {}),
        ("They ran net.exe and the Lantern backdoor.", {"net.exe": "tool", "Lantern": "malware"}),
    ],
)
def test_a_plain_word_is_a_name_only_where_the_text_says_so(read, attack_file, text, found):
    assert entities(read(text, names=[attack_file])) == found


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_users_list_outranks_attack(read, attack_file, tmp_path, encoding, delimiter):
    rows = "type,name\r\n# ours\r\n\r\nGroup,Fernwick,Süd Team\r\norganization,Lantern,,\r\n"
    (tmp_path / "n.csv").write_bytes(codecs.encode(rows.replace(",", delimiter), encoding))
    discourse = read("Lantern met Süd Team and Fernwick.", names=[attack_file, tmp_path / "n.csv"])
    assert entities(discourse) == {"Lantern": "organisation", "Süd Team": "group"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"malware,A\nZorvex\n", "line 2 should be `type,name"),
        (b"malware," + b"word " * 9, "over 8 words"),
        (b'{"objects": [', "cannot be read"),
        (b'{"objects": [1]}', "not ATT&CK data"),
        (b'{"a": ' * 100_000, "cannot be read"),
        (None, "not a file"),
    ],
)
def test_a_bad_list_is_refused_by_name(tmp_path, content, message):
    if content:
        (tmp_path / "bad").write_bytes(content)
    with pytest.raises(OutlinevecError, match=f"bad .*{message}"):
        Gazetteer([tmp_path / "bad"])


def test_the_newest_release_is_chosen_by_number(tmp_path):
    (tmp_path / "attack").mkdir()
    for version in ("9.0.json", "18.1.json.gz", "12.0.json"):
        (tmp_path / "attack" / f"enterprise-v{version}").touch()
    assert [file.name for file in newest_attack(tmp_path)] == ["enterprise-v18.1.json.gz"]
