"""Formats that are not prose throughout, each through `annotate`."""

import io
import json
from datetime import datetime

import openpyxl
import pytest
from tests.reading.sentences import governors, lines

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.structure.files import annotate_paths


def stix(kind, name, **more):
    return {"type": kind, "id": f"{kind}--{name}", "name": name, **more}


def test_a_stix_object_is_a_document_and_a_relationship_links_every_sentence(read):
    url = "https://kb.example/software/S1"
    reference = {"source_name": "mitre-attack", "external_id": "S1", "url": url}
    said = "It hid a task.(Citation: A 2020) The task ran <code>x</code>."
    uses = {"relationship_type": "uses", "source_ref": "tool--Reed", "description": said}
    objects = [
        stix("tool", "Reed", description="A loader.", external_references=[reference]),
        stix("attack-pattern", "Tasks", description=f"[The tool]({url}) does this."),
        stix("attack-pattern", "Old", description="Gone.", revoked=True),
        stix("identity", "Author"),
        *(stix("indicator", f"i{n}", pattern=f"[ipv4-addr:value = '192.0.2.{n}']") for n in (1, 2)),
        {
            "type": "relationship",
            "id": "relationship--1",
            "target_ref": "attack-pattern--Tasks",
            **uses,
        },
    ]
    found = read("kb.json", {"type": "bundle", "objects": objects})
    names = [s.document.rpartition("/")[2] for s in found if s.index == 0]
    assert names == ["S1", "attack-pattern--Tasks", "indicators"]
    assert governors(found, "A loader.", "title") == ["Reed"]
    assert governors(found, "The tool does this.", "link") == ["Reed"]
    for text in ("It hid a task.", "The task ran x."):
        assert governors(found, text, "link") == ["Tasks", "Reed"]
    assert "code: [ipv4-addr:value = '192.0.2.2']" in lines(found)
    assert not [s.text for s in found if "--" in s.text or "Gone" in s.text]


def test_misp_events(read):
    attributes = [
        {"type": "domain", "value": "a.example", "comment": "It gave the orders."},
        {"type": "text", "value": "They came by night. Nobody saw them."},
        {"type": "text", "value": "This one was withdrawn by its author.", "deleted": True},
    ]
    reports = [{"name": "Findings", "content": "# Repair\n\nThe host was **rebuilt**."}]
    event = {"Event": {"info": "A break-in", "Attribute": attributes, "EventReport": reports}}
    found = read("e.json", event)
    assert [s.text for s in found if s.role in ("title", "body")] == [
        *("A break-in", "They came by night.", "Nobody saw them.", "It gave the orders."),
        "The host was rebuilt.",
    ]
    assert governors(found, "The host was rebuilt.", "heading2") == ["Findings"]
    assert "table: a.example" in lines(found)
    other = {"Event": {"info": "Another", "Attribute": []}}
    both = read("all.json", {"response": [event, other]})
    assert [s.text for s in both if s.role == "title"] == ["A break-in", "Another"]


def test_rules(read):
    sigma = (
        "title: Odd task\ndescription: |\n  Finds a task.\n  It is rare.\ndetection:\n  a:\n"
        "    Image: x.exe\n  condition: a\nlogsource: {product: windows}\nfalsepositives: Backups\n"
    )
    for name in ("r.yml", "rule"):
        assert lines(read(name, sigma)) == [
            *("title: Odd task", "body: Finds a task.", "body: It is rare."),
            "code: detection:\n  a:\n    Image: x.exe\n  condition: a\n"
            "logsource: {product: windows}",
            *("heading: False positives", "list_item: Backups"),
        ]
    yara = 'rule Reed_{0} {{\n meta:\n  description = "Finds stage {0}."\n condition:\n  true\n}}\n'
    found = read("r.yar", yara.format(1) + yara.format(2))
    assert governors(found, "Finds stage 2.", "heading2") == ["Reed 2"]
    assert lines(found)[-1] == "code: condition:\n  true"


def test_a_notebook(read):
    cells = [
        {"cell_type": "markdown", "source": ["# Hunt\n", "We *count* calls."]},
        {"cell_type": "code", "source": "n = len(x) # <b>", "outputs": [{"text": "24"}]},
    ]
    assert lines(read("n.ipynb", {"nbformat": 4, "cells": cells})) == [
        *("title: Hunt", "body: We count calls.", "code: n = len(x) # <b>")
    ]


ROWS = [
    {"Title": "A | B: part 1", "text": "It is small. It hides, too."},
    {"Title": "Second", "text": "<p>It is <b>large</b>.</p><p>It runs.</p>"},
]
CSV = 'Title,text\nA | B: part 1,"It is small. It hides, too."\nSecond,' + ROWS[1]["text"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", "\n".join(map(json.dumps, ROWS))),
        ("d.jsonl", "\r\n".join(map(json.dumps, ROWS)).encode("utf-16")),
        ("d.json", ROWS),
        ("d.json", {"total": 2, "hits": {"hits": [{"_source": row} for row in ROWS]}}),
        ("d.csv", CSV),
        ("d.csv", f"Export of posts\n\n{CSV}\n,\n".encode("utf-8-sig")),
        ("d.tsv", CSV.replace(",", "\t").replace("\t too", ", too").encode("utf-16")),
    ],
    ids=range(7),
)
def test_a_dump_however_it_was_saved(read, name, content):
    assert lines(read(name, content)) == [
        *("title: A | B: part 1", "body: It is small.", "body: It hides, too."),
        *("title: Second", "body: It is large.", "body: It runs."),
    ]


def test_an_unclear_text_column_is_asked_for(read, tmp_path):
    long = "one two three four five six seven eight nine"
    with pytest.raises(UnreadableDocument, match="`cause` or `remedy`; set `text_column`"):
        read("d.csv", f"title,cause,remedy\nA,Cause {long},Remedy {long}\n")
    [sentences] = annotate_paths([tmp_path / "d.csv"], column="Remedy").documents()
    assert lines(sentences) == ["title: A", f"body: Remedy {long}"]


def test_sheets_are_tables(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active.title = "Hosts"
    for row in (
        [None, "Seen in March"],
        [],
        [None, "Host", "Day"],
        [None, "a", datetime(2024, 3, 4)],
    ):
        book.active.append(row)
    book.create_sheet("Costs").append(["Sum", 0.1 + 0.2])
    (hidden := book.create_sheet("Scratch")).append(["no", "no"])
    hidden.sheet_state = "hidden"
    book.save(saved := io.BytesIO())
    found = read("b.xlsx", saved.getvalue())
    assert governors(found, "2024-03-04", "table") == ["a", "Day"]
    assert governors(found, "0.3", "heading2") == ["Costs"] and "table: no" not in lines(found)
    assert governors(read("t.csv", "host;port\na.example;443\n"), "443", "table")[-1] == "port"
    monkeypatch.setattr(limits, "MAX_CELLS", 3)
    with pytest.raises(UnreadableDocument, match="over 3 cells"):
        read_document(saved.getvalue(), "b.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.json", '{"port": 443, "hosts": ["a"]}', "unsupported: .*`text` field"),
        ("a.txt", '{"port": 443}\n{"port": 80}\n', "unsupported: .*JSON"),
        ("a.json", '{"objects": [', "damaged"),
        ("a.yaml", "jobs:\n  test: {run: make}\n", "no Sigma rule"),
        ("a.xml", '<?xml version="1.0"?><config><port>443</port></config>', "XML that no reader"),
        ("a.yar", "rule {", "not well-formed YARA"),
    ],
)
def test_unknown_structure_is_refused_with_advice(read, name, content, said):
    with pytest.raises(UnreadableDocument, match=said):
        read(name, content)


def test_confluences_settings_are_not_text(read):
    page = """<h1>Guide</h1>
<p>See <ac:link><ri:page ri:content-title="Loader notes" /></ac:link>.</p>
    <ac:structured-macro ac:name="code"><ac:parameter ac:name="language">sh</ac:parameter>
    <ac:plain-text-body><![CDATA[a <b> && c]]></ac:plain-text-body></ac:structured-macro>
    <ac:task-list><ac:task><ac:task-id>7</ac:task-id><ac:task-body>Patch it</ac:task-body></ac:task>
    </ac:task-list>"""
    found = read("p.xml", page)
    assert lines(found) == [
        "title: Guide",
        "body: See Loader notes.",
        "code: a <b> && c",
        "list_item: Patch it",
    ]
    assert governors(found, "See Loader notes.", "link") == ["Loader notes"]


def test_what_uses_a_sub_technique_links_to_its_technique_and_is_no_part_of_the_lead(read):
    def relationship(source, verb, target, **more):
        ends = {"source_ref": source["id"], "target_ref": target["id"]}
        return stix("relationship", verb, relationship_type=verb, **ends, **more)

    tool, whole = stix("tool", "Reed", description="A loader."), stix("attack-pattern", "Tasks")
    part = stix("attack-pattern", "Cron")
    uses = relationship(tool, "uses", part, description="It wrote a crontab.")
    objects = [tool, whole, part, uses, relationship(part, "subtechnique-of", whole)]
    found = read("kb.json", {"type": "bundle", "objects": objects})
    assert lines(found)[:4] == [
        *("title: Reed", "body: A loader.", "heading: Uses", "list_item: It wrote a crontab.")
    ]
    assert governors(found[:4], "It wrote a crontab.", "link") == ["Cron", "Tasks"]


@pytest.mark.parametrize(
    "table",
    [
        "<table><tr><th>A<th>B<tr><td>x&#xfdd2;y<td> <a href='/z'> z </a> </table>",
        "| A | B |\n| x\ufdd2y | z |\n| q | r |\n",
    ],
)
def test_cells_stay_apart_whatever_they_hold(table):
    assert [b.text for b in read_document(table.encode(), "t").blocks][:4] == ["A", "B", "xy", "z"]


SOILED = "\x1b[32mIt runs.\x1b[0m\0"


@pytest.mark.parametrize(
    "value",
    [
        {"messages": [SOILED]},
        {"title": SOILED, "text": "It is small."},
        stix("tool", "Reed", description=SOILED),
        {"info": "A", "Attribute": [{"type": "domain", "value": "a.example", "comment": SOILED}]},
    ],
)
def test_control_characters_that_json_spells_out_are_no_text(read, value):
    assert "It runs." in [s.text for s in read("a.json", value)]


@pytest.mark.parametrize("opening", ["// exported\n", "```json\n"])
def test_json_after_a_comment_or_a_fence_is_refused_and_not_read_as_prose(read, opening):
    with pytest.raises(UnreadableDocument, match="comment or code fence"):
        read("a.jsonl", opening + '{"messages": ["It runs."]}\n')


def test_rows_as_confluence_and_wordpress_give_them(read, caplog):
    macro = '<ac:structured-macro><ac:parameter ac:name="a">3</ac:parameter></ac:structured-macro>'
    body = {"storage": {"value": f"<p>It runs.</p>{macro}"}}
    row = {"title": "<em>R</em>&amp;D <script>", "date": "03/04/2021", "body": body}
    assert lines(read("a.json", {"results": [row]})) == ["title: R&D <script>", "body: It runs."]
    assert "row 1: '03/04/2021' is no plain date" in caplog.text


@pytest.mark.parametrize("colours", [("green", "red"), ("red", "green")])
def test_a_sigma_rule_that_is_marked_twice_has_the_stricter_marking(colours):
    marks = "".join(f"tlp: {colour}\n" for colour in colours)
    rule = f"title: A loader\n{marks}detection:\n  condition: all\n"
    assert read_document(rule.encode(), "a.yml").marking == "TLP:RED"
