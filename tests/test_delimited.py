"""No row of a CSV file vanishes in silence."""

import io
import json

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks.own import read_pairs
from outlinevec.reading.dumps import read_collection
from outlinevec.tagging.catalogs import read_catalog

TEXTS = [
    "The beacon sleeps for an hour between its calls.",
    "The stealer reads the wallet and leaves.",
    "It waits, then it copies itself; nobody sees it.",
    "The packer unpacks a second packer.",
]


def pieces(text):
    return list(read_collection(io.BytesIO(text.encode()), "d.csv"))


def table(header, row):
    return header + "\n" + "".join(row.format(n, text) + "\n" for n, text in enumerate(TEXTS))


@pytest.mark.parametrize("above", ["", "Our incidents\n\n", "# exported by me, today\n"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",text", '{},"{}"'),
        ("#,title,text", '{0},Case {0},"{1}"'),
        ("#id;text", '{};"{}"'),
        ("text", "{1}"),
        ("text", '"{1}"'),
        ("text,", '"{1}",{0}'),
    ],
)
def test_each_row_is_a_document(above, header, row):
    found = pieces(above + table(header, row))
    assert [json.loads(piece.content)["text"] for piece in found] == TEXTS


@pytest.mark.parametrize("later", ["3,Plain text.", '3,"Quoted text."', ""])
def test_an_open_quote_is_refused_by_its_line(tmp_path, later):
    rows = f'1,"Two\nlines."\n\n2,"Left open.\n{later}'
    [refusal] = pieces(f"id,text\n{rows}")
    assert (refusal.reason, refusal.detail[:18]) == ("damaged", "line 5 has a quote")
    for header, read in (("id,name", read_catalog), ("query,answer", read_pairs)):
        (path := tmp_path / "a.csv").write_text(f"{header}\n{rows}")
        with pytest.raises(OutlinevecError, match=r"a\.csv.*line 5 has a quote"):
            read(path)


def test_no_cell_is_dropped_without_a_word():
    found = pieces(table("id,text", "{},{}"))
    assert (found[2].path, found[2].reason) == ("d.csv/row 3", "damaged")
    assert pieces(table("text,text", '"{1}","{1}"'))[0].reason == "ambiguous"


def test_a_catalogs_descriptions_are_read_or_their_column_is_named(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("id,name,Definition\nA1,Beacon,Calls home\n")
    assert read_catalog(path).entries[0].description == "Calls home"
    path.write_text("id,name,gloss\nA1,Beacon,Calls home\n")
    read_catalog(path)
    assert "not read: `gloss`" in caplog.text


def test_pairs_that_are_all_labelled_alike_are_queries_with_answers(tmp_path):
    rows = '"query","answer","label"\n' + "".join(f"q{n},a{n},1\n" for n in range(8))
    (path := tmp_path / "a.csv").write_text(rows)
    assert sum(map(len, read_pairs(path).queries.values())) == 8
    path.write_text(rows.replace(",1", ",0"))
    with pytest.raises(OutlinevecError, match="every pair has the score 0"):
        read_pairs(path)
