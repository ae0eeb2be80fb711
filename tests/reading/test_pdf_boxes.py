import io

import pytest
from reportlab.lib import colors
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table
from tests.reading.sheets import BOLD, flowed, governors, headings, prose, texts

from outlinevec.reading.pdf import read_pdf

NAMES = [
    "Session cookies never expire",
    "The export job follows symbolic links out of its own folder and so reads any file that the "
    "service account can open",
    "Backups are not signed",
]
GRADES = ["High", "Informational", "Low"]
SPANS = [("SPAN", (0, 0), (-1, 0))]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, colors.grey)]
FILL = [("BACKGROUND", (0, 0), (-1, 0), colors.lightblue)]
DRAWINGS = {
    "grid": GRID + FILL,
    "frame": [("BOX", (0, 0), (-1, -1), 0.5, colors.grey)],
    "rules": [("LINEABOVE", (0, 0), (-1, -1), 0.5, colors.grey)],
    "fill": FILL,
    "rounded": [*FILL, ("ROUNDEDCORNERS", [4] * 4), ("BOX", (0, 0), (-1, -1), 0.5, colors.grey)],
    "grid under a bar": [*FILL, ("GRID", (0, 1), (-1, -1), 0.5, colors.grey)],
}


class Bookmark(Flowable):
    def __init__(self, title, level):
        super().__init__()
        self.title, self.level = title, level

    def draw(self):
        self.canv.bookmarkPage(str(id(self)))
        self.canv.addOutlineEntry(self.title, str(id(self)), self.level)


def text(words, size=10, font="Helvetica", space=6):
    style = ParagraphStyle("", fontName=font, fontSize=size, leading=1.2 * size, spaceBefore=space)
    return Paragraph(words, style)


def bold(words, size=10):
    return text(words, size, BOLD, space=12)


def table(rows, style, widths=None):
    return Table(rows, widths or [440 / len(rows[0])] * len(rows[0]), style=style, spaceBefore=14)


def box(title, grade, style=DRAWINGS["grid"]):
    rows = [[bold(title), ""], [f"Severity: {grade}", "Effort: Small"], ["Area: Storage", "Open"]]
    return table(rows, SPANS + style)


def report(boxes, part_size=10, between=()):
    story = [bold("Audit of the archive", 24), text(prose(0)), bold("Results", 16)]
    for seed, finding in enumerate(boxes, 1):
        story += finding if isinstance(finding, list) else [finding]
        story += [bold("Cause", part_size), text(prose(seed)), bold("Fix", part_size)]
        story += [text(f"Patch {seed} is ready. {prose(seed + 9)}"), *between]
    return [*story, bold("Method", 16), text(prose(20))]


def outline(titles):
    nested = [entry for title in titles for entry in [(2, title), (3, "Cause"), (3, "Fix")]]
    return [(1, "Results"), *nested, (1, "Method")]


@pytest.mark.parametrize("drawing", DRAWINGS)
@pytest.mark.parametrize("pattern", ["{}. {}", "LAB-ARC-{}: {}", "[H-0{}] {}", "{1}"])
def test_a_boxed_title_heads_its_fields_and_sub_sections(drawing, pattern):
    titles = [pattern.format(number, name) for number, name in enumerate(NAMES, 1)]
    boxes = [box(*pair, DRAWINGS[drawing]) for pair in zip(titles, GRADES, strict=True)]
    document = flowed(report(boxes))
    assert headings(document) == outline(titles)
    assert ("heading2", titles[2].removeprefix("3. ")) in {
        (kind, words.removeprefix("3. ")) for kind, words in governors(document, "Severity: Low")
    }
    assert not any(block.cell and block.cell.header for block in document.blocks)


@pytest.mark.parametrize("part_size", [10, 13])
def test_findings_that_each_open_a_page_outrank_sub_sections_in_any_type(part_size):
    titles = [f"{number}. {name}" for number, name in enumerate(NAMES, 1)]
    boxes = [box(title, "High") for title in titles]
    document = flowed(report(boxes, part_size, between=[PageBreak()]))
    assert headings(document) == outline(titles)
    assert texts(document).count("Severity: High") == 3


LAYOUTS = {
    "one column": lambda n, name, grade: table(
        [[bold(f"ARC-{n} {name}")], [f"Risk: {grade}"], ["Status: Open"]], GRID
    ),
    "id cell": lambda n, name, grade: table(
        [[bold(f"ARC-{n}"), bold(name)], ["Risk", grade], ["Status", "Open"]], GRID, [80, 360]
    ),
    "badge": lambda n, name, grade: table(
        [[bold(f"ARC-{n} {name}"), grade], ["Area: Storage", "Status: Open"]], GRID, [340, 100]
    ),
    "named row": lambda n, name, grade: table(
        [["Finding", bold(f"ARC-{n} {name}")], ["Risk", grade], ["Status", "Open"]], GRID, [80, 360]
    ),
    "plain type": lambda n, name, grade: table(
        [[text(f"ARC-{n} {name}"), ""], ["Severity", grade], ["Status", "Open"]], SPANS + GRID
    ),
    "grades under heads": lambda n, name, grade: table(
        [[bold(f"ARC-{n} {name}"), "", ""], ["Impact", "Area", "Status"], [grade, "Disk", "Open"]],
        SPANS + GRID,
    ),
    "other words": lambda n, name, grade: table(
        [[bold(f"ARC-{n} {name}"), ""], ["Schwere", "Hoch"], ["Stand", "Offen"]], SPANS + GRID
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_layouts_of_a_box(layout):
    findings = list(zip((1, 2, 3), NAMES, GRADES, strict=True))
    document = flowed(report([LAYOUTS[layout](*finding) for finding in findings]))
    assert headings(document) == outline(f"ARC-{n} {name}" for n, name, _ in findings)


@pytest.mark.parametrize("marked", ["titles", "parts"])
def test_bookmarks_of_the_titles_or_of_their_parts_alone(marked):
    titles = [f"{number}. {name}" for number, name in enumerate(NAMES, 1)]
    story = [Bookmark("Results", 0), bold("Results", 16)]
    for seed, title in enumerate(titles):
        story += [box(title, "Low"), Bookmark(title if marked == "titles" else "Cause", 1)]
        story += [bold("Cause"), text(prose(seed)), bold("Fix"), text(prose(seed + 9)), PageBreak()]
    story += [Bookmark("Method", 0), bold("Method", 16), text(prose(20))]
    assert headings(flowed(story)) == outline(titles)


def test_a_bookmark_makes_a_title_of_a_row_with_no_fields_under_it():
    rows = [[bold(NAMES[0]), ""], ["Login page", "Seen twice"], ["Admin page", "Seen once"]]
    buffer = io.BytesIO()
    SimpleDocTemplate(buffer).build(
        [text(prose(1)), Bookmark(NAMES[0], 0), table(rows, SPANS + GRID)]
    )
    assert headings(read_pdf(buffer.getvalue())) == [(1, NAMES[0])]
    assert headings(read_pdf(buffer.getvalue(), use_bookmarks=False)) == []


def test_several_findings_in_one_grid():
    rows, style = [], list(GRID)
    for number, name in enumerate(NAMES, 1):
        style.append(("SPAN", (0, len(rows)), (-1, len(rows))))
        rows += [[bold(f"{number}. {name}"), ""], ["Risk", "Low"], ["Cause", text(prose(number))]]
    document = flowed([text(prose(0)), Spacer(1, 9), table(rows, style, [80, 360])])
    assert headings(document) == [(1, f"{n}. {name}") for n, name in enumerate(NAMES, 1)]
    assert len({block.cell.table_id for block in document.blocks if block.cell}) == 3


@pytest.mark.parametrize(
    ("rows", "spanned"),
    [
        ([["Severity levels", ""], ["Severity", "Meaning"], ["High", "Act"], ["Low", "Wait"]], [0]),
        ([["Table 2: Open risks", ""], ["Risk: High", "Area: Disk"], ["Owner: Ops", "Due"]], [0]),
        ([["ID", "Title", "Severity"], ["1", NAMES[0], "High"], ["2", NAMES[2], "Low"]], []),
        (
            [["Step", "Owner"], ["1. Plan", ""], ["Scope", "Ops"], ["2. Do", ""], ["Run", "Ops"]],
            [1, 3],
        ),
    ],
)
def test_the_heads_of_real_tables_stay_in_them(rows, spanned):
    style = [*GRID, ("FONT", (0, 0), (-1, 0), BOLD)]
    for row in spanned:
        style += [("SPAN", (0, row), (-1, row)), ("FONT", (0, row), (-1, row), BOLD)]
    document = flowed([text(prose(1)), table(rows, style), text(prose(2)), table(rows, style)])
    assert headings(document) == []
    assert document.blocks[1].cell.row == 0
