import textwrap

import pytest
from tests.reading.sheets import Sheet, governors, headings, prose, texts

ROMAN, ITALIC, BOLD = "Times-Roman", "Times-Italic", "Times-Bold"
WIDTH = 240


class Paper(Sheet):
    """Two columns of Times, with each paragraph indented in its first line."""

    def __init__(self):
        super().__init__()
        self.at(180, 740, "Replays in Harbour Relays", ROMAN, 22)
        self.x = 56

    def column(self):
        self.x, self.y = 316, 700

    def spans(self, x, spans):
        for text, font, size in spans:
            self.at(x, self.y, text, font, size)
            x += self.canvas.stringWidth(text, font, size)
        self.y -= 12

    def small_capitals(self, *lines):
        self.y -= 8
        for line in lines:
            spans = [(letter.upper(), ROMAN, 8 if letter.islower() else 10) for letter in line]
            width = sum(self.canvas.stringWidth(*span) for span in spans)
            self.spans(self.x + (WIDTH - width) / 2, spans)
        self.y -= 4

    def head(self, text, font=ITALIC, size=10):
        self.y -= 6
        self.spans(self.x, [(text, font, size)])
        self.y -= 3

    def prose(self, seed, lead=""):
        first, *rest = textwrap.wrap(lead + prose(seed, 2), 56, initial_indent="  ")
        self.spans(self.x + 10, [(lead, ITALIC, 10), (first[2 + len(lead) :], ROMAN, 10)])
        for line in rest:
            self.spans(self.x, [(line, ROMAN, 10)])


def test_numerals_and_letters_head_the_sections_of_a_paper():
    paper = Paper()
    paper.small_capitals("I. Motivation")
    paper.prose(1)
    paper.small_capitals("II. How a Relay Tells One Message", "From Another")
    paper.head("A. Counters")
    paper.prose(2)
    paper.prose(3, "1) Wrapping: ")
    paper.column()
    paper.head("B. Clocks")
    paper.prose(4)
    paper.small_capitals("III. Results")
    paper.head("A. Delay")
    paper.prose(5)
    paper.small_capitals("Acknowledgment")
    paper.prose(6)
    document = paper.read()
    assert headings(document) == [
        (1, "I. MOTIVATION"),
        (1, "II. HOW A RELAY TELLS ONE MESSAGE FROM ANOTHER"),
        (2, "A. Counters"),
        (3, "1) Wrapping"),
        (2, "B. Clocks"),
        (1, "III. RESULTS"),
        (2, "A. Delay"),
        (1, "ACKNOWLEDGMENT"),
    ]
    assert texts(document, "body") == [prose(seed, 2) for seed in range(1, 7)]
    assert ("heading2", "B. Clocks") in governors(document, prose(4, 1))


def test_authors_above_the_two_columns_are_read_before_both():
    paper = Paper()
    for x, name in ((150, "Ada Quill"), (400, "Ben Marsh")):
        paper.at(x, 710, name, ROMAN, 11)
        paper.at(x - 8, 698, "Harbour College", ITALIC)
    for seed, head in enumerate(["I. Motivation", "II. Results"]):
        paper.y = 660
        paper.small_capitals(head)
        paper.prose(seed)
        paper.column()
    document = paper.read()
    assert headings(document)[-2:] == [(1, "I. MOTIVATION"), (1, "II. RESULTS")]
    assert texts(document)[-4:] == ["I. MOTIVATION", prose(0, 2), "II. RESULTS", prose(1, 2)]


@pytest.mark.parametrize("chapter", ["{} Motivation", "{}. MOTIVATION"])
def test_decimal_heads_and_an_italic_one_that_runs_in(chapter):
    paper = Paper()
    paper.head(chapter.format(1), BOLD, 12)
    paper.prose(1)
    paper.head("1.1 Counters", BOLD, 12)
    paper.prose(2, "1.1.1 Wrapping. ")
    paper.column()
    paper.head(chapter.format(2), BOLD, 12)
    paper.prose(3)
    assert [level for level, _ in headings(paper.read())] == [1, 2, 3, 1]


@pytest.mark.parametrize("labels", [("I.", "II."), ("A.", "B."), ("1)", "2)"), ("•", "•")])
@pytest.mark.parametrize("font", [ROMAN, ITALIC])
def test_a_list_stays_a_list_and_indented_prose_after_it_is_not_of_it(labels, font):
    paper = Paper()
    paper.prose(1)
    for label, text in zip(labels, ["Count the messages", "Read the clock"], strict=True):
        paper.head(f"{label} {text}", font)
    paper.prose(2)
    document = paper.read()
    assert texts(document, "list_item") == ["Count the messages", "Read the clock"]
    assert texts(document, "body") == [prose(1, 2), prose(2, 2)]


def test_italic_items_with_text_that_hangs_under_them_stay_a_list():
    sheet = Sheet()
    sheet.paragraph(prose(0))
    for seed, item in enumerate(["A. Counters", "B. Clocks", "C. Nonces"], 1):
        sheet.heading(item, 10, "Helvetica-Oblique")
        for line in textwrap.wrap(prose(seed), 80):
            sheet.line(line, x=90)
    assert len(texts(sheet.read(), "list_item")) == 6
