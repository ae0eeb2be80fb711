from dataclasses import replace
from threading import current_thread
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.optim import Adagrad

from outlinevec.evaluation.target_loss import target_loss, unigram_loss
from outlinevec.models.families import recurrent_keys
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.recurrent.speed.plain import PlainLearner
from outlinevec.training import loop
from outlinevec.training.batches import Prefetcher, training_rows
from outlinevec.training.loop import Diverged
from outlinevec.training.optimizers import RowAdagrad
from outlinevec.training.settings import Schedule

ADAM = RecurrentSettings(24, "adam", 0.02, batch_size=32, softmax_samples=100)
ADAGRAD = replace(ADAM, optimizer="adagrad", learning_rate=0.1)


def train(key, corpus, settings, schedule, seed):
    learner = RecurrentLearner(key, corpus, settings, schedule, seed)
    return SimpleNamespace(**vars(loop.train(learner, schedule)), network=learner.network)


@pytest.mark.parametrize("key", recurrent_keys())
def test_each_family_beats_the_unigram_model(prepared, key):
    settings = ADAGRAD if key.startswith("ours") else ADAM
    trained = train(key, prepared, settings, Schedule(60, checks=2), seed=0)
    scores = target_loss(trained.network, prepared, 1000)
    loss = scores["test", "vocabulary_words"]
    assert loss < unigram_loss(prepared, 1000)["test", "vocabulary_words"] - 0.1
    assert scores["dev", "vocabulary_words"] == pytest.approx(trained.best.dev_loss)
    if key == "ours":
        assert scores["test", "shuffled"] > loss + 0.02


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA kernels are not deterministic")
def test_a_seed_fixes_the_result(prepared):
    first, again, other = (
        train("ours", prepared, ADAGRAD, Schedule(4, checks=2), seed).curve for seed in (1, 1, 2)
    )
    assert first == again != other
    assert [check.step for check in first] == [2, 4]


@pytest.mark.parametrize("frozen", [True, False])
def test_word_vectors_start_from_cbow_and_can_be_frozen(prepared, frozen):
    trained = train("cse1", prepared, replace(ADAM, freeze_words=frozen), Schedule(2, 1), 0)
    words = trained.network.words.table.weight.detach().cpu()
    assert np.array_equal(words, prepared.word_vectors) == frozen


def test_a_loss_that_turns_nan_stops_training(prepared):
    with pytest.raises(Diverged, match=r"NaN.*lower models\.ours\.learning_rate"):
        train("ours", prepared, replace(ADAGRAD, learning_rate=1e35), Schedule(40), 0)


def test_each_epoch_is_a_new_order_of_all_examples():
    order = np.concatenate([training_rows(6, 3, 0, step) for step in (1, 2, 3, 4)]).tolist()
    first, second = order[:6], order[6:]
    assert first != second
    assert sorted(first) == sorted(second) == list(range(6))


@pytest.mark.parametrize("settings", [ADAM, ADAGRAD])
def test_exact_steps_leave_the_weights_that_plain_steps_do(prepared, settings):
    settings = replace(settings, softmax_samples=0, learning_rate=0.01)
    fast = RecurrentLearner("ours", prepared, settings, Schedule(1), 0)
    plain = PlainLearner("ours", prepared, settings, 0)
    for step in range(1, 13):
        assert fast.step(step).item() == pytest.approx(plain.step(step).item(), abs=1e-3)


def test_row_adagrad_equals_torchs():
    tables = [torch.nn.Embedding(9, 3, sparse=sparse) for sparse in (True, False)]
    tables[0].load_state_dict(tables[1].state_dict())
    optimizers = RowAdagrad(tables[0].parameters(), 0.1), Adagrad(tables[1].parameters(), 0.1)
    for rows in ([1, 2, 2], [2, 5], [1]):
        for table, optimizer in zip(tables, optimizers, strict=True):
            optimizer.zero_grad()
            table(torch.tensor(rows)).pow(3).sum().backward()
            optimizer.step()
    torch.testing.assert_close(tables[0].weight, tables[1].weight)


def test_the_prefetcher_makes_each_batch_once_and_ahead():
    made = {}
    batches = Prefetcher(lambda step: made.setdefault(step, [step, current_thread()]), ahead=True)
    steps, threads = zip(*map(batches, (1, 2, 3, 7)), strict=True)
    assert steps == (1, 2, 3, 7)
    assert [thread is current_thread() for thread in threads] == [True, False, False, True]


def test_the_dependency_matrices_take_a_share_of_the_step_that_falls_with_width(prepared):
    settings = RecurrentSettings(hidden_size=16, optimizer="adagrad", learning_rate=0.1)
    learner = RecurrentLearner("ours", prepared, settings, Schedule(10), 0)
    watched = learner.network.W, learner.network.decoder.cell.weight_hh_l0
    before = [matrix.detach().clone() for matrix in watched]
    learner.step(10)  # Adagrad's first step is the whole rate, and the warm-up is over
    moved = [(now - then).abs().max().item() for now, then in zip(watched, before, strict=True)]
    assert moved == pytest.approx([0.1 / 4, 0.1], rel=1e-3)
