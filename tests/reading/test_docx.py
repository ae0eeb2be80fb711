import io
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Pt
from hypothesis import given
from hypothesis import strategies as st

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.docx import read_docx
from outlinevec.structure import annotate_document

MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{MAIN}" xmlns:r="{RELATIONSHIPS}" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def package(body, prologue="", **parts):
    """The least that Word opens: no section properties, and only the parts given."""
    links = "".join(
        f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/{name}" Target="{name}.xml"/>'
        for name in parts
    )
    links += '<Relationship Id="web" Target="https://example.org/moth" TargetMode="External"/>'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f"{prologue}<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
        archive.writestr("word/document.xml", document)
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{xml}</w:{name}>")
    return buffer.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def numbered(text, list_id, level=0, properties=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return paragraph(text, properties + numbering)


def definition(list_id, *levels):
    xml = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{text}"/><w:pPr><w:ind w:left="{indent}"/></w:pPr></w:lvl>'
        for level, (kind, text, indent) in enumerate(levels)
    )
    return (
        f'<w:abstractNum w:abstractNumId="{list_id}">{xml}</w:abstractNum>'
        f'<w:num w:numId="{list_id}"><w:abstractNumId w:val="{list_id}"/></w:num>'
    )


def mark(event):
    return f'<w:r><w:fldChar w:fldCharType="{event}"/></w:r>'


def opened(instruction):
    return f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark('separate')}"


def field(instruction, result):
    return opened(instruction) + run(result) + mark("end")


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return read_document(buffer.getvalue(), "report.docx")


def texts(document):
    return [block.text for block in document.blocks]


def governors(document, start):
    annotation = annotate_document(document, "report.docx")
    index = next(s.index for s in annotation.sentences if s.text.startswith(start))
    return {(edge.kind, edge.text) for edge in annotation.dependencies if edge.target == index}


def refusal(data):
    with pytest.raises(UnreadableDocument) as error:
        read_docx(data)
    return error.value.reason


def test_title_headings_captions_code_and_run_styles():
    source = docx.Document()
    source.core_properties.title = "Lantern campaign"
    source.styles.add_style("Finding", WD_STYLE_TYPE.PARAGRAPH).base_style = source.styles[
        "Heading 2"
    ]
    source.add_heading("Delivery", 1)
    source.add_paragraph("Weak keys", "Finding")
    big = source.add_paragraph().add_run("Looks like a heading")
    big.bold, big.font.size = True, Pt(15)
    for line in ("if ready:", "    run()"):
        source.add_paragraph().add_run(line).font.name = "Consolas"
    source.add_paragraph("The loop", "Caption")
    sentence = source.add_paragraph("It calls ")
    sentence.add_run("run()").font.name = "Consolas"
    sentence.add_run(" once.")
    document = saved(source)
    assert document.title == "Lantern campaign"
    assert [(b.role, b.level, b.text) for b in document.blocks] == [
        ("heading", 1, "Delivery"),
        ("heading", 2, "Weak keys"),
        ("body", 0, "Looks like a heading"),
        ("code", 0, "if ready:\n    run()"),
        ("caption", 0, "The loop"),
        ("body", 0, "It calls run() once."),
    ]
    assert (document.blocks[2].style.size, document.blocks[2].style.bold) == (15, 1)


def test_localised_styles_outline_levels_and_automatic_numbers():
    styles = '<w:style w:type="paragraph" w:styleId="U1"><w:name w:val="Überschrift 1"/></w:style>'
    body = numbered("Zustellung", 1, 0, '<w:pStyle w:val="U1"/>')
    body += numbered("Köder", 1, 1, '<w:outlineLvl w:val="1"/>')
    numbering = definition(1, ("decimal", "%1", 0), ("decimal", "%1.%2", 0))
    document = read_docx(package(body, styles=styles, numbering=numbering))
    assert [(b.level, b.text, b.item) for b in document.blocks] == [
        (1, "1 Zustellung", None),
        (2, "1.1 Köder", None),
    ]


def test_a_document_without_section_properties_is_read():
    assert texts(read_document(package(paragraph("It runs.")), "a.docx")) == ["It runs."]


def test_strict_open_xml_is_read():
    with zipfile.ZipFile(io.BytesIO(package(paragraph("It runs.")))) as archive:
        xml = archive.read("word/document.xml").decode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        strict = xml.replace(MAIN, "http://purl.oclc.org/ooxml/wordprocessingml/main")
        archive.writestr("word/document.xml", strict)
    assert texts(read_docx(buffer.getvalue())) == ["It runs."]


def test_content_controls_keep_their_text_but_not_their_prompts():
    def control(content, properties=""):
        return (
            f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"
        )

    cells = control(f"<w:tc>{paragraph('Moth')}</w:tc>") + f"<w:tc>{paragraph('Loader')}</w:tc>"
    body = (
        control(control(paragraph("A whole paragraph.")))
        + paragraph(run("Risk is ") + control(run("high")) + run("."))
        + control(paragraph("Click here to enter text."), "<w:showingPlcHdr/>")
        + f"<w:tbl>{control(f'<w:tr>{cells}</w:tr>')}</w:tbl>"
    )
    assert texts(read_docx(package(body))) == [
        "A whole paragraph.",
        "Risk is high.",
        "Moth",
        "Loader",
    ]


def test_tracked_changes_are_accepted_and_hidden_text_is_left_out():
    deleted = "<w:del><w:r><w:delText>never </w:delText></w:r></w:del>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secretly </w:t></w:r>"
    first = run("It ") + deleted + hidden + f"<w:ins>{run('always ')}</w:ins>"
    body = paragraph(first, "<w:rPr><w:del/></w:rPr>") + paragraph("runs.")
    assert texts(read_docx(package(body))) == ["It always runs."]


def test_a_text_box_is_read_once_and_outside_its_sentence():
    box = f"<w:pict><w:txbxContent>{paragraph('A side note.')}</w:txbxContent></w:pict>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    content = f"{run('It runs ')}<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    document = read_docx(package(paragraph(content + run("daily."))))
    assert texts(document) == ["It runs daily.", "A side note."]


def test_a_numbered_list_inside_a_bullet_keeps_its_items():
    source = docx.Document()
    source.add_paragraph("The loader does two things:")
    source.add_paragraph("It installs itself:", "List Bullet")
    source.add_paragraph("Copy the file", "List Number 2")
    source.add_paragraph("Set the key", "List Number 2")
    source.add_paragraph("It calls home.", "List Bullet")
    source.add_paragraph("This happens daily.", "List Continue")
    source.add_paragraph("Then it sleeps.")
    document = saved(source)
    places = [b.item and (b.item.depth, b.item.number) for b in document.blocks]
    assert places == [None, (1, 0), (2, 0), (2, 1), (1, 1), (1, 1), None]
    assert ("list", "It installs itself:") in governors(document, "Set the key")
    assert ("list", "The loader does two things:") in governors(document, "This happens")


def test_levels_of_one_list_and_an_item_that_is_only_a_link():
    link = f'<w:hyperlink r:id="web">{run("Moth")}</w:hyperlink>'
    body = numbered("Tools", 1) + numbered(link, 1, 1) + numbered("Groups", 1)
    numbering = definition(1, ("bullet", "•", 720), ("decimal", "%2.", 1440))
    document = read_docx(package(body, numbering=numbering))
    assert [(b.text, b.item.depth, b.item.number) for b in document.blocks] == [
        ("Tools", 1, 0),
        ("Moth", 2, 0),
        ("Groups", 1, 1),
    ]


def test_lists_typed_by_hand():
    lines = ["• Moth", "- Wick", "-5 is the offset.", "1. Copy it", "2. Run it", "7. Not a step"]
    document = read_docx(package("".join(map(paragraph, lines))))
    assert [b.text for b in document.blocks if b.item] == ["Moth", "Wick", "Copy it", "Run it"]
    assert "-5 is the offset." in texts(document)


def test_links_by_element_and_by_field():
    content = (
        run("See ")
        + f'<w:hyperlink r:id="web" w:tooltip="Loader">{run("the ")}{run("tool")}</w:hyperlink>'
        + run(", ")
        + field(' HYPERLINK "https://example.org/wick" \\l "use" ', "its use")
        + run(" and ")
        + f'<w:fldSimple w:instr="REF end \\h">{run("the appendix")}</w:fldSimple>'
        + run(".")
    )
    target = paragraph(f'<w:bookmarkStart w:name="end"/>{run("Hashes follow.")}')
    document = read_docx(package(paragraph(content) + target))
    block = document.blocks[0]
    assert [(block.text[x.start : x.end], x.href, x.title) for x in block.links] == [
        ("the tool", "https://example.org/moth", "Loader"),
        ("its use", "https://example.org/wick#use", ""),
        ("the appendix", "#end", ""),
    ]
    assert ("footnote", "Hashes follow.") in governors(document, "See")


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_a_note_governs_the_sentence_that_cites_it(kind):
    content = f'{run("It scans ports.")}<w:r><w:{kind}Reference w:id="2"/></w:r>{run(" It waits.")}'
    notes = {f"{kind}s": f'<w:{kind} w:id="2">{paragraph(" Only low ones.")}</w:{kind}>'}
    document = read_docx(package(paragraph(content), **notes))
    assert texts(document) == ["It scans ports. It waits.", "Only low ones."]
    assert ("footnote", "Only low ones.") in governors(document, "It scans")
    assert ("footnote", "Only low ones.") not in governors(document, "It waits")


def test_a_contents_field_becomes_the_table_of_contents():
    def entry(text, name):
        page = field(f"PAGEREF {name}", "4")
        return f'<w:hyperlink w:anchor="{name}">{run(text)}<w:r><w:tab/></w:r>{page}</w:hyperlink>'

    body = paragraph(opened("TOC \\o") + entry("Delivery", "a"), '<w:pStyle w:val="TOC1"/>')
    body += paragraph(entry("Lures", "b") + mark("end"), '<w:pStyle w:val="TOC2"/>')
    for name, text in (("a", "Delivery"), ("b", "Lures")):
        body += paragraph(f'<w:bookmarkStart w:name="{name}"/>{run(text)}')
        body += paragraph(f"About {text}, there is much to say.")
    document = read_docx(package(body))
    assert [(e.text, e.level, e.anchor) for e in document.toc] == [
        ("Delivery", 1, "a"),
        ("Lures", 2, "b"),
    ]
    assert len(document.blocks) == 4
    assert {("toc", "Delivery"), ("toc", "Lures")} <= governors(document, "About Lures")


def test_each_section_has_its_own_header_and_page_numbers_go():
    source = docx.Document()
    source.sections[0].header.paragraphs[0].text = "Part one"
    footer = run("Threat review | Page ") + field("PAGE", "1")
    source.sections[0].footer._element.append(
        docx.oxml.parse_xml(f"<w:p {NAMESPACES}>{footer}</w:p>")
    )
    source.add_paragraph("It arrives by mail.")
    header = source.add_section().header
    header.is_linked_to_previous = False
    header.paragraphs[0].text = "Part two"
    source.add_paragraph("It steals keys.")
    running = {text for kind, text in governors(saved(source), "It steals") if "header" in kind}
    assert running == {"Part two", "Threat review"}


def test_merged_cells_and_a_framing_table():
    source = docx.Document()
    table = source.add_table(3, 3, "Light Grid Accent 1")
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Lantern"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Use"
    for place, text in {(0, 0): "Group", (1, 1): "Moth", (2, 2): "It steals all keys."}.items():
        table.cell(*place).text = text
    source.add_table(1, 1).cell(0, 0).text = "Text in a frame."
    document = saved(source)
    cells = {block.text: block.cell for block in document.blocks}
    assert (cells["Lantern"].row_span, cells["Use"].column_span) == (2, 2)
    assert cells["Text in a frame."] is None
    assert {("table", "Lantern"), ("table", "Use")} <= governors(document, "It steals")


def test_no_external_entity_is_resolved(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden")
    prologue = f'<!DOCTYPE d [<!ENTITY leak SYSTEM "{secret.as_uri()}">]>'
    assert texts(read_docx(package(paragraph("It &leak;runs."), prologue))) == ["It runs."]


def test_refusals(monkeypatch):
    data = package(paragraph("a" * 5000))
    assert refusal(data[:-40]) == "truncated"
    assert refusal(package("<w:p>")) == "damaged"
    assert refusal(package("<w:sdt>" * 600 + "</w:sdt>" * 600)) == "too deep"
    monkeypatch.setattr(limits, "MAX_PACKAGE_BYTES", 4000)
    assert refusal(data) == "too large"


@given(
    st.lists(
        st.tuples(
            st.text("ab<&é中 ", min_size=1, max_size=12),
            st.sampled_from(["plain", "item", "nested", "heading", "cell", "inserted"]),
        ),
        max_size=12,
    )
)
def test_no_text_is_lost_or_invented(paragraphs):
    body = ""
    for text, kind in paragraphs:
        content = run(text.replace("&", "&amp;").replace("<", "&lt;"))
        body += {
            "plain": paragraph(content),
            "item": numbered(content, 1),
            "nested": numbered(content, 1, 1),
            "heading": paragraph(content, '<w:outlineLvl w:val="0"/>'),
            "cell": f"<w:tbl><w:tr><w:tc>{paragraph(content)}</w:tc></w:tr></w:tbl>",
            "inserted": paragraph(f"<w:ins>{content}</w:ins>"),
        }[kind]
    expected = [" ".join(text.split()) for text, _ in paragraphs if text.strip()]
    assert texts(read_docx(package(body))) == expected
