"""A program that uses the library finds its own settings as it left them."""

import json
import os
import subprocess
import sys
import threading

import pytest

from outlinevec.telemetry import NO_INSTANCE_ROLE, SWITCHES, Shared, defaults_set

# It gets none of the tests' switches, so it refuses itself any connection.
HOST = """
import csv, json, logging, os, random, signal, sys
import alembic, rich.style  # their own imports add a null handler, and draw a random number

def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        tried.append(repr(details))
        raise OSError("no connection is allowed")

class Noting:
    def find_spec(self, name, *rest):
        if (library := name.partition(".")[0]) in ("mlflow", "onnxruntime", "unstructured"):
            if library != name:  # the library's own name is also looked up without importing it
                off.setdefault(library, "ORT_DISABLE_TELEMETRY" in os.environ)
                assert off[library], f"{library} would report"

def settings():
    levels = ("", "mlflow", "alembic", "sqlalchemy.engine", "httpx", "mlflow.store.db.utils")
    return {
        **os.environ,
        **{f"log {n}": (one := logging.getLogger(n)).level + len(one.handlers) for n in levels},
        "logging.disable": logging.root.manager.disable,
        "csv": csv.field_size_limit(),
        "random": hash(random.getstate()),
        "signals": repr([signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)]),
        "folder": os.getcwd(),
    }

tried, off, workspace = [], {}, sys.argv[1]
sys.addaudithook(refuse)
sys.meta_path.insert(0, Noting())
before = settings()
import outlinevec
assert settings() == before

post = f"{workspace}/posts/brinelatch.md"
outlinevec.search("cookies", workspace=workspace)
outlinevec.tag(post, "catalog.csv", workspace=workspace)
outlinevec.load("models:/outlinevec-static/1", workspace=workspace).encode_document(post)
import outlinevec.models.transformer.graph, outlinevec.reading.html
outlinevec.reading.html.read_html("<p>In this process, and not a worker.")
outlinevec.load("transformer", workspace=workspace).encode(["a"])

import transformers
from mlflow.telemetry import get_telemetry_client
after = settings()
changed = sorted(name for name in before | after if before.get(name) != after.get(name))
bars = transformers.logging.is_progress_bar_enabled(), transformers.logging.set_tqdm_hook(None)
print(json.dumps([changed, tried, off, get_telemetry_client() is None, bars]))
"""
# What scikit-learn and torch set as they are imported, by whomever, and need afterwards.
THEIRS = {"KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK", "TORCHINDUCTOR_CACHE_DIR"}


@pytest.mark.slow
def test_no_import_or_call_changes_the_host_and_nothing_reports(used, tmp_path):
    (tmp_path / "catalog.csv").write_text(f"id,name,description\nT1,Theft,{'cookies ' * 20000}\n")
    # No CI variable either, at which MLflow would switch itself off.
    bare = {k: v for k, v in os.environ.items() if k in ("PATH", "PYTHONPATH", "OMP_NUM_THREADS")}
    done = subprocess.run(
        [sys.executable, "-c", HOST, used.root],
        cwd=tmp_path,
        env={**bare, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    changed, tried, off, silent, bars = json.loads(done.stdout)
    assert (set(changed) - THEIRS, tried, silent, bars) == (set(), [], True, [True, None])
    assert off == dict.fromkeys(("mlflow", "onnxruntime", "unstructured"), True)


@pytest.mark.parametrize(("given", "found"), [(None, "true"), ("false", "false")])
def test_only_the_command_switches_the_instance_role_off(given, found):
    [name] = NO_INSTANCE_ROLE
    assert os.environ[name] == "true"
    script = f"""if True:
        import atexit, os
        from outlinevec_flows.cli import main
        print(os.environ.get("{name}"))
        atexit.register(lambda: print(os.environ["{name}"], os.environ["DO_NOT_TRACK"]))
        main()
    """
    bare = {k: v for k, v in os.environ.items() if k not in (name, *SWITCHES)}
    command, own = [sys.executable, "-c", script, "--version"], {name: given} if given else {}
    first, _, last = subprocess.check_output(command, env=bare | own, text=True).splitlines()
    assert (first, last) == (str(given), f"{found} true")


def test_a_setting_lasts_until_the_last_thread_has_left():
    shared = Shared(lambda: defaults_set({"OUTLINEVEC_A_SWITCH": "1"}))
    with shared:
        (other := threading.Thread(target=shared.__enter__)).start()
        other.join()
    assert "OUTLINEVEC_A_SWITCH" in os.environ
    shared.__exit__()
    assert "OUTLINEVEC_A_SWITCH" not in os.environ
