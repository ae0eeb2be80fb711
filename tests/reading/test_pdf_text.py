import pytest
from tests.reading.sheets import BOLD, Sheet, headings, prose, refusal, texts

from outlinevec.structure import annotate_document


def memo():
    sheet = Sheet()
    sheet.heading("Lantern campaign", 20)
    for seed in (1, 2, 3):
        sheet.paragraph(prose(seed))
    return sheet


def stamp(sheet, text, place, size, angle=0, grey=0.0, alpha=1.0):
    sheet.canvas.saveState()
    sheet.canvas.translate(*place)
    sheet.canvas.rotate(angle)
    sheet.canvas.setFillGray(grey, alpha)
    sheet.at(0, 0, text, BOLD, size)
    sheet.canvas.restoreState()


@pytest.mark.parametrize(
    "mark",
    [
        {"text": "Review copy for Ada", "place": (150, 250), "size": 50, "angle": 45},
        {"text": "Licensed to Ada", "place": (150, 250), "size": 9, "angle": -30},
        {"text": "Superseded", "place": (150, 250), "size": 50, "angle": 10},
        {"text": "DO NOT DISTRIBUTE", "place": (60, 200), "size": 44},
        {"text": "Harbour Labs", "place": (200, 600), "size": 60, "alpha": 0.2},
        {"text": "Harbour Labs", "place": (100, 380), "size": 60, "grey": 0.85},
        {"text": "archive:2401.00001v2 [cs.CR]", "place": (35, 250), "size": 22, "angle": 90},
    ],
)
def test_a_watermark_on_a_single_page_is_neither_title_nor_text(mark):
    sheet = memo()
    stamp(sheet, **mark)
    annotation = annotate_document(sheet.read(), "memo.pdf")
    assert annotation == annotate_document(memo().read(), "memo.pdf")
    assert annotation.title == "Lantern campaign"


@pytest.mark.parametrize(("title", "grey"), [("Lantern campaign", 0.9), ("Draft policy", 0.0)])
def test_a_large_or_pale_title_is_no_watermark(title, grey):
    sheet = Sheet()
    stamp(sheet, title, (72, 420), 40, grey=grey)
    sheet.y = 360
    sheet.paragraph(prose(1))
    assert texts(sheet.read(), "title") == [title]


def test_a_file_with_nothing_but_a_watermark_is_empty():
    sheet = Sheet()
    stamp(sheet, "SPECIMEN", (150, 250), 60, angle=45)
    assert refusal(sheet.data()) == "empty"


def test_slanting_labels_in_a_row_are_kept():
    sheet = memo()
    labels = ["Windows", "Linux", "Android"]
    for at, label in enumerate(labels):
        stamp(sheet, label, (100 + 80 * at, 400), 9, angle=45)
    assert texts(sheet.read())[-3:] == labels


def test_ligatures_in_the_title_and_the_bookmarks_become_letters():
    sheet = Sheet()
    sheet.canvas.setTitle("Tra\ufb03c o\ufb00 the con\ufb01g host, 2\u00b2")
    sheet.canvas.bookmarkPage("top")
    sheet.canvas.addOutlineEntry("Over\ufb02ow", "top")
    sheet.heading("Overflow", 10, "Helvetica")
    sheet.paragraph(prose(1))
    document = sheet.read()
    assert document.title == "Traffic off the config host, 2\u00b2"
    assert headings(document) == [(1, "Overflow")]


@pytest.mark.parametrize(
    ("base", "raised", "expected"),
    [("10", "-6", "10^-6"), ("2", "n", "2^n"), ("2", "n-1", "2^(n-1)"), ("21", "st", "21st")],
)
def test_a_power_keeps_its_caret_and_an_ordinal_gets_none(base, raised, expected):
    sheet = Sheet()
    font = "Helvetica"
    sheet.runs((f"It is the {base}", font, 10, 0), (raised, font, 7, 4), (" here.", font, 10, 0))
    assert texts(sheet.read()) == [f"It is the {expected} here."]


def test_a_power_of_two_does_not_cite_the_reference_of_that_number():
    sheet = Sheet()
    font = "Helvetica"
    sheet.runs(("The table has 2", font, 10, 0), ("8", font, 7, 4), (" rows.", font, 10, 0))
    sheet.heading("References")
    sheet.paragraph(f"[8] {prose(1)}")
    assert texts(sheet.read())[0] == "The table has 2^8 rows."
