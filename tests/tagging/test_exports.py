"""Each format is read back by its own library."""

import csv
import io
import json
from dataclasses import replace
from importlib.resources import files

import jsonschema
import pytest
from tests.tagging.test_tag_command import REPORT, run  # noqa: F401

import outlinevec
from outlinevec import tlp
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.tagging.entries import Catalog, Entry
from outlinevec.tagging.exports import FORMATS

RANSOM = "It scrambles documents to demand payment."
COOKIES = "It copies browser sessions from profiles."
SHELL = "It runs commands through pip modules."
HOSTILE = '=HYPERLINK("https://evil.test") ![](https://evil.test/é.png);@SUM(1)'


@pytest.fixture(scope="module")
def tagged(tagger, report):
    said = [("T1539", "", "reject"), ("T1486", HOSTILE, "add")]
    annotation = replace(
        report("# Locker", RANSOM, COOKIES, SHELL, HOSTILE),
        marking="TLP:AMBER",
        date="2024-05-06",
        url="https://example.org/locker",
    )
    return tagger.tag("/home/me/locker.md", annotation, [Correction("", *one) for one in said])


@pytest.fixture
def write(catalog, monkeypatch):
    monkeypatch.setattr("requests.get", None)  # the validator must have its schemas at hand
    return lambda kind, *reports: FORMATS[kind].write(reports, catalog).decode("utf-8-sig")


@pytest.mark.parametrize("kind", FORMATS)
def test_each_has_the_marking_and_what_is_confirmed_but_nothing_rejected(write, tagged, kind):
    text = write(kind, tagged)
    assert all(word in text.lower() for word in ("tlp:amber", "confirmed", "suggested", "t1486"))
    assert not any(word in text for word in ("T1539", COOKIES, "/home/me"))


def test_a_layer(write, tagged):
    from mitreattack.navlayers import Layer

    layer = Layer(json.loads(write("navigator", replace(tagged, marking=None), tagged))).layer
    assert (layer.name, layer.metadata[0].value) == ("[TLP:AMBER] 2 reports", "TLP:AMBER")
    found = {one.techniqueID: one.metadata[0].value for one in layer.techniques}
    assert found == {"T1486": "confirmed", "T1059.006": "suggested"}


@pytest.mark.parametrize("marking", [None, *tlp.MARKINGS])
def test_a_bundle(write, tagged, marking):
    import stix2
    from stix2validator import validate_string

    empty = replace(tagged, sentences=[], title="", date=None, marking=None, url="http://a/?key=1")
    text = write("stix", replace(tagged, marking=marking), empty, replace(tagged, marking=marking))
    result = validate_string(text)
    assert (result.is_valid, list(map(str, result.errors))) == (True, [])
    assert "key=1" not in text

    objects = {one.id: one for one in stix2.parse(text).objects}
    first, second, _ = (one for one in objects.values() if one.type == "report")
    assert (first.name, str(first.published.date())) == ("Locker", "2024-05-06")
    assert (second.name, second.get("object_marking_refs")) == ("locker.md", None)
    pattern, note, *_ = held = [objects[name] for name in first.object_refs]
    assert sum(one.type == "attack-pattern" for one in objects.values()) == len(held) / 2 == 2
    assert (pattern.external_references[0].external_id, note.object_refs) == ("T1486", [pattern.id])
    assert (note.labels, note.confidence) == (["confirmed"], 100)
    assert {f"    {RANSOM}", f"    {HOSTILE}"} < set(note.content.splitlines())
    for one, expected in ((first, marking), (note, marking), (pattern, None)):
        names = [objects[name].name for name in one.get("object_marking_refs", [])]
        assert names == [expected] * bool(expected)


def test_an_event(write, tagged):
    from pymisp import MISPEvent

    schema = json.loads((files("pymisp") / "data" / "schema.json").read_text())
    jsonschema.validate(json.loads(text := write("misp", tagged)), schema)
    (event := MISPEvent()).load(text)
    galaxy = 'misp-galaxy:mitre-attack-pattern="{}"'.format
    ransom, shell = galaxy("Data Encrypted for Impact - T1486"), galaxy("Python - T1059.006")
    assert [tag.name for tag in event.tags] == ["tlp:amber", ransom, shell]
    assert (event.info, event.distribution, event.published) == ("Locker", 0, False)
    found = {one.value: (one.tags[-1].name, "confirmed" in one.comment) for one in event.attributes}
    assert found == {RANSOM: (ransom, True), HOSTILE: (ransom, True), SHELL: (shell, False)}
    assert len(json.loads(write("misp", tagged, tagged))["response"]) == 2


def test_text_stays_text_in_a_spreadsheet(write, tagged):
    text = write("csv", replace(tagged, title="1-2"))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {(row["title"], row["id"], row["status"], row["evidence"]) for row in rows} == {
        ("'1-2", "T1486", "confirmed", RANSOM),
        ("'1-2", "T1486", "confirmed", "'" + HOSTILE.replace(";", ";'")),
        ("'1-2", "T1059.006", "suggested", SHELL),
    }
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_only_csv_holds_another_catalogs_entries(tagged):
    other = Catalog((Entry("CWE-7", "Overflow", ""),))
    assert [kind for kind, one in FORMATS.items() if one.fits(other)] == ["csv"]
    with pytest.raises(outlinevec.OutlinevecError, match="'CWE-7' is none"):
        FORMATS["stix"].write([tagged], other)


def test_the_command_writes_each_format_with_the_reports_date(run, tmp_path):  # noqa: F811
    (tmp_path / "report.md").write_text(f"---\ndate: 2023-04-05\n---\nTLP:GREEN\n\n{REPORT}")
    run("--stix", "a", "--misp", "b", "--csv", "c")
    for name, sign in {"a": "bundle--", "b": "misp-galaxy", "c": '"evidence"'}.items():
        text = (tmp_path / name).read_text().lower()
        assert all(word in text for word in (sign, "t1539", "tlp:green", "2023-04-05"))
    with pytest.raises(outlinevec.OutlinevecError, match="the same file"):
        run("--stix", "a", "--csv", "./a")
