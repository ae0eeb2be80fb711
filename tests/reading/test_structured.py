"""Formats that are not prose throughout, each through `annotate`."""

import io
import json
import os
import struct
import subprocess
from datetime import datetime

import openpyxl
import pytest

import outlinevec
from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import converted, read_document
from outlinevec.structure.files import annotate_paths
from outlinevec_flows.diagnosis import host


@pytest.fixture
def read(tmp_path):
    def annotated(name, content):
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return outlinevec.annotate(tmp_path / name)

    return annotated


@pytest.fixture
def pandoc():
    if not (program := converted.find_pandoc()):
        (pytest.fail if os.environ.get("OUTLINEVEC_REQUIRE_SERVERS") else pytest.skip)("no pandoc")
    return program


def lines(sentences):
    return [f"{s.role}: {s.text}" for s in sentences]


def governors(sentences, text, kind):
    return [g.text for s in sentences if s.text == text for g in s.governors if g.kind == kind]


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


GUIDE = ["title: Guide", "heading: First", "body: Cut it off.", "heading: Second", "code: ip link"]


@pytest.mark.parametrize("kind", ["epub", "odt", "rst", "asciidoc", "org"])
def test_what_pandoc_converts(read, pandoc, kind):
    source = (
        b"---\ntitle: Guide\nlang: en\n---\n# First\n\nCut it *off*.\n\n# Second\n\n    ip link\n"
    )
    written = subprocess.check_output([pandoc, "-s", f"-t{kind}", "-o-"], input=source)
    found = lines(read(f"g.{kind}", written))
    assert found[:-1] == GUIDE[:-1] and found[-1].endswith("ip link")


def test_sphinxs_roles_leave_no_markup_and_nothing_is_included(read, pandoc, tmp_path):
    (tmp_path / "secret").write_text("Secret.")
    text = "Call :py:func:`~wipe` and see :doc:`the notes <notes>`.\n\n"
    text += f".. include:: {tmp_path}/secret\n"
    assert lines(read("guide.rst", text))[1:] == ["body: Call wipe and see the notes."]


def test_a_wikis_export_links_by_title(read, pandoc):
    def page(title, text, space=0):
        revision = f"<revision><text>{text}</text></revision>"
        return f"<page><title>{title}</title><ns>{space}</ns>{revision}</page>"

    pages = page(
        "Reed (tool)", "{{Box|a=b}}\n'''Reed''' hides.\n== Use ==\nOften.\n[[Category:Tools]]"
    )
    pages += page("Crew", "It has [[reed (tool)|a tool]].") + page("Talk:Crew", "Chat.", 1)
    found = read("w.xml", f'<mediawiki xmlns="http://www.mediawiki.org/xml/">{pages}</mediawiki>')
    assert [s.text for s in found] == [
        "Reed (tool)",
        "Reed hides.",
        "Use",
        "Often.",
        "Crew",
        "It has a tool.",
    ]
    assert governors(found, "It has a tool.", "link") == ["Reed (tool)"]


def test_without_pandoc_the_refusal_and_doctor_say_how_to_get_it(monkeypatch):
    monkeypatch.setattr(converted, "find_pandoc", lambda: None)
    with pytest.raises(UnreadableDocument, match=r"needs pandoc: reStructuredText: .*conda-forge"):
        read_document(b"Text.", "a.rst")
    with pytest.raises(host.CheckWarning, match=r"EPUB.*conda-forge"):
        host.pandoc()


def compound_file(streams):
    """An OLE file with these streams. Each is padded past the size of a mini stream."""
    end, free, sectors, entries, table = (
        0xFFFFFFFE,
        0xFFFFFFFF,
        b"",
        [],
        [0xFFFFFFFD, 2, 0xFFFFFFFE],
    )

    def entry(name, kind, right, child, start, size):
        raw = f"{name}\0".encode("utf-16-le")
        head = struct.pack("<64sHBBIII", raw, len(raw), kind, 1, free, right, child)
        return head + bytes(36) + struct.pack("<IQ", start, size)

    for number, (name, content) in enumerate(streams.items(), 1):
        right = number + 1 if number < len(streams) else free
        entries.append(entry(name, 2, right, free, len(table), 4096))
        table += [*range(len(table) + 1, len(table) + 8), end]
        sectors += content.ljust(4096, b"\0")
    directory = (entry("Root Entry", 5, free, 1, end, 0) + b"".join(entries)).ljust(1024, b"\0")
    fields = struct.pack("<5H6x9I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + fields + bytes(4)
    allocation = struct.pack(f"<{len(table)}I", *table)
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + directory + sectors


def test_an_outlook_message(read):
    texts = {
        0x0037: "RE: Forged tickets",
        0x1000: "Patch it today.\r\n\r\n> It is forged.",
        0x001A: "IPM.Note",
    }
    listed = b"".join(struct.pack("<HHIQ", 0x1F, tag, 6, 4096) for tag in texts)
    streams = {
        f"__substg1.0_{tag:04X}001F": text.encode("utf-16-le") for tag, text in texts.items()
    }
    content = compound_file({"__properties_version1.0": bytes(32) + listed, **streams})
    assert lines(read("m.msg", content)) == [
        *("title: Forged tickets", "body: Patch it today.", "body: It is forged.")
    ]


def test_a_mailbox_and_attached_messages(read):
    def message(subject, body, more=""):
        return f"From: a@b.example\nTo: c@b.example\nSubject: {subject}\n{more}\n{body}\n"

    inner = "Content-Type: message/rfc822\nContent-Disposition: attachment\n\n" + message(
        "Alert", "Patch it."
    )
    parts = f"--x\n\nSee below.\n--x\n{inner}--x--"
    first = message("For you", parts, 'Content-Type: multipart/mixed; boundary="x"\n')
    start = "From a@b.example Mon Mar  4 09:00:00 2024\n"
    found = read("Inbox", f"{start}{first}\n{start}{message('Later', '>From now on, rest.')}")
    assert lines(found) == [
        *("title: For you", "body: See below.", "heading: Alert", "body: Patch it."),
        *("title: Later", "body: From now on, rest."),
    ]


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


@pytest.mark.parametrize("separator", ["From - ", "From a@x.example"])
def test_a_mailbox_whose_separators_have_no_date(read, separator):
    message = "{}\nFrom: a@x.example\nSubject: Mail {}\n\nIt runs.\nFrom now on.\n\n"
    found = read("a.mbox", "".join(message.format(separator, n) for n in (1, 2)))
    assert [s.text for s in found if s.role == "title"] == ["Mail 1", "Mail 2"]
    assert lines(found).count("body: From now on.") == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", r"\title{Reed}\begin{document}\section{Use}It \emph{runs}.\end{document}"),
        ("a.textile", "h1. Reed\n\nh2. Use\n\nIt *runs*.\n"),
    ],
)
def test_latex_and_textile(read, pandoc, name, text):
    assert lines(read(name, text)) == ["title: Reed", "heading: Use", "body: It runs."]
