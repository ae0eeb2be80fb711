import os
from dataclasses import replace

import pytest
import torch

from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.storage import remove_drafts
from outlinevec.training import loop
from outlinevec.training.checkpoints import Checkpoint, Saved
from outlinevec.training.settings import Schedule

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA is not deterministic")

SCHEDULE = Schedule(9, checks=3, dev_targets=20)
KINDS = {"link": 1, "title": 1}


@pytest.fixture
def new_learner(request, prepared):
    def new(key):
        if key in ("static", "transformer"):
            base, pairs = map(request.getfixturevalue, ("tiny_base", "pairs"))
        if key == "transformer":
            settings = TransformerSettings(KINDS, 0.01, 8, 20, 0.5, base="tiny")
            return TransformerLearner(base, pairs, settings, SCHEDULE, 0)
        if key == "static":
            data = StaticData(pairs, KINDS)
            return StaticLearner(
                data, StaticSettings(KINDS, 5, 8, 10, 0.5, base="tiny"), SCHEDULE, 0
            )
        if key == "wide":  # enough for bfloat16, where the processor has it
            settings = RecurrentSettings(128, "adam", 0.01, 8, softmax_samples=50)
            return RecurrentLearner("skip-thought", prepared, settings, SCHEDULE, 0)
        optimizer = "adagrad" if key == "ours" else "adam"
        settings = RecurrentSettings(8, optimizer, 0.05, 8, dropout=0.3, softmax_samples=50)
        return RecurrentLearner(key, prepared, settings, SCHEDULE, 0)

    return new


def steps_taken(learner, checkpoint, stop_at=None):
    taken, step_of = [], learner.step

    def step(number):
        if number == stop_at:
            raise KeyboardInterrupt
        taken.append(number)
        return step_of(number)

    learner.step = step
    return taken, loop.train(learner, SCHEDULE, checkpoint=checkpoint)


@pytest.mark.parametrize("key", ["ours", "cse2", "wide", "static", "transformer"])
def test_a_resumed_training_ends_with_the_unbroken_ones_weights(new_learner, key, tmp_path):
    checkpoint = Checkpoint(tmp_path / "state.safetensors", "a", every_seconds=0)
    expected = loop.train(unbroken := new_learner(key), SCHEDULE)
    for stop_at in (2, 6):
        with pytest.raises(KeyboardInterrupt):
            steps_taken(new_learner(key), checkpoint, stop_at)
    resumed, again = new_learner(key), new_learner(key)
    assert steps_taken(resumed, checkpoint) == ([6, 7, 8, 9], expected)
    assert steps_taken(again, checkpoint) == ([], expected)
    for learner in (resumed, again):
        weights = learner.module.state_dict()
        torch.testing.assert_close(weights, unbroken.module.state_dict(), atol=0, rtol=0)


def test_another_trainings_checkpoint_and_a_damaged_one_are_not_resumed(new_learner, tmp_path):
    checkpoint = Checkpoint(tmp_path / "state.safetensors", "a")
    first = steps_taken(new_learner("ours"), checkpoint)
    other = replace(checkpoint, identity="b")
    assert steps_taken(new_learner("ours"), other) == first
    checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:-9])
    assert steps_taken(new_learner("ours"), other) == first


def test_what_a_kill_inside_safetensors_leaves_is_removed(tmp_path, monkeypatch):
    def killed(tensors, path, header):
        path.with_name(".tmpvH8tkQ").write_bytes(b"half")
        os._exit(0)

    monkeypatch.setattr("safetensors.torch.save_file", killed)
    checkpoint, module = Checkpoint(tmp_path / "state.safetensors", "a"), torch.nn.Identity()
    if not (child := os.fork()):
        try:
            checkpoint.save(module, None, Saved({}, {}))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0 and list(tmp_path.rglob(".tmpvH8tkQ"))
    remove_drafts(checkpoint.path)
    assert not list(tmp_path.iterdir())
