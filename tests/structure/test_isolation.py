import itertools
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import outlinevec
from outlinevec.errors import UnreadableDocument
from outlinevec.limits import MAX_FILE_BYTES
from outlinevec.structure import isolation
from outlinevec.structure.isolation import annotate_files

READER = """
import ctypes, os, re, resource, subprocess, sys, time
from pathlib import Path
from outlinevec.document import Block, Document
from outlinevec.errors import UnreadableDocument

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def read(data, name):
    print("noise" * 20000)
    if name == "hang":
        Path(data.decode()).write_text(str(os.getpid()))
        re.match(r"(a+)+$", "a" * 80 + "b")
    if name == "still":
        time.sleep(600)
    if name == "slow":  # as on a busy machine, or while another program does the work
        for _ in range(15):
            subprocess.run([sys.executable, "-c", "import time; time.sleep(0.2)"])
    if name == "segfault":
        ctypes.string_at(0)
    if name == "exit":
        os._exit(3)
    if name == "raise":
        raise KeyError("broken")
    if name == "refuse":
        raise UnreadableDocument("binary", "not text")
    return Document((Block(data.decode()),), title=name)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(READER)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "file").write_text(str(tmp_path / "pid"))

    def start(names, workers=1, path=tmp_path / "file", **options):
        files = ((path, name) for name in names)
        return annotate_files(files, (-1,), workers, reader="faulty:read", **options)

    return start


def summary(outcomes):
    return [o.reason if isinstance(o, UnreadableDocument) else o.title for o in outcomes]


def workers_left():
    children = [child for child in psutil.Process().children() if is_running(child.pid)]
    return [child for child in children if "faulty:read" in child.cmdline()]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_crash_costs_one_document(run):
    outcomes = list(run(["one", "segfault", "two", "exit", "raise", "refuse", "three"], workers=2))
    assert summary(outcomes) == ["one", "crashed", "two", "crashed", "crashed", "binary", "three"]
    assert "Segmentation fault" in outcomes[1].detail
    assert "KeyError" in outcomes[4].detail
    assert not workers_left()


@pytest.mark.slow
def test_a_hang_costs_one_document(run):
    outcomes = list(run(["one", "hang", "slow", "still", "two"], seconds=2))
    assert summary(outcomes) == ["one", "timeout", "slow", "timeout", "two"]
    assert "CPU" in outcomes[1].detail and "stood still" in outcomes[3].detail
    assert not workers_left()


def test_files_are_taken_lazily_and_closing_ends_the_workers(run):
    numbers = itertools.count()
    outcomes = run((f"file {number}" for number in numbers), workers=2)
    assert summary(itertools.islice(outcomes, 30)) == [f"file {number}" for number in range(30)]
    outcomes.close()
    assert next(numbers) < 60
    assert not workers_left()


def test_missing_huge_and_special_files_have_reasons(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    files = [(tmp_path / name, name) for name in ("missing", "pipe", "huge")]
    outcomes = annotate_files(files, (-1,), 1, reader="faulty:read")
    assert summary(outcomes) == ["unreadable", "unreadable", "too large"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a hung worker waits for its alarm")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_worker_ends_with_its_parent(run, tmp_path, ending):
    (tmp_path / "parent.py").write_text(
        "import signal\n"
        "from pathlib import Path\n"
        "from outlinevec.structure.isolation import annotate_files\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "list(annotate_files([(Path('file'), 'hang')] * 3, (-1,), 1, reader='faulty:read'))\n"
    )
    parent = subprocess.Popen([sys.executable, "parent.py"], cwd=tmp_path)
    try:
        pid = tmp_path / "pid"
        assert eventually(lambda: pid.exists() and pid.read_text())
        parent.send_signal(ending)
        parent.wait(30)
        assert eventually(lambda: not is_running(int(pid.read_text())))
    finally:
        parent.kill()


def test_a_script_that_stops_early_does_not_wait_for_a_hung_worker(run, tmp_path):
    (tmp_path / "parent.py").write_text(
        "from pathlib import Path\n"
        "from outlinevec.structure.isolation import annotate_files\n"
        "files = [(Path('file'), 'one'), (Path('file'), 'hang')]\n"
        "outcomes = annotate_files(files, (-1,), 1, reader='faulty:read')\n"
        "print(next(outcomes).title)\n"
    )
    output = subprocess.check_output([sys.executable, "parent.py"], cwd=tmp_path, timeout=60)
    assert output == b"one\n"


def test_a_loop_over_files_uses_one_process_and_outlives_its_death(tmp_path):
    (file := tmp_path / "a.md").write_text("One sentence.")

    def process():
        assert outlinevec.annotate(file)[-1].text == "One sentence."
        [kept] = isolation._idle
        return kept._process

    first = process()
    assert first is process()
    first.kill()
    first.wait()
    assert process() is not first


def test_a_worker_is_not_the_outlinevec_of_a_loaded_mlflow_model(tmp_path, monkeypatch):
    (tmp_path / "code/outlinevec").mkdir(parents=True)
    (tmp_path / "code/outlinevec/__init__.py").write_text("raise SystemExit('another release')")
    (tmp_path / "own_reader.py").write_text(READER)  # no idle worker has this one
    (tmp_path / "a").write_text("Text.")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "code"), str(tmp_path), *sys.path])
    [read] = annotate_files([(tmp_path / "a", "a")], [-1], 1, reader="own_reader:read")
    assert read.title == "a"
