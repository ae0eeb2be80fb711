"""Buckets and the sampled softmax must not change what is computed."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.corpus.vocabulary import END, START, UNKNOWN
from outlinevec.models.families import NETWORKS
from outlinevec.models.inputs import bucketed
from outlinevec.models.layers import Encoder, Words
from outlinevec.models.settings import Architecture
from outlinevec.models.targets import SampledSoftmax
from outlinevec.training.recurrent import new_network
from outlinevec.training.settings import RecurrentSettings

SETTINGS = RecurrentSettings(12, "adam", 0.01, max_governors=100)


def losses(network, corpus, rows, softmax=None, seed=0):
    draw = corpus.draw("train", np.asarray(rows))
    return network(network.collate(draw, np.random.default_rng(seed), softmax))


@given(st.lists(st.integers(1, 30), min_size=1, max_size=120))
def test_bucketed_encoding_equals_one_sentence_at_a_time(lengths):
    shape = Architecture("any", 20, 3, 3, 30)
    words, encoder = Words(shape), Encoder(shape)
    tokens = np.random.default_rng(0).integers(1, 20, (len(lengths), 30))
    together = encoder(words, bucketed(tokens, np.array(lengths)))
    for row in range(0, len(lengths), 7):
        alone = encoder.cell(words.table(torch.tensor(tokens[row, : lengths[row]])))[0][-1]
        torch.testing.assert_close(together[row], alone)


def test_unlike_lengths_get_separate_buckets():
    sentences = bucketed(np.ones((100, 30), int), np.array([3, 30] * 50))
    assert [tuple(bucket.words.shape) for bucket in sentences.buckets] == [(3, 50), (30, 50)]


def test_an_unknown_word_reads_as_the_mean_vector():
    words = Words(Architecture("any", 20, 3, 3, 30))
    [vectors] = words(bucketed(np.array([[UNKNOWN]]), np.array([1])))
    torch.testing.assert_close(vectors[0, 0], words.table.weight[3:].mean(0))


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("key", NETWORKS)
def test_a_batch_gives_each_example_its_own_loss(prepared, key, cell):
    network = new_network(key, prepared, replace(SETTINGS, cell=cell))
    rows = range(0, 480, 4)
    together = losses(network, prepared, rows).target
    alone = torch.cat([losses(network, prepared, [row]).target for row in rows[:25]])
    torch.testing.assert_close(together[: len(alone)], alone, atol=1e-4, rtol=1e-4)


def test_skip_thought_equals_a_plain_decoder(prepared):
    network = new_network("skip-thought", prepared, SETTINGS)
    train = prepared.examples["train"]
    known = (prepared.texts.oov_map < 0).all(axis=1)
    row = np.flatnonzero(known[train.targets] & known[train.previous[:, 0]])[0]
    current, following = (
        torch.tensor([START, *prepared.texts.padded(np.array([text]))[0], END])
        for text in (train.previous[row, 0], train.targets[row])
    )
    h = network.encoder.cell(network.words.table(current))[0][-1]
    inputs = network.words.table(following[:-1])
    states = network.next_decoder.cell(torch.cat([inputs, h.expand(len(inputs), -1)], 1))[0]
    logits = states @ network.softmax.weight.weight.T + network.softmax.bias.weight.T
    expected = torch.nn.functional.cross_entropy(logits, following[1:], reduction="none")
    torch.testing.assert_close(losses(network, prepared, [row]).target, expected)


@pytest.mark.parametrize("key", NETWORKS)
def test_every_parameter_gets_a_gradient(prepared, key):
    network = new_network(key, prepared, SETTINGS)
    losses(network, prepared, range(200)).objective.backward()
    idle = {name for name, p in network.named_parameters() if not p.grad.any()}
    # u = 1 and a = 0 at the start, so both sides of the gate are equal until those move.
    assert idle <= {"gate.weight", "gate.bias"}


def test_oov_targets_are_labelled_with_variables(prepared):
    network = new_network("ours", prepared, SETTINGS)
    draw = prepared.draw("train", np.arange(200))
    target = network.collate(draw, np.random.default_rng(0), None).target
    totals = np.bincount(target.label_tokens, target.label_weights)
    assert totals == pytest.approx(np.ones(len(target.in_vocabulary)))
    of_oov = target.label_classes[~target.in_vocabulary[target.label_tokens]]
    assert {bool(c >= len(prepared.vocabulary)) for c in of_oov if c != UNKNOWN} == {True}
    assert UNKNOWN in of_oov


def test_the_sampled_softmax_estimates_the_full_one(prepared):
    network = new_network("ours", prepared, SETTINGS)
    softmax = SampledSoftmax(prepared.word_counts, network.classes, 60)
    exact = losses(network, prepared, range(4)).objective.item()
    sampled = [losses(network, prepared, range(4), softmax, s).objective.item() for s in range(60)]
    assert np.std(sampled) > 0
    assert np.mean(sampled) == pytest.approx(exact, abs=0.02)
