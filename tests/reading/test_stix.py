"""STIX bundles and MISP events: what becomes a document, and what a search can find in it."""

import io
import json
import tarfile

import pytest

from outlinevec import tlp
from outlinevec.identifiers import find_identifiers
from outlinevec.reading import read_document, stix
from outlinevec.reading.dumps import read_collection
from outlinevec.spelling import plain

RED = {"object_marking_refs": [next(n for n, m in tlp.STIX_IDS.items() if m == tlp.RED)]}
AMBER = {"labels": ["TLP:AMBER"]}
HASH = "5e" * 32


def item(key, /, **fields):
    return {"type": key.partition("--")[0], "id": key, **fields}


def listed(*ids, source="mitre-attack"):
    rows = [{"source_name": source, "external_id": i, "url": f"https://kb.test/{i}"} for i in ids]
    return {"external_references": rows}


def link(source, verb, target, **fields):
    ends = {"source_ref": source, "target_ref": target}
    return item(f"relationship--{source}{target}", relationship_type=verb, **ends, **fields)


def detected(number, analytic=(), strategy=()):
    """A technique as ATT&CK writes it since version 18."""
    keys = [f"{kind}--{number}" for kind in ("attack-pattern", stix.STRATEGY, stix.ANALYTIC)]
    watch = {"description": f"Watch the spooler number {number}.", **dict(analytic)}
    means = {"x_mitre_analytic_refs": keys[2:], **dict(strategy)}
    return [
        item(keys[0], name="Spooling", description="It spools.", **listed(f"T900{number}")),
        item(keys[1], name="Odd spoolers", **listed(f"DET900{number}"), **means),
        item(keys[2], name="Analytic", **listed(f"AN900{number}"), **watch),
        link(keys[1], "detects", keys[0]),
    ]


def documents(*objects):
    pieces = read_collection(io.BytesIO(json.dumps({"objects": objects}).encode()), "b.json")
    return {p.path.partition("/")[2]: read_document(p.content, p.path) for p in pieces}


def holding(found, query):
    """The documents with an exact hit, each with that block's role."""
    [pattern] = find_identifiers(query).values()
    blocks = ((name, block) for name, document in found.items() for block in document.blocks)
    return {name: block.role for name, block in blocks if pattern.search(plain(block.text))}


def test_ids_hashes_and_observables_are_found_as_code_in_what_leads_to_them():
    nested = {"0": {"type": "windows-registry-key", "key": "HKEY_USERS\\Auk"}}
    advisory = {"external_references": [{"source_name": "nvd", "url": "/d/cve-2030-2222"}]}
    pattern = r"[windows-registry-key:key = 'HKEY_CURRENT_USER\\Auk\\Run']"
    found = documents(
        item("attack-pattern--1", name="Spooling", **listed("T9001")),
        item("vulnerability--1", name="Overflow", **listed("CVE-2030-1111", source="cve")),
        item("report--1", name="Weekly", object_refs=["observed-data--1"], **advisory),
        item("observed-data--1", object_refs=["domain-name--1"]),
        item("domain-name--1", value="auk.example", resolves_to_refs=["ipv4-addr--1"]),
        item("ipv4-addr--1", value="192.0.2.1"),
        item("malware--1", name="Auk", sample_refs=["file--1"]),
        item("file--1", hashes={"SHA-256": HASH}),
        item("file--2", name="auk.exe", hashes={"MD5": HASH[:32]}),
        item("url--1", value="https://loose.example/a"),
        item("observed-data--2", objects=nested),
        item("user-account--1", account_login="svc_auk1", credential="hunter_2"),
        item("indicator--1", pattern=pattern),
    )
    for query, name in {
        "T9001": "T9001",
        "CVE-2030-1111": "vulnerability--1",
        "CVE-2030-2222": "report--1",
        "auk.example": "report--1",
        "192.0.2.1": "report--1",
        HASH: "malware--1",
        HASH[:32]: "file--2",
        "loose.example": "observables",
        "HKU\\Auk": "observables",
        "svc_auk1": "observables",
        "HKCU\\Auk\\Run": "indicators",
    }.items():
        assert holding(found, query) == {name: "code"}
    assert not holding(found, "hunter_2")


def test_a_bundle_of_observables_alone_is_a_document():
    found = documents(item("ipv6-addr--1", value="2001:db8:0::7"))
    assert holding(found, "2001:db8::7") == {"observables": "code"}


def test_an_observable_without_a_marking_takes_the_most_open_of_what_leads_to_it():
    found = documents(
        item("report--1", name="Secret", object_refs=["url--1", "url--2", "file--1"], **RED),
        item("report--2", name="Open", object_refs=["url--2", "url--3"]),
        item("sighting--1", observed_data_refs=["observed-data--1"], **RED),
        item("observed-data--1", object_refs=["url--4"]),
        item("observed-data--2", object_refs=["url--5"], **AMBER),
        item("file--1", name="a.exe", hashes={"SHA-256": HASH}),
        link("report--2", "related-to", "url--6", **RED),
        *(item(f"url--{n}", value=f"u{n}.example", **(RED if n == 3 else {})) for n in range(1, 7)),
    )

    def markings(query):
        return {found[name].marking for name in holding(found, query)}

    for query in ("u1.example", "u3.example", "u4.example", "u6.example", HASH):
        assert markings(query) == {tlp.RED}
    assert markings("u2.example") == {None, tlp.RED}
    assert markings("u5.example") == {"TLP:AMBER"}


def test_analytics_are_their_techniques_detection():
    found = documents(*detected(1), *detected(2)[1:3], *detected(3, RED), *detected(4, (), RED))
    assert [(block.role, block.text) for block in found["T9001"].blocks] == [
        *(("heading", "Spooling"), ("code", "T9001"), ("body", "It spools.")),
        *(("heading", "Detection"), ("heading", "Odd spoolers"), ("code", "DET9001")),
        *(("code", "AN9001"), ("body", "Watch the spooler number 1.")),
    ]
    assert holding(found, "AN9002") == {"DET9002": "code"}  # whose technique is not in the bundle
    red = {name for name, document in found.items() if document.marking}
    assert red == {*holding(found, "AN9003"), *holding(found, "DET9004")} == {"AN9003", "DET9004"}
    assert found.keys() - red == {"T9001", "DET9002", "T9003", "T9004", "AN9004"}


def test_an_object_that_cites_an_entry_is_not_that_entry():
    capec = listed("CAPEC-9163", source="capec")
    found = documents(
        item("report--1", name="Weekly", **listed("T9001")),
        item("malware--1", name="Auk", **listed("T9002")),
        item("attack-pattern--1", name="Ours", **listed("T9001")),
        item("attack-pattern--2", name="Theirs", x_mitre_version="1.0", **listed("T9001")),
        item("attack-pattern--3", name="Two at once", **listed("T9003", "T9004")),
        *(item(f"attack-pattern--{n}", name=f"Lure {n}", **capec) for n in (4, 5)),
    )
    assert {name: one.url for name, one in found.items() if one.url or "--" not in name} == {
        "T9001": "https://kb.test/T9001"
    }
    assert found["T9001"].title == "Theirs"
    assert holding(found, "T9001").keys() == {"report--1", "attack-pattern--1", "T9001"}
    assert holding(found, "CAPEC-9163").keys() == {"attack-pattern--4", "attack-pattern--5"}


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("10:00:00Z", "10:00:00.5Z"),
        ("10:00:00.1Z", "10:00:00.12Z"),
        ("10:00:00.000001Z", "10:00:00.0000012Z"),
        ("11:00:00+02:00", "10:00:00Z"),
    ],
)
def test_the_latest_version_wins_however_its_time_is_written(older, newer):
    versions = [item("tool--1", modified=f"2030-01-01T{time}") for time in (older, newer)]
    assert stix.current(versions) == stix.current(versions[::-1]) == versions[1:]


def test_a_misp_events_galaxies_are_found_wherever_they_are_given():
    def tags(*names):
        return {"Tag": [{"name": name} for name in names]}

    cluster = {"value": "Auk", "meta": {"external_id": ["G9001"], "synonyms": ["UNC9001"]}}
    attributes = [
        {"value": "a.example", **tags('misp-galaxy:threat-actor="UNC9002"')},
        {"value": "b.example", "deleted": True, **tags('misp-galaxy:tool="Gone1"')},
        {"value": "c.example", "Galaxy": [{"GalaxyCluster": [cluster]}]},
    ]
    own = tags('misp-galaxy:mitre-attack-pattern="Spooling - T9001.002"', "CVE-2030-1111", "a:b=1")
    event = {"Event": {"info": "A lure", "Object": [{"Attribute": attributes}], **own}}
    found = {"event": read_document(json.dumps(event).encode(), "e.json")}
    for query in ("T9001.002", "CVE-2030-1111", "UNC9002", "UNC9001", "G9001"):
        assert holding(found, query)
    assert not holding(found, "Gone1") and not holding(found, "a:b=1")


def test_every_technique_of_mitres_bundle_has_its_id_and_its_analytics(data_dir):
    with tarfile.open(data_dir / "corpora" / "attack-stix.tar.xz") as archive:
        [bundle] = (archive.extractfile(one).read() for one in archive if "ics-" in one.name)
    objects = json.loads(bundle)["objects"]
    found = documents(*objects)
    techniques = {name: one for name, one in found.items() if name.startswith("T0")}
    assert len(techniques) == 83
    assert all(holding({name: one}, name) for name, one in techniques.items())
    blocks = [block for one in techniques.values() for block in one.blocks]
    assert sum(block.text.startswith("AN") and block.role == "code" for block in blocks) == 82
    assert not [name for name in found if name.startswith(("AN", "DET"))]
