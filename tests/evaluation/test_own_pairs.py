import json

import pytest
from ruamel.yaml import YAML

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.benchmarks.own import read_pairs
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.workspace.stored_benchmarks import name_answer_lists

ROWS = [(f"café, part {n}", f"answer {n % 3}", n / 2, ("dev", "test")[n % 2]) for n in range(6)]
CLEAN = "query,answer,score,split\n" + "".join(f'"{q}",{a},{s},{p}\n' for q, a, s, p in ROWS)
SPREADSHEET = "My pairs;;;\r\n\r\n Query ;Answer;Score;Split\r\n" + "".join(
    f"{q} ;{a};{str(s).replace('.', ',')};{p.upper()}\r\n;;;\r\n" for q, a, s, p in ROWS
)
LINES = "\n\n".join(json.dumps({"a": q, "b": a, "label": s, "split": p}) for q, a, s, p in ROWS)


def read(tmp_path, content, name="pairs.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_pairs(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (CLEAN, "pairs.csv"),
        (CLEAN.encode("utf-8-sig"), "pairs.csv"),
        (SPREADSHEET.encode("cp1252"), "pairs.csv"),
        (SPREADSHEET.replace(";", "\t").encode("utf-16"), "pairs.tsv"),
        (LINES, "pairs.jsonl"),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content, name):
    pairs = read(tmp_path, content, name).pairs
    found = [(p.a, p.b, p.label, split) for split in pairs for p in pairs[split]]
    assert sorted(found) == ROWS


def test_without_scores_each_query_ranks_the_answers(tmp_path):
    task = read(tmp_path, "query,answer,report\nq1,x,r\nq1,y,r\nq2,y,r\n")
    [queries] = filter(None, task.queries.values())  # a report is not cut in two
    assert task.candidates == ["x", "y"]
    assert [(query.text, query.answers) for query in queries] == [("q1", {0, 1}), ("q2", {1})]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("left,right\nx,y\n", "p.csv", "no header names"),
        ("query,answer\na,\n", "p.csv", "line 2 has no answer"),
        ("query,answer\na,b,c\n", "p.csv", "line 2 has too many cells"),
        ("query,answer,score\na,b,high\n", "p.csv", "line 2 has the score 'high'"),
        ("query,answer,split\na,b,learn\n", "p.csv", "line 2 has the split 'learn'"),
        ("query,answer\n", "p.csv", "too few pairs"),
        ('{"query": "a", "answer": "b"}\n[1]\n', "p.jsonl", "line 2 is not a JSON object"),
    ],
)
def test_a_fault_names_the_file_and_the_line(tmp_path, content, name, message):
    with pytest.raises(OutlinevecError, match=f"{name}: .*{message}"):
        read(tmp_path, content, name)


def test_an_answer_list_must_be_named_as_one_and_stored_settings_are(tmp_path):
    workspace = Workspace(tmp_path)
    write_text(workspace.benchmarks / "alike.csv", CLEAN)
    write_text(workspace.benchmarks / "mine.csv", "query,answer\nq1,x\nq2,y\n")
    with pytest.raises(OutlinevecError, match=r"questions add.*answer-list:mine\.csv"):
        load_benchmarks(workspace.benchmarks, ["mine.csv"])

    workspace.params.write_text("# Ours.\nbenchmarks: [stsb, mine.csv, alike.csv]\nseed: 1\n")
    assert len(name_answer_lists(workspace)) == 1
    assert name_answer_lists(workspace) == []
    assert workspace.params.read_text().startswith("# Ours.\n")
    names = YAML().load(workspace.params)["benchmarks"]
    assert names == ["stsb", "answer-list:mine.csv", "alike.csv"]
    assert list(load_benchmarks(workspace.benchmarks, names).tasks) == ["own-mine", "own-alike"]
