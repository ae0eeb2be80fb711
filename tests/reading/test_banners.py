import gzip
import io
import json
import tarfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pytest
from tests.reading.sheets import Sheet, prose

from outlinevec import tlp
from outlinevec.reading import read_document
from outlinevec.reading.dumps import read_collection

RED, AMBER, STRICT, GREEN = "TLP:RED", "TLP:AMBER", "TLP:AMBER+STRICT", "TLP:GREEN"
TEXT = "The crew copied the pilots' rota from the harbour office."
LONG = "\n\n".join(prose(n) for n in range(20))
COLOURS = ("RED", "AMBER", "AMBER+STRICT", "GREEN", "CLEAR")
RED_1, RED_2 = (name for name, marking in tlp.STIX_IDS.items() if marking == RED)


def marking(content, name="report.md"):
    if isinstance(content, dict):
        content = json.dumps(content)
    data = content.encode() if isinstance(content, str) else content
    found = read_document(data, name).marking
    assert found != RED or tlp.may_be_red(data)
    return found


def saved(file):
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("banner", "expected"),
    [
        *((spelled, RED) for spelled in ("TLP:RED", "tlp:red", "TLP: Red", "TLP-RED", "TLP RED")),
        *((spelled, RED) for spelled in ("[TLP:RED]", "**TLP:** RED", "T L P : R E D", "TLP：RED")),
        *((spelled, RED) for spelled in ("TLP_RED", "TLP – RED", "> **TLP:RED**", "## TLP:RED")),
        ("Traffic Light Protocol (TLP): RED", RED),
        ("TLP 2.0: RED", RED),
        ("Classification: TLP:RED", RED),
        ("CONFIDENTIAL // TLP:RED // PAP:RED", RED),
        ("TLP:RED - Not for disclosure, restricted to participants only.", RED),
        ("TLP:RED. Do not forward.", RED),
        ("TLP:RED, do not forward", RED),
        ("Harbour CERT | TLP:RED | 4 May 2031", RED),
        ("Incident 4471 (TLP:RED)", RED),
        ("**Status:** draft\n**TLP:** RED\n**Author:** the night shift", RED),
        ("This report is marked TLP:RED and may not be passed on.", RED),
        ("(TLP:RED) our source sits in the port authority.", RED),
        ("| Field | Value |\n|-|-|\n| TLP | RED |", RED),
        ("| Host | TLP |\n|-|-|\n| a | red |\n| b | amber |\n| c | green |", RED),
        ("TLP:GREEN\n\nTLP:AMBER\n\nTLP:RED", RED),
        ("TLP:AMBER + STRICT", STRICT),
        ("tlp:amber-strict", STRICT),
        ("TLP:AMBER", AMBER),
        ("TLP:WHITE", "TLP:WHITE"),
        ("TLP:CLEAR", "TLP:CLEAR"),
    ],
)
def test_a_banner_marks_a_document_at_either_end(banner, expected):
    assert marking(f"{banner}\n\n# Harbour\n\n{LONG}") == expected
    assert marking(f"# Harbour\n\n{LONG}\n\n{banner}") == expected


def test_an_annex_may_have_a_stricter_marking():
    annex = "TLP:RED - for the board only"
    assert marking(f"{GREEN}\n\n{LONG}\n\n## Annex\n\n{annex}\n\n{LONG}") == RED


@pytest.mark.parametrize(
    "mention",
    [
        "Notes from the call are usually TLP:RED.",
        "TLP:RED is for named recipients.",
        "TLP:RED reports never reach the portal.",
        "TLP:RED, the strictest label, is rare.",
        "We were told in person (TLP:RED). Nothing was written down.",
        "This report is not TLP:RED.",
        "If this report is marked TLP:RED, keep it.",
        "## What TLP:RED means",
        "## Handling TLP:RED",
        "## TLP:RED explained",
        "- Added a filter for TLP:RED",
        "- [TLP:RED](/tags/tlp-red)",
        "TLP:REDACTED",
        "Put this first:\n\n```\nTLP:RED\n```",
        "TLP:RED, TLP:AMBER, TLP:GREEN, TLP:CLEAR",
        "TLP: RED / AMBER / GREEN",
        "- TLP:RED: named people\n- TLP:AMBER: their employers",
        "\n\n".join(f"TLP:{colour}" for colour in COLOURS),
        "\n\n".join(f"TLP:{colour} - As the table says." for colour in reversed(COLOURS)),
        "\n\n".join(f"## TLP:{colour}\n\n{TEXT}" for colour in COLOURS),
        "| TLP | Use |\n|-|-|\n" + "\n".join(f"| TLP:{colour} | some |" for colour in COLOURS),
        "| TLP | Use |\n|-|-|\n" + "\n".join(f"| {colour} | some |" for colour in COLOURS),
    ],
)
def test_a_mention_or_a_legend_is_no_marking_and_hides_none(mention):
    assert marking(f"# Sharing\n\n{TEXT}\n\n{mention}") is None
    for banner in (RED, GREEN):
        assert marking(f"{banner}\n\n# Sharing\n\n{TEXT}\n\n{mention}") == banner


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("tlp: red", RED),
        ("classification: 'TLP:AMBER'", AMBER),
        ("tags: [harbour, 'tlp:red']", RED),
        ("title: Harbour incident TLP:RED", RED),
        ("title: How we handle TLP:RED", None),
        ("colour: red", None),
    ],
)
def test_front_matter(fields, expected):
    assert marking(f"---\n{fields}\n---\n\n{TEXT}") == expected


@pytest.mark.parametrize(
    ("chrome", "expected"),
    [
        ("<footer>Harbour CERT · <b>TLP:</b>RED</footer>", RED),
        ('<div class="banner">TLP:RED - Do not forward</div>', RED),
        ('<nav><span>TLP:RED</span><a href="/">Home</a></nav>', RED),
        ("<svg><text>TLP:AMBER</text></svg>", AMBER),
        ('<img src="a.png" alt="TLP:RED">', RED),
        ('<meta name="tlp" content="red">', RED),
        ('<footer><a href="https://standards.example/tlp/">TLP:RED</a></footer>', RED),
        ('<aside><a href="/2031/other">[TLP:RED] Another post</a></aside>', None),
        ("<footer>We never publish TLP:RED material.</footer>", None),
        ("<footer>" + "".join(f"<p>TLP:{one}</p>" for one in COLOURS) + "</footer>", None),
        ("<select><option>TLP:RED</option></select><p hidden>TLP:RED</p>", None),
    ],
)
def test_what_is_stripped_from_a_page_still_marks_it(chrome, expected):
    page = f"<html><body>{chrome}<article><h1>Harbour</h1><p>{LONG}</p></article></body></html>"
    assert marking(page, "a.html") == expected


@pytest.mark.parametrize("encode", [str.encode, lambda t: gzip.compress(t.encode("utf-16"))])
def test_plain_text(encode):
    boxed = f"{'*' * 40}\n*{'TLP:RED':^38}*\n{'*' * 40}"
    for banner in (
        boxed,
        f"{RED:^72}",
        f"Date: 4 May\nTLP: RED\nFrom: the desk\n{TEXT}",
        f"{RED}\n{TEXT}",
    ):
        assert marking(encode(f"Advisory 12\n\n{banner}\n\n{TEXT}"), "a.txt") == RED
    pages = "\f".join(f"Harbour CERT   TLP:RED   Page {n}\n\n{prose(n)}\n" for n in range(1, 5))
    assert marking(encode(pages), "a.txt") == RED


@pytest.mark.parametrize(
    "place", ["header", "footer", "cover", "watermark", "only page", "nowhere"]
)
def test_pdf(place):
    sheet = Sheet()
    for page in range(1 if place == "only page" else 4):
        if place == "header":
            sheet.at(72, 760, "Harbour CERT weekly TLP:RED")
        elif place in ("footer", "only page"):
            sheet.at(480, 30, RED, size=8)
        elif place == "cover" and not page:
            sheet.heading(RED, 20)
        for number in range(6):
            sheet.paragraph(f"{prose(page * 9 + number)} Some of it was TLP:RED at the time.")
        if place == "watermark":
            sheet.canvas.rotate(40)
            sheet.at(350, 80, RED, size=70)
        sheet.page()
    assert marking(sheet.data(), "a.pdf") == (None if place == "nowhere" else RED)


@pytest.mark.parametrize("place", ["header", "footer", "first_page_header", "even_page_footer"])
def test_word(place):
    file = docx.Document()
    file.add_paragraph(TEXT)
    assert marking(saved(file), "a.docx") is None
    getattr(file.sections[0], place).paragraphs[0].text = "Harbour CERT\tTLP:RED\tdraft"
    assert marking(saved(file), "a.docx") == RED


def test_the_template_of_a_slide_marks_it_but_an_unused_one_does_not():
    file = pptx.Presentation()
    file.slides.add_slide(file.slide_layouts[1]).shapes.title.text = TEXT
    for layout, banner in ((1, AMBER), (2, RED)):
        file.slide_layouts[layout].placeholders[3].text = banner
    assert marking(saved(file), "a.pptx") == AMBER


def test_a_sheet_is_marked_by_its_printed_header():
    book = openpyxl.Workbook()
    book.active.append(["host", "note"])
    book.active.append(["tern.example", TEXT])
    assert marking(saved(book), "a.xlsx") is None
    header = book.active.oddHeader.center
    header.text, header.size, header.color = RED, 14, "FF0000"
    assert marking(saved(book), "a.xlsx") == RED


def test_the_header_of_rtf(pandoc):
    text = r"{\rtf1\ansi{\header\pard\qc{\b TLP:}{\cf1 RED}\par}\pard " + TEXT + r"\par}"
    assert marking(text, "a.rtf") == RED


@pytest.mark.parametrize(
    ("subject", "attached", "expected"),
    [
        ("Re: [cert] [TLP:RED] the café's till", None, RED),
        ("Harbour incident - TLP:AMBER", None, AMBER),
        ("A question about TLP:RED", None, None),
        ("As promised", f"{RED}\n\n{TEXT}", RED),
    ],
)
def test_mail(subject, attached, expected):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@x.example", "b@x.example", subject
    message.set_content(TEXT)
    if attached:
        message.add_attachment(attached.encode(), "application", "octet-stream", filename="a.md")
    assert marking(message.as_bytes(), "a.eml") == expected


def test_rules():
    sigma = "title: Rota theft\ntags:\n  - tlp.red\ndetection:\n  condition: all\n"
    assert marking(sigma, "a.yml") == RED
    assert marking('rule Rota { meta: tlp = "amber" condition: true }', "a.yar") == AMBER


def test_the_strictest_tag_in_a_misp_event_marks_it():
    attribute = {"type": "text", "value": TEXT}
    event = {"info": "Rota", "Tag": [{"name": "tlp:green"}], "Object": [{"Attribute": [attribute]}]}
    event["RelatedEvent"] = [{"Event": {"Tag": [{"name": "tlp:red"}]}}]
    assert marking({"Event": event}, "a.json") == GREEN
    attribute["Tag"] = [{"name": "tlp:red"}]
    assert marking({"Event": event}, "a.json") == RED


def pieces(content, name):
    found = read_collection(io.BytesIO(content.encode()), name)
    return {
        one.path.partition("/")[2]: (marking(one.content, one.path), one.content) for one in found
    }


def test_a_dump_has_a_marking_for_each_row():
    rows = f"id,text,TLP\na,{TEXT},Red\nb,{TEXT},TLP:AMBER\nc,{TEXT},\n"
    found = {name: marked for name, (marked, _) in pieces(rows, "rows.csv").items()}
    assert found == {"a": RED, "b": AMBER, "c": None}


def test_nothing_red_in_a_bundle_is_in_a_document_that_is_not():
    def item(name, /, **fields):
        return {"type": name.partition("--")[0], "id": name, **fields}

    def link(name, source, target, **fields):
        return item(name, source_ref=source, target_ref=target, relationship_type="uses", **fields)

    red, own = {"object_marking_refs": [RED_2]}, {"object_marking_refs": ["marking-definition--1"]}
    granular = {"granular_markings": [{"marking_ref": RED_1, "selectors": ["description"]}]}
    objects = [
        item("marking-definition--1", definition_type="tlp", definition={"tlp": "amber"}),
        item("malware--1", name="Tern", description=TEXT),
        item("tool--1", name="Skua", description=TEXT),
        item("tool--2", name="Auk", description=TEXT, **own),
        item("campaign--1", name="Secret one", **red),
        item("identity--1", name="Secret victim", **red),
        item("note--1", content="Secret two", object_refs=["malware--1"], **granular),
        item("report--1", name="Weekly", object_refs=["campaign--1", "malware--1"]),
        item("indicator--1", pattern="[url:value = 'open']"),
        item("indicator--2", pattern="[url:value = 'Secret']", **red),
        link("relationship--1", "campaign--1", "malware--1"),
        link("relationship--2", "malware--1", "tool--1", description="Secret three", **red),
        link("relationship--3", "malware--1", "identity--1"),
    ]
    found = pieces(json.dumps({"type": "bundle", "objects": objects}), "bundle.json")
    assert {name: marked for name, (marked, _) in found.items() if marked != RED} == {
        **dict.fromkeys(("malware--1", "tool--1", "report--1", "indicators")),
        "tool--2": AMBER,
    }
    assert all((b"Secret" in content) == (marked == RED) for marked, content in found.values())
    kept = b"".join(content for _, content in found.values())
    assert all(f"Secret {word}".encode() in kept for word in ("one", "two", "three", "victim"))


def test_real_reports(data_dir):
    with tarfile.open(data_dir / "reports.tar.xz") as archive:
        files = {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}
    events = [name for name in files if "/misp/" in name and name.count("-") == 4]
    assert {marking(files[name], name) for name in events[:3]} == {"TLP:CLEAR"}
    [page] = (name for name in files if "cisa.gov-332198" in name)
    assert marking(files[page], page) == "TLP:WHITE"
