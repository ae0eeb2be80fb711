"""Makes a tiny workspace with a released commit, and records what that release answered.

    python -m tests.released.build ef76ae5

It writes COMMIT.tar.xz beside this file. test_promises.py holds today's code to every such archive.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from ruamel.yaml import YAML
from tests.workspaces import add_posts_and_base

HERE = Path(__file__).parent
TEXTS = ["The loader steals browser cookies.", "", "Brinelatch läuft 勒索", "word " * 300]
# What a workspace can do without: caches, logs, Prefect's own database and links to this machine.
LEFT_OUT = (
    *("state/prefect", "state/bin", "state/logs", "state/vectors", "state/distilled"),
    *("state/parsed", "reports/data_docs", ".dvc/tmp"),
)
VECTORS = """
import json, sys, outlinevec
texts, *models = map(json.loads, sys.argv[1:])
print(json.dumps({name: outlinevec.load(name).encode(texts).tolist() for name in models}))
"""


def shrink(path):
    """Return the families, each of which is left with a few steps at a small size."""
    params = YAML().load(path)
    params["prepare"].update(
        dev_share=0.3, max_words=10, vocabulary_size=60, word_size=4, cbow_epochs=1
    )
    params["train"].setdefault("transformer", {"study": "transformer"})
    params["tune"].setdefault("transformer", {})
    for key, model in params["models"].items():
        model.update({"base": "base", "batch_size": 8} if "base" in model else {"hidden_size": 4})
        params["train"][key].update(steps=2, checks=1, dev_targets=16)
    for key, study in params["tune"].items():
        study.update(trials=2 * (key == "ours"), steps=1, checks=1, dev_targets=8)
    YAML().dump(params, path)
    return [*params["train"], *params["join"]]


def build(commit, home):
    source, packed = home / "source", home / "packed"
    root = packed / "workspace"
    source.mkdir()
    tree = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
    subprocess.run(["tar", "-x"], input=tree, cwd=source, check=True)
    environment = {
        **os.environ,
        "PYTHONPATH": f"{source}/components:{source}/flows",
        "PATH": f"{sysconfig.get_path('scripts')}:{os.defpath}",
    }

    def output(*command):
        return subprocess.check_output(command, cwd=root, env=environment, text=True)

    add_posts_and_base(root, source)
    papers = {"--with-papers"} & set(output("outlinevec", "init", "--help").split())
    output("outlinevec", "init", ".", "--source", "posts", *papers)
    models = [*shrink(root / "params.yaml"), "base", "champion", "models:/outlinevec-static/1"]

    output("outlinevec", "run")
    output("outlinevec", "retrain")
    answers = {
        "texts": TEXTS,
        "vectors": json.loads(
            output(sys.executable, "-c", VECTORS, *map(json.dumps, (TEXTS, *models)))
        ),
        "search": json.loads(output("outlinevec", "search", "steals browser cookies", "--json")),
    }
    (packed / "answers.json").write_text(json.dumps(answers, indent=1))
    pack(packed, commit)


def pack(packed, commit):
    root = packed / "workspace"
    with closing(sqlite3.connect(root / "state/mlflow.db", isolation_level=None)) as database:
        for table, key in (("tags", "key"), ("logged_model_tags", "tag_key")):
            # It names the folder in which the program was installed.
            database.execute(f"DELETE FROM {table} WHERE {key} = 'mlflow.source.name'")
        database.execute("VACUUM")
    for name in LEFT_OUT:
        if (root / name).exists():
            shutil.rmtree(root / name)
    with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz", preset=9) as archive:
        archive.add(packed, ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(sys.argv[1], Path(scratch))
