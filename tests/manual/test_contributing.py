"""The worked examples of CONTRIBUTING.md, taken from the page itself."""

import ast
import re
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import yaml

from outlinevec.models import families
from outlinevec.models.families import Inputs, learners
from outlinevec.models.loading import load_folder
from outlinevec.reading import read_document
from outlinevec.structure import annotate_document
from outlinevec.training.loop import train
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace

PAGE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
CHANGES = re.findall(r"`components/([\w/]+)\.py`:\n\n```(python|diff)\n(.*?)```", PAGE, re.S)


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def followed(tmp_path, monkeypatch):
    """Each new module lies in tmp_path, where its package is told to look."""
    added = []
    for path, language, code in CHANGES:
        name = path.replace("/", ".")
        if language == "python":
            (file := tmp_path / f"{path}.py").parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code)
            package = import_module(".".join(above := path.split("/")[:2]))
            folders = [*package.__path__, str(tmp_path.joinpath(*above))]
            monkeypatch.setattr(package, "__path__", folders)
            added.append(name.removesuffix(".__init__"))
        else:
            table, line = re.fullmatch(r" (\w+) = \{\n\+(.*)\n", code).groups()
            ((key, value),) = ast.literal_eval(f"{{{line}}}").items()
            monkeypatch.setitem(getattr(import_module(name), table), key, value)
    monkeypatch.setitem(families.MODELS, "hashed", families.FAMILIES["hashed"])  # a copy of it
    yield
    for name in added:
        sys.modules.pop(name, None)


def test_the_new_format_gives_the_governors_that_the_page_names(followed):
    found = annotate_document(read_document(block("text").encode(), "worm.gmi"), "worm.gmi", ())
    governors = {sentence.text: set() for sentence in found.sentences}
    for edge in found.dependencies:
        governors[found.sentences[edge.target].text].add((edge.kind, edge.href or edge.text))
    assert governors["It guesses weak passwords."] == {
        ("title", "The Tallow worm"),
        ("heading1", "The Tallow worm"),
        ("heading2", "Spreading"),
        ("list", "It has two ways in:"),
    }
    assert ("link", "/techniques/password-spraying") in governors["Its guessing is slow and wide."]


def test_the_new_family_learns_and_loads_again(followed, prepared_folder, tmp_path):
    (workspace := Workspace(tmp_path)).data.symlink_to(prepared_folder.parent)
    values = yaml.safe_load(block("yaml"))["models"]["hashed"]
    inputs = Inputs(workspace, "hashed", families.family("hashed").settings(**values))
    learner = learners(inputs)({}, schedule := Schedule(steps=10, checks=2), 0)
    untrained = learner.dev_loss()
    assert train(learner, schedule).best.dev_loss < untrained

    learner.embedder().save(tmp_path / "model")
    texts = ["It steals cookies.", ""]
    vectors = load_folder(tmp_path / "model").encode(texts)
    assert vectors.shape == (2, 64)
    np.testing.assert_array_equal(vectors, learner.embedder().encode(texts))
