"""What the papers' tables are computed from."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from outlinevec.evaluation.copying import copy_chances
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.training.operations import operations_per_step
from outlinevec_flows.papers.dependencies import governed_by, rises
from outlinevec_flows.papers.targets import Targets

SETTINGS = RecurrentSettings(8, "adam", 0.01, max_governors=100)


@pytest.fixture
def targets(prepared):
    return Targets(prepared, "train", np.arange(0, 500, 3))


def test_a_kind_that_the_model_ignores_raises_no_loss(prepared, targets):
    network = new_network("ours", prepared, SETTINGS)
    network.W.data[network.shape.kinds.index("title")] = 0
    ignored = rises(network, governed_by("title", targets), "title")
    used = rises(network, governed_by("window-1", targets), "window-1")
    assert np.abs(ignored).max() < 1e-5
    assert all(np.abs(rise).max() > 1e-4 for rise in used)


def test_a_kind_is_scored_only_on_targets_that_have_it(prepared, targets):
    rows = governed_by("list", targets).rows
    _, kinds = prepared.draw("train", rows).governors(["list"], 1, np.random.default_rng(0))
    assert len(rows)
    assert (kinds == 0).all()


def test_only_an_unknown_word_of_a_governor_can_be_copied(prepared, targets):
    network = new_network("ours", prepared, SETTINGS)
    network.softmax.weight.weight.data.zero_()
    network.softmax.bias.weight.data.zero_()
    variables = copy_chances(network, prepared, "train", targets.rows) * network.classes
    assert variables == pytest.approx(variables.round(), abs=1e-3)
    assert variables.max() >= 2  # a governor's only unknown word is both its first and its last
    assert not variables[targets.known | ~targets.in_a_governor].any()


def test_means_are_over_the_chosen_tokens(prepared, targets):
    losses = np.where(targets.known, 2.0, 9.0)
    assert len(losses) == len(targets.losses(new_network("cse1", prepared, SETTINGS)))
    assert targets.mean(losses, targets.known) == "2.000 [2.000, 2.000]"
    assert targets.saving(losses, losses + 6, targets.known) == "75.0% [75.0%, 75.0%]"
    assert targets.mean(losses, np.zeros_like(targets.known)) == ""
    few = replace(targets, rows=targets.rows[:3])
    assert few.sums(1, few.words >= 0).tolist() == np.bincount(few.target_of).tolist()


def test_operations_count_products_made_in_place():
    a, b = torch.ones(2, 3), torch.ones(3, 5)
    assert operations_per_step(lambda _: (a @ b).addmm_(a, b), 4) == 2 * (2 * 2 * 3 * 5)
