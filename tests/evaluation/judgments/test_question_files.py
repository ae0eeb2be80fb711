import json

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments.files import read_questions
from outlinevec.sources.manifest import read_manifest

ASKED = ["Où est le café, exactly?", '"Tallow" tooling', "5 ways in"]
ROWS = [
    (ASKED[0], "reports/miner.md", "It mines; slowly.", True),
    (ASKED[0], "reports/2024/notes.md", "", False),
    (ASKED[1], "https://example.org/post", "", True),
]
CLEAN = """question,document,quote,relevant
"Où est le café, exactly?",miner.md,It mines; slowly.,yes
"Où est le café, exactly?",reports/2024/notes.md,,no
\"""Tallow"" tooling",https://example.org/post,,yes
5 ways in,,,
"""
SPREADSHEET = """sep=;\r
Questions;;;;\r
\r
;Relevant ;Question;Document;Quote\r
1;TRUE;Où est le café, exactly?;./miner.md;"It mines;\r
slowly."\r
;;;;\r
2;0;Où est le café, exactly? ;2024\\notes.md\r
3;Y;\"""Tallow"" tooling";http://www.example.org/post/?utm_source=x;\r
4;;5 ways in;;\r
"""
OBJECTS = [
    *(dict(zip(("question", "document", "quote", "relevant"), r, strict=True)) for r in ROWS),
    {"question": ASKED[2], "document": None},
]


def read(place, content, name):
    (path := place.root / name).write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    found = read_questions(path, read_manifest(place.manifest))
    texts = {one.id: one.text for one in found.questions}
    rows = [(texts[j.question], j.document, j.quote, j.relevant) for j in found.judgments]
    return list(texts.values()), rows


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (CLEAN, "q.csv"),
        (CLEAN.encode("utf-8-sig"), "q.txt"),
        (SPREADSHEET.encode("cp1252"), "q.csv"),
        (
            CLEAN.replace('",', '"\t').replace(",", "\t").replace("\t ex", ", ex").encode("utf-16"),
            "q.txt",
        ),
        ("\n\n".join(map(json.dumps, OBJECTS)), "q.jsonl"),
        (json.dumps(OBJECTS, indent=2), "q.json"),
    ],
)
def test_judgments_as_people_save_them_read_alike(place, content, name):
    assert read(place, content, name) == (ASKED, ROWS)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\r\n\r\n".join([*ASKED, ASKED[0].upper()]).encode("utf-16"), "q.txt"),
        ("# Ours\n\n1. {}\n- {}\n---\n* {}\n".format(*ASKED), "q.md"),
        ('Question\n{}\n"""Tallow"" tooling"\n{}'.format(*ASKED[::2]), "q.csv"),
        ('"{}"\n"""Tallow"" tooling"\n{}'.format(*ASKED[::2]), "q.csv"),
    ],
)
def test_questions_alone_read_alike(place, content, name):
    assert read(place, content, name) == (ASKED, [])


def test_a_column_that_is_not_read_is_named(place, caplog):
    assert read(place, "query,answer\nwhy,because\n", "q.csv") == (["why"], [])
    assert "not read: answer" in caplog.text


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("question,document\na,gone.md\nb,worm.md", "q.csv", "line 2: .* no doc.*line 3: .* could"),
        ("question,document,relevant\na,miner.md,maybe", "q.csv", "line 2: `relevant` is 'maybe'"),
        ("question,document,relevant\na,miner.md", "q.csv", "line 2: `relevant` is ''"),
        ("question,quote\na,b", "q.csv", "line 2: a judgment needs its `document`"),
        ("question,document\n,miner.md", "q.csv", "line 2: a question needs a word"),
        ("question,document\na, b,miner.md", "q.csv", "line 2 has too many cells"),
        ("left,right\na,b", "q.csv", "no header names"),
        ('{"question": "a"}\n\n{"question"', "q.jsonl", "line 3 is not a JSON object"),
        ('{"question": ' + "[" * 100_000, "q.jsonl", "line 1 is not a JSON object"),
        ("\n", "q.txt", "has no question"),
        (bytes(range(256)) * 9, "q.xlsx", "is not text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_the_file_and_the_line(place, content, name, message):
    with pytest.raises(OutlinevecError, match=f"{name}.*{message}"):
        read(place, content, name)
