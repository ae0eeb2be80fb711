import json

import numpy as np
import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.encoders import Prompted

HEADER = "query-id\tcorpus-id\tscore\n"


def write(folder, passages, queries, encoding="utf-8", **qrels):
    (folder / "mine.v1/qrels").mkdir(parents=True, exist_ok=True)
    files = {f"qrels/{split}.tsv": text for split, text in qrels.items()}
    for name, rows in (("corpus", passages), ("queries", queries)):
        files[f"{name}.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)
    for name, text in files.items():
        (folder / "mine.v1" / name).write_text(text, encoding, newline="\r\n")


def read(folder, train_on_labels=False):
    return load_benchmarks(folder, ["mine.v1"], train_on_labels)


def numbered(count, **more):
    return [{"_id": n, "text": str(n), **more} for n in range(count)]


def in_order(texts):
    """Every query ranks the passages by their numbers."""
    angles = np.array([float(text.split()[-1]) / 100 for text in texts])
    return np.stack([np.cos(angles), np.sin(angles)], 1)


RANKER = Prompted(in_order, lambda texts: in_order(["0"] * len(texts)))


@pytest.mark.parametrize(("encoding", "header"), [("utf-8", HEADER), ("utf-16", "")])
def test_ndcg_uses_the_grades_and_recall_counts_every_answer(tmp_path, encoding, header):
    qrels = f"{header}5\t0\t1\n5\t2\t2\n5\t15\t1\n5\t1\t0\n"
    write(tmp_path, numbered(20, title="T"), numbered(6), encoding, dev=qrels)
    task = read(tmp_path).tasks["own-mine-v1"]
    scores = task.score(RANKER)
    assert task.candidates[3] == "T. 3"
    assert scores["dev", "ndcg_10"] == pytest.approx((1 + 2 / 2) / (2 + 1 / np.log2(3) + 1 / 2))
    assert (scores["dev", "recall_10"], scores["dev", "recall_100"]) == pytest.approx((2 / 3, 1))
    assert task.score(lambda texts: np.ones((len(texts), 2)))["dev", "ndcg_10"] == 0


def test_a_query_ranks_only_its_scope(tmp_path):
    passages = [{**row, "scope": "ab"[row["_id"] // 10]} for row in numbered(20)]
    write(tmp_path, passages, numbered(1, scope="b"), dev="0\t10\t1\n")
    assert read(tmp_path).tasks["own-mine-v1"].score(RANKER)["dev", "ndcg_10"] == 1


@pytest.mark.parametrize("splits", [["test"], ["train", "test"], ["train", "dev", "test"]])
def test_labels_train_only_on_request_and_then_never_judge(tmp_path, splits):
    qrels = {
        split: "".join(f"{n}\t{n}\t1\n" for n in range(place, 60, len(splits)))
        for place, split in enumerate(splits)
    }
    write(tmp_path, numbered(60), numbered(60), **qrels)
    assert read(tmp_path).labels == []
    loaded = read(tmp_path, train_on_labels=True)
    task = loaded.tasks["own-mine-v1"]
    assert all(task.queries[split] for split in ("train", "dev", "test"))
    assert sorted(int(q) for q, _ in loaded.labels) == sorted(
        set(range(60)) - set(map(int, task.held_out().queries))
    )
    assert {split for split, _ in task.score(RANKER)} == {"dev", "test"}


def test_training_on_labels_needs_some(tmp_path):
    with pytest.raises(OutlinevecError, match="names no queries and answers of your own"):
        load_benchmarks(tmp_path, [], train_on_labels=True)


@pytest.mark.parametrize(
    ("passages", "qrels", "said"),
    [
        (numbered(2), "0\t7\t1\n", "dev.tsv: line 1: there is no passage '7'"),
        (numbered(2), f"{HEADER}0 1 1\n", "dev.tsv: line 2 is not a query's id"),
        (numbered(2), HEADER, "no dev.tsv or test.tsv with a relevant pair"),
        ([{"_id": 0}], "0\t0\t1\n", "corpus.jsonl: line 1 is not a JSON object with"),
        ([*numbered(1), {"_id": 0, "text": "x"}], "0\t0\t1\n", "line 2 repeats the id '0'"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, passages, qrels, said):
    write(tmp_path, passages, numbered(1), dev=qrels)
    with pytest.raises(OutlinevecError, match=said):
        read(tmp_path)
