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
        ("Hosts got ZorvRAT.", {"ZorvRAT": "malware"}),
        ("We saw variants like Zorvex and Quib.", {"Zorvex": "malware", "Quib": "malware"}),
        ("We fear the Zorvex ransomware-as-a-service.", {"Zorvex": "malware"}),
        ("We saw a packer which researchers have dubbed Quib.", {"Quib": "tool"}),
        ("We blame the Quib Collective, a criminal gang.", {"Quib Collective": "group"}),
        ("Tarn, an IT software firm, was hit.", {"Tarn": "organisation"}),
        ("We met ZorvEx, who left.", {}),
        ("They spy on Quibian groups.", {}),
        ("The attacker used a technique known as Quib.", {}),
        ("The Quib loader is written in Quib.", {}),
        ("We saw a Cyber-Crime group.", {}),
        ("Firstly, the group hid.", {}),
        ("We sent it to Virus Total. " * 3, {}),
        ("People fear the Quib variant. " * 5, {}),
    ],
)
def test_patterns_and_cues_find_names_seen_for_the_first_time(read, text, found):
    assert entities(read(text)) == found


def test_one_cue_finds_every_mention_and_alias_but_none_in_code(read):
    text = "Zorvex spread. We call the worm Zorvex. The Zorvex worm, also known as Quib, is old."
    (entity,) = read(text, Block("run Zorvex", "code")).entities
    assert (len(entity.mentions), entity.nouns) == (4, {"worm"})


def test_a_headline_word_needs_more_than_one_cue(read):
    assert entities(read("It hides.", title="Multistage Malware Reappears")) == {}


def test_a_headline_verb_is_no_part_of_a_known_name(read, attack_file):
    discourse = read("It hides.", title="APT77 Unleashes Fernwick", names=[attack_file])
    assert entities(discourse) == {"APT77": "group", "Fernwick": "malware"}


def test_a_name_in_the_title_needs_less(read):
    text = "We saw a Zorvex sample. We also saw the Zorvex payload."
    assert entities(read(text)) == {}
    assert entities(read(text, title="A look at Zorvex")) == {"Zorvex": "malware"}


def test_a_group_is_not_its_malware(read, attack_file):
    text = "We saw Tarn malware. " * 4 + "We blame TA999, also known as Fernwick."
    found = {e.name: e.types for e in read(text, names=[attack_file]).entities}
    assert found == {"Tarn": ("group",), "TA999": ("group",), "Fernwick": ("malware",)}


def test_an_entity_goes_by_its_commonest_name(read):
    text = "We saw the Quib worm, also known as Zorvex. Zorvex hides."
    assert entities(read(text)) == {"Zorvex": "malware"}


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
