import hashlib
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.platypus import Table
from tests.reading.sheets import BOLD, Sheet, flowed, prose, remapped, texts

MD5, OTHER_MD5 = (hashlib.md5(seed).hexdigest() for seed in (b"wren", b"rook"))
SHA1, SHA256 = hashlib.sha1(b"wren").hexdigest(), hashlib.sha256(b"wren").hexdigest()


def words(document):
    return " ".join(texts(document)).split()


def listed(*lines, font="Helvetica"):
    sheet = Sheet()
    sheet.paragraph(prose(1))
    for line in lines:
        sheet.line(line, font)
    return words(sheet.read())[len(prose(1).split()) :]


@given(
    st.lists(st.sampled_from(["md5", "sha1", "sha256", "sha512"]), min_size=1, max_size=4),
    st.sampled_from([14, 23, 30, 37, 45, 59]),
    st.booleans(),
)
@settings(derandomize=True, max_examples=30, deadline=None)
def test_hashes_in_narrow_cells_are_whole(algorithms, width, ruled):
    hashes = [hashlib.new(name, bytes([n])).hexdigest() for n, name in enumerate(algorithms)]
    rows = [[f"part{n}.sys", textwrap.fill(digest, width)] for n, digest in enumerate(hashes)]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), *[("GRID", (0, 0), (-1, -1), 1, "black")] * ruled]
    found = words(flowed([Table([["Name", "Digest"], *rows], style=style)]))
    assert [word for word in found if word in hashes] == hashes


@pytest.mark.parametrize("font", ["Helvetica", "Courier"])
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([MD5, OTHER_MD5], None),
        ([SHA1, MD5, SHA256, SHA256[::-1]], None),
        ([MD5, "20310412"], None),
        (["0badf00d", MD5], None),
        (["00007ff6a1b2c3d4", "00007ff6a1b2c3e8"], None),
        ([SHA256[:40], SHA256[40:]], [SHA256]),
        ([f"SHA-256: {SHA256[:32]}", SHA256[32:]], ["SHA-256:", SHA256]),
        ([f"Both ({MD5[:9]}-", f"{MD5[9:]}) ran"], ["Both", f"({MD5})", "ran"]),
    ],
)
def test_lines_of_digits_are_joined_only_into_a_hash(lines, expected, font):
    assert listed(*lines, font=font) == (expected or lines)


def test_only_the_nearest_label_names_the_algorithm():
    lines = ["SHA256", SHA256[:32], SHA256[32:], "And these are the MD5s (MD5):", MD5, OTHER_MD5]
    found = listed(*lines)
    assert (found[1], found[-2:]) == (SHA256, [MD5, OTHER_MD5])


def test_a_hash_goes_on_over_a_page_break():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.line(f"Its digest is {SHA256[:50]}")
    sheet.page()
    sheet.line(f"{SHA256[50:]} as before.")
    assert SHA256 in words(sheet.read())


@pytest.mark.parametrize(
    "lines",
    [
        ["https://wren.example", "rook.example", "hxxp://jay[.]example/", "tit[.]example/a.php"],
        ["www.wren.example", "desk@rook.example", "http://192.0.2.7/", "192.0.2.8"],
        ["wren.example/", "rook.example/", "http://jay.example/get?id=", "tit.example"],
    ],
)
def test_addresses_on_lines_of_their_own_stay_apart(lines):
    assert listed(*lines) == lines


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        ("https://wren.example/kits/", "second/index.html"),
        ("hxxp://wren[.]", "example/gate"),
        ("http://www.wr", "en.example/gate"),
        ("cdn.fast-", "lane.example"),
    ],
)
def test_an_address_that_reaches_the_margin_goes_on(head, tail):
    lead = "The loader then asks for the next part of the kit, and it does so once an hour, at"
    assert head + tail in listed(f"{lead} {head}", f"{tail} until it is stopped.")


@pytest.mark.parametrize("hyphen", ["-\xad", "-\xad\u2010"])
def test_a_hyphen_that_the_font_doubles_is_one(hyphen):
    sheet = Sheet()
    sheet.line("Run it with --quiet against CVE-2032-4411 on up-link.example.", BOLD)
    assert texts(remapped(sheet, {"-": hyphen})) == [
        "Run it with --quiet against CVE-2032-4411 on up-link.example."
    ]
