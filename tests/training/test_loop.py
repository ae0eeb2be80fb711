from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from outlinevec.evaluation.target_loss import target_loss, unigram_loss
from outlinevec.models.families import NETWORKS
from outlinevec.training import loop
from outlinevec.training.batches import training_rows
from outlinevec.training.loop import Diverged
from outlinevec.training.recurrent import RecurrentLearner
from outlinevec.training.settings import RecurrentSettings, Schedule

ADAM = RecurrentSettings(24, "adam", 0.02, batch_size=32, softmax_samples=100)
ADAGRAD = replace(ADAM, optimizer="adagrad", learning_rate=0.1)
CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def train(key, corpus, settings, schedule, seed):
    learner = RecurrentLearner(key, corpus, settings, schedule, seed)
    return SimpleNamespace(**vars(loop.train(learner, schedule)), network=learner.network)


@pytest.mark.parametrize("key", NETWORKS)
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
    batches = training_rows(6, 3, seed=0)
    first, second = (np.concatenate([next(batches), next(batches)]).tolist() for _ in range(2))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(6))


@CUDA
def test_training_takes_the_gpu(prepared):
    assert train("ours", prepared, ADAGRAD, Schedule(2, 1), 0).network.device.type == "cuda"
