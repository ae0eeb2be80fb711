import gzip
import io
import json
import zipfile

import pytest

from outlinevec import OutlinevecError
from outlinevec.tagging.catalogs import read_catalog
from outlinevec.tagging.entries import Entry, Example, Profile

ENTRIES = (Entry("1", "Théft", "Takes, then sells."), Entry("2", "Wiping", ""))
ROWS = [
    {"id": 1, "name": "Théft", "description": "Takes, then\nsells."},
    {"id": 2, "name": "Wiping"},
]
CSV = 'id,name,description\n1,Théft,"Takes, then\nsells."\n2,Wiping,\n'
CWE = b"""<?xml version="1.0" encoding="UTF-8"?>
<Weakness_Catalog xmlns="http://cwe.mitre.org/cwe-7" xmlns:x="http://www.w3.org/1999/xhtml">
<Weaknesses><Weakness ID="7" Name="Overflow" Status="Draft"><Description>Too long.</Description>
<Extended_Description><x:p>It spills.</x:p><x:p>Far.</x:p></Extended_Description>
<Mitigation><Description>Check it.</Description></Mitigation><Observed_Example>
<Reference>CVE-1</Reference><Description>A long name.</Description></Observed_Example></Weakness>
<Weakness ID="8" Name="Old" Status="Deprecated"/></Weaknesses></Weakness_Catalog>"""


def read(tmp_path, content):
    (path := tmp_path / "catalog").write_bytes(getattr(content, "encode", lambda: content)())
    return read_catalog(path)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.encode("utf-16"),
        gzip.compress(CSV.encode()),
        "sep=;\nName; ID;Description;Owner\nThéft;1;Takes, then sells.;x\nWiping;2\n;;;\n",
        json.dumps(ROWS, indent=1),
        "\r\n\r\n".join(map(json.dumps, ROWS)),
    ],
)
def test_a_list_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content).entries == ENTRIES


def test_cwe_as_it_is_published(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("cwec.xml", CWE)
    for content in (CWE, packed.getvalue()):
        catalog = read(tmp_path, content)
        assert catalog.entries == (Entry("CWE-7", "Overflow", "Too long. It spills. Far."),)
        assert catalog.examples == (Example("CWE-7", "A long name.", "A long name.", "CVE-1"),)
        assert catalog.asides == ("Check it.",)


@pytest.mark.parametrize(
    "content",
    [
        'id,name,definition,examples\n1,Theft,Takes.,"It took.\r\nIt sold."',
        "id,name,summary,Example\n1,Theft,Takes.,It took.\n1,Theft,Takes.,It sold.",
        '{"id": 1, "name": "Theft", "description": "Takes.", "examples": ["It took.", "It sold."]}',
    ],
)
def test_a_lists_examples(tmp_path, content):
    catalog = read(tmp_path, content)
    assert catalog.entries == (Entry("1", "Theft", "Takes."),)
    assert [(one.entry, one.text) for one in catalog.examples] == [
        *(("1", "It took."), ("1", "It sold."))
    ]


def test_a_bundles_current_techniques(tmp_path):
    def technique(number, **more):
        return {
            "type": "attack-pattern",
            "id": f"attack-pattern--{number}",
            "name": "Theft",
            "description": "Uses [Tool](https://x.example) and <code>cp</code>.(Citation: A 2020)",
            "kill_chain_phases": [{"kill_chain_name": "mitre-ics-attack"}],
            "external_references": [
                {"source_name": "capec", "external_id": "CAPEC-1"},
                {"source_name": "mitre-attack", "external_id": f"T000{number}"},
            ],
            **more,
        }

    objects = [
        technique(1, modified="2024"),
        technique(1, modified="2020", name="Earlier"),
        technique(2, revoked=True),
        technique(3, x_mitre_deprecated=True),
        {"type": "x-mitre-collection", "id": "c", "name": "ICS", "x_mitre_version": "17.1"},
        malware := {"type": "malware", "id": "m", "name": "Loader", "description": "Loads."},
    ]
    catalog = read(tmp_path, json.dumps({"type": "bundle", "objects": objects}))
    assert catalog.entries == (Entry("T0001", "Theft", "Uses Tool and cp."),)
    assert (catalog.domain, catalog.release) == ("ics-attack", "17.1")
    assert read(tmp_path, json.dumps({"objects": [malware]})).entries[0].name == "Loader"

    def related(source, kind, target, **more):
        ends = {"source_ref": source, "target_ref": f"attack-pattern--{target}"}
        return {"type": "relationship", "id": source, "relationship_type": kind, **ends, **more}

    cited = [{"source_name": "A 2020"}]
    said = "[Loader](https://x.example) took it.(Citation: A 2020)"
    objects = [
        *(technique(1, modified="2025-04-15"), technique(2, revoked=True), malware),
        technique(3, revoked=True),
        related("attack-pattern--2", "revoked-by", 3, id="r2"),
        related("attack-pattern--3", "revoked-by", 1, id="r3"),
        related("m", "uses", 1, id="use", description=said, external_references=cited),
        related("c", "mitigates", 1, description="Lock it."),
    ]
    catalog = read(tmp_path, json.dumps({"objects": objects}))
    assert catalog.examples == (
        Example("T0001", "Loader took it.", "The malware took it.", "A 2020"),
    )
    assert (catalog.profiles, catalog.asides) == ((Profile("Loads.", ("T0001",)),), ("Lock it.",))
    assert catalog.successors == {"T0002": "T0001", "T0003": "T0001"}
    for changed, release in (("2025-04-15", "17"), ("2025-11-12", "18"), ("2023-01-30", "12")):
        bundle = json.dumps({"objects": [technique(1, modified=changed)]})
        assert read(tmp_path, bundle).release == release


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "no bytes"),
        ("id,name\n", "no entries"),
        ("key,name\n1,a", "entry 1 has no `id`"),
        ("id,name\n1,a\n1,b", "two entries have the id '1'"),
        ("id,name\n1,a\n,b", "entry 2 lacks an id"),
        ('id,name\n1,"a\n2,b', "line 2 has a quote that is not closed"),
        ("id,name\n1,a,b", "row 1 has more cells"),
        ('{"id": 1, "name": "a"}\n{', "line 2 is not JSON"),
        ('{"objects": [3]}', "wrong form"),
        ("<a><b></a>", "mismatched tag"),
        ("[" * 100_000, "wrong form"),
        (bytes(range(256)), "binary"),
    ],
    ids=range(12),
)
def test_what_is_no_catalog_is_named(tmp_path, content, said):
    with pytest.raises(OutlinevecError, match=f"{tmp_path}/catalog.*{said}"):
        read(tmp_path, content)
