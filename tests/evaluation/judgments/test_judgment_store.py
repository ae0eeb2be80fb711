import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction, Judgment, Question
from outlinevec.evaluation.judgments.versions import part_file, read_part, read_version
from outlinevec.sources import erasure
from outlinevec.sources.manifest import read_manifest, write_manifest

WORM, MINER = "reports/worm.md", "reports/miner.md"
QUESTIONS = [Question.of(f"How does sample {n} spread?") for n in range(40)]
TRAIN, HELD = (next(q for q in QUESTIONS if q.split == s) for s in ("train", "held_out"))


def test_spellings_of_a_question_share_its_split_and_both_splits_fill():
    assert Question.of("  how does SAMPLE 3 spread").id == QUESTIONS[3].id
    assert 12 < sum(q.split == "train" for q in QUESTIONS) < 28


def test_a_later_word_on_the_same_quote_replaces_the_earlier(place):
    store.add(place, [HELD], [Judgment(HELD.id, WORM, "It’s on USB disks.", True)])
    store.add(place, [HELD], [later := Judgment(HELD.id, WORM, "it's on usb disks", False)])
    assert (store.read(place).questions, store.read(place).judgments) == ((HELD,), (later,))


def test_a_refused_change_stores_nothing(place):
    for bad in (Judgment(HELD.id, "nowhere.md", "", True), Judgment("unknown", WORM, "", True)):
        with pytest.raises(BadQuery):
            store.add(place, [HELD], [Judgment(HELD.id, WORM, "", True), bad])
    assert store.read_whole(place).questions == ()


def test_a_word_on_a_whole_report_and_one_on_a_quote_never_contradict(place):
    accepted = Correction(WORM, "T1091", "USB disks", "accept")
    store.add(place, corrections=[accepted, rejected := Correction(WORM, "T1091", "", "reject")])
    assert store.read(place).corrections == (rejected,)
    store.add(place, corrections=[accepted])
    assert store.read(place).corrections == (accepted,)


def test_writers_at_once_lose_nothing(place):
    def judge(question):
        store.add(place, [question], [Judgment(question.id, WORM, "", True)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(judge, QUESTIONS))
    assert {one.question for one in store.read(place).judgments} == {q.id for q in QUESTIONS}


def test_a_killed_writer_keeps_what_it_was_told_is_stored_and_no_half_change(place):
    script = f"""
from pathlib import Path
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Judgment, Question
from outlinevec.workspace import Workspace
for n in range(10_000):
    q = Question.of(f"question {{n}}")
    rows = [Judgment(q.id, {WORM!r}, f"quote {{k}}", True) for k in range(50)]
    store.add(Workspace(Path({str(place.root)!r})), [q], rows)
    print(n, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        told = [writer.stdout.readline() for _ in range(5)]
        writer.kill()
    kept = store.read(place)
    assert all(told)
    assert len(kept.questions) >= 5
    assert len(kept.judgments) == 50 * len(kept.questions)


def test_a_run_takes_each_split_apart_and_marks_only_what_trains(place):
    store.add(place, QUESTIONS, [Judgment(q.id, WORM, "", True) for q in (TRAIN, HELD)])
    store.publish(place)
    assert [q.id for q in read_part(place, "train").questions] == [TRAIN.id]
    assert [j.question for j in read_part(place, "held_out").judgments] == [HELD.id]
    assert [q.id for q in store.read(place).questions if q.trained] == [TRAIN.id]

    before = part_file(place, "train").stat().st_ino
    store.add(place, [Question.of("another")], [Judgment(HELD.id, MINER, "", False)])
    store.publish(place)
    assert part_file(place, "train").stat().st_ino == before

    store.remove_questions(place, [TRAIN.id])
    assert TRAIN.id not in {q.id for q in store.read(place).questions}
    store.add(place, [TRAIN])
    assert [q.text for q in store.read(place).questions if q.trained] == [TRAIN.text]


def test_a_workspace_with_only_the_version_goes_on_from_it(place):
    store.add(place, [HELD], [first := Judgment(HELD.id, WORM, "USB", True)])
    store.publish(place)
    shutil.rmtree(place.state)
    assert store.read(place).judgments == (first,)
    store.add(place, judgments=[second := Judgment(HELD.id, MINER, "", False)])
    assert store.read(place).judgments == (first, second)


def test_a_document_that_left_the_manifest_is_neither_shown_nor_versioned(place):
    store.add(place, [HELD], [judgment := Judgment(HELD.id, WORM, "USB", True)])
    entries = read_manifest(place.manifest)
    write_manifest(place.manifest, [one for one in entries if one.identity != WORM])
    store.publish(place)
    assert store.read(place).judgments == read_version(place).judgments == ()
    write_manifest(place.manifest, entries)
    assert store.read(place).judgments == (judgment,)


def test_forgetting_leaves_no_byte_and_takes_no_new_quote(place):
    secret, kept = (
        Judgment(HELD.id, WORM, "hunter2secret", True),
        Judgment(HELD.id, MINER, "", True),
    )
    store.add(place, [HELD], [secret, kept], [Correction(WORM, "T1", "hunter2secret", "add")])
    store.publish(place)
    erasure.record(place, erasure.Erasure([WORM]))
    assert store.read(place).judgments == (kept,)
    store.erase(place, [WORM])
    with pytest.raises(BadQuery):
        store.add(place, judgments=[secret])
    assert not [f for f in place.root.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]
    assert read_version(place).judgments == (kept,)


def test_a_later_format_and_a_damaged_file_are_refused_by_name(place):
    store.add(place, [HELD])
    with closing(sqlite3.connect(store.store_file(place))) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(OutlinevecError, match=r"judgments\.db has format 2"):
        store.add(place, [TRAIN])
    store.store_file(place).write_bytes(b"not a database" * 100)
    with pytest.raises(OutlinevecError, match=r"judgments\.db is damaged"):
        store.read(place)
