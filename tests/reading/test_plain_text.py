import textwrap

import pytest

from outlinevec.document import RunningText, TocEntry
from outlinevec.reading import read_document

PROSE = (
    "The loader contacts its command-and-control server over HTTPS. Windows Defender did not "
    "flag it until March 2019. Analysts at The Example Company counted 12 samples in all."
)


def read(text):
    return read_document(text.encode(), "notes.txt")


def roles(text):
    return [(block.role, block.text) for block in read(text).blocks]


@pytest.mark.parametrize("width", range(36, 100, 3))
def test_hard_wrapped_paragraphs_are_joined(width):
    wrapped = textwrap.fill(PROSE, width)
    assert roles(f"{wrapped}\n\n{wrapped}") == [("body", PROSE)] * 2


def test_a_line_for_each_paragraph():
    assert roles(f"Summary\n{PROSE}\n{PROSE}") == [("body", t) for t in ("Summary", PROSE, PROSE)]


def test_underlined_and_numbered_headings():
    text = "Report\n======\nText.\n\nScope\n-----\n\nText."
    assert [(b.text, b.level) for b in read(text).blocks if b.level] == [
        ("Report", 1),
        ("Scope", 2),
    ]
    text = "1. Scope\n\nText.\n\n2. Findings\n\n2.1 Delivery\n\nText.\n\n3 Outlook\n\nText."
    assert [(b.text, b.level) for b in read(text).blocks if b.level] == [
        ("1. Scope", 1),
        ("2. Findings", 1),
        ("2.1 Delivery", 2),
        ("3 Outlook", 1),
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_lists(gap):
    lines = ["It can:", "• Spread", "  1. By mail", "  2. By USB and\n     Bluetooth", "• Hide"]
    blocks = read(gap.join(lines) + "\n\nThat is all.").blocks
    assert [(b.text, b.item and (b.item.depth, b.item.number)) for b in blocks] == [
        ("It can:", None),
        ("Spread", (1, 0)),
        ("By mail", (2, 0)),
        ("By USB and Bluetooth", (2, 1)),
        ("Hide", (1, 1)),
        ("That is all.", None),
    ]


def test_contents_with_dotted_leaders():
    document = read("Contents\n\n1 Scope ....... 2\n1.1 Aims . . . . 13\n\nText.")
    assert document.toc == (TocEntry("1 Scope", 1, page=2), TocEntry("1.1 Aims", 2, page=13))
    assert [block.text for block in document.blocks] == ["Text."]


def test_repeated_headers_and_footers_leave_the_text():
    bodies = ["It begins here and runs", "on over the page.", "It ends."]
    document = read(
        "\f".join(
            f"Loader report\n\n{body}\n\nInternal - Page {n}\n" for n, body in enumerate(bodies)
        )
    )
    pages = frozenset({1, 2, 3})
    assert document.running == (RunningText("Loader report", pages), RunningText("Internal", pages))
    assert [(block.text, block.page) for block in document.blocks] == [
        ("It begins here and runs on over the page.", 1),
        ("It ends.", 3),
    ]


def test_footnotes_and_bare_urls():
    body, note = read("It spreads [1]. See https://example.org/a, or argv[2].\n\n[1] Note.").blocks
    assert body.text == "It spreads. See https://example.org/a, or argv[2]."
    assert [(body.text[link.start : link.end], link.href) for link in body.links] == [
        ("", f"#{note.anchors[0]}"),
        ("https://example.org/a", "https://example.org/a"),
    ]
    assert (note.role, note.text) == ("footnote", "Note.")


def test_listings_and_ruled_tables():
    text = "Run it:\n\n    $ ls -l\n      x = 1\n\n+--+--+\n|ID|Use|\n+--+--+\n|T1|Runs|\n+--+--+"
    assert roles(text)[1:] == [
        ("code", "$ ls -l\n  x = 1"),
        *(("table", cell) for cell in ("ID", "Use", "T1", "Runs")),
    ]


def test_markup_in_text_stays_text():
    assert roles("Type <b>x</b> &amp; stop.") == [("body", "Type <b>x</b> &amp; stop.")]
