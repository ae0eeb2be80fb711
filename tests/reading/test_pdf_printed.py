import textwrap

import pytest
from tests.reading.sheets import BOLD, Sheet, governors, headings, prose, remapped, texts

from outlinevec.reading import read_document
from outlinevec.structure import annotate_document


def sections(document, start):
    return {text for kind, text in governors(document, start) if kind.startswith(("head", "style"))}


@pytest.mark.parametrize(("article", "side"), [(60, 450), (190, 40)])
@pytest.mark.parametrize("sidebar_first", [True, False])
def test_a_sidebar_governs_nothing(article, side, sidebar_first):
    sheet = Sheet()

    def sidebar():
        sheet.y = 660
        for title in ("Most read", "Our events"):
            sheet.line(title, BOLD, 14, side)
            for item in ("Spring meeting", "Ten quick checks", "A word on keys"):
                sheet.line(item, size=9, x=side)

    def text(y, *lines):
        sheet.y = y
        for line in lines:
            sheet.line(line, x=article)

    sheet.line("Lantern is back", BOLD, 22, article)
    if sidebar_first:
        sidebar()
    sheet.at(article, 660, "Delivery", BOLD, 13)
    text(640, *textwrap.wrap(prose(1, 8), 75))
    if not sidebar_first:
        sidebar()
    sheet.page()
    text(700, *textwrap.wrap(f"Later it spreads. {prose(2)}", 75))
    document = sheet.read()
    assert sections(document, "Later it spreads.") == {"Delivery"}
    assert sections(document, prose(1, 1)) == {"Delivery"}
    assert "Most read" in texts(document, "caption")


def test_headings_in_the_margin_are_no_sidebar():
    sheet = Sheet()
    for seed, title in enumerate(["Scope", "Method", "Results", "Limits"]):
        sheet.at(50, sheet.y, title, BOLD, 12)
        for line in textwrap.wrap(prose(seed), 75):
            sheet.line(line, x=170)
        sheet.y -= 20
    assert texts(sheet.read(), "caption") == []


def test_a_printed_page_begins_at_its_headline():
    sheet = Sheet()
    sheet.canvas.setCreator("Firefox")
    sheet.canvas.setTitle("Harbour Labs: Lantern is back in the ...")
    sheet.heading("Harbour Labs", 30)
    for menu in ("Products", "Company"):
        sheet.heading(menu, 18)
        sheet.canvas.linkURL("https://labs.example/", (70, sheet.y - 2, 200, sheet.y + 9))
        sheet.paragraph("Read all about it")
    sheet.heading("Lantern is back in the ports", 16)
    sheet.heading("Share this post", 15)
    sheet.paragraph(f"It began in May. {prose(1)}")
    sheet.heading("Delivery", 13)
    sheet.paragraph(f"It came by mail. {prose(2)}")
    document = sheet.read()
    assert annotate_document(document, "a.pdf").title == "Lantern is back in the ports"
    assert sections(document, "It began in May.") == set()
    assert sections(document, "It came by mail.") == {"Delivery"}
    assert "Read all about it" not in texts(document)


@pytest.mark.parametrize(
    "cover",
    [
        [("• Lantern in the ports", 28), ("Version 2.1", 14)],
        [("WHITE PAPER", 40), ("Lantern in the ports", 24)],
        [("TLP:AMBER", 36), ("Lantern in the ports", 24), ("By Harbour Labs", 16)],
        [("Lantern", 28), ("in", 28), ("the", 28), ("ports", 28), ("April 2032", 16)],
    ],
)
def test_a_cover_gives_its_title(cover):
    sheet = Sheet()
    for text, size in cover:
        sheet.heading(text, size)
    sheet.page()
    sheet.heading("Summary")
    sheet.paragraph(prose(1))
    document = sheet.read()
    assert annotate_document(document, "a.pdf").title == "Lantern in the ports"
    assert headings(document) == [(1, "Summary")]


@pytest.mark.parametrize("banner", ["TLP:RED", "TLP: WHITE", "Classification: TLP:GREEN"])
@pytest.mark.parametrize("pages", [1, 3])
def test_a_banner_marks_the_document_and_governs_nothing(banner, pages):
    sheet = Sheet()
    for seed in range(pages):
        sheet.y = 750
        sheet.heading(banner, 16)
        sheet.y = 680
        sheet.paragraph(f"Step {seed} follows. {prose(seed)}")
        sheet.page()
    document = read_document(sheet.data(), "a.pdf")
    assert document.marking == "TLP:" + banner.rpartition(":")[2].strip()
    assert not any("TLP" in text for _, text in governors(document, prose(0, 1)))


def test_a_guide_to_the_protocol_keeps_its_headings():
    sheet = Sheet()
    sheet.paragraph(prose(9))
    for seed, colour in enumerate(["RED", "AMBER", "GREEN"]):
        sheet.heading(f"TLP:{colour}")
        sheet.paragraph(prose(seed))
    document = read_document(sheet.data(), "a.pdf")
    assert (len(headings(document)), document.marking) == (3, None)


@pytest.mark.parametrize(
    ("drawn", "meant"),
    [
        (
            'Its tra#c !lter hid the ex!ltration of !les, and the "ag was o$ in the o#ce.',
            "Its traffic filter hid the exfiltration of files, and the flag was off in the office.",
        ),
        (
            'The pro!le !xed it! They call ntdll!memcpy "at once" from pro!ler.example/con!g.',
            'The profile fixed it! They call ntdll!memcpy "at once" from profiler.example/config.',
        ),
        (
            f"The sta# lost the tra!c to O!ce and its e#ect on {'3a' * 7}#{'c0' * 8}.",
            f"The staff lost the traffic to Office and its effect on {'3a' * 7}ff{'c0' * 8}.",
        ),
        (
            "The 1st informa1on on the opera1on men1oned a loca1on and a 1me.",
            "The 1st information on the operation mentioned a location and a time.",
        ),
        (
            "It!is!one!of!the!oldest!and!the!worst!to!date.",
            "It is one of the oldest and the worst to date.",
        ),
        ('Stop! Set $le and %x to "ow" or "ash", on the 2nd try, as isTrue says.', None),
    ],
)
def test_ligatures_are_mended_by_their_words(drawn, meant):
    sheet = Sheet()
    sheet.line(drawn)
    assert texts(sheet.read()) == [meant or drawn]


@pytest.mark.parametrize("lost", ["\x01", "\ue001"])
def test_a_ligature_without_a_character_is_mended(lost):
    sheet = Sheet()
    sheet.line("The #rst con#guration was modi#ed.")
    assert texts(remapped(sheet, {"#": lost})) == ["The first configuration was modified."]
