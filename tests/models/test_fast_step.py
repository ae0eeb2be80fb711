"""The fast path must compute what the plain implementation does."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from outlinevec.corpus.vocabulary import END, START, UNKNOWN
from outlinevec.models.families import recurrent_keys
from outlinevec.models.recurrent import softmax as softmax_module
from outlinevec.models.recurrent.cuda_graphs import shape_of
from outlinevec.models.recurrent.inputs import PACKED, Layout, laid_out, to_device
from outlinevec.models.recurrent.layers import Encoder, Words
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import Architecture, RecurrentSettings
from outlinevec.models.recurrent.speed.plain import plain_loss
from outlinevec.models.recurrent.targets import Batching, SampledSoftmax

SETTINGS = RecurrentSettings(12, "adam", 0.01, max_governors=100)
RECTANGLE = Layout(18)


def collated(network, corpus, rows, softmax=None, seed=0, **how):
    draw = corpus.draw("train", np.asarray(rows))
    return network.collate(draw, Batching(np.random.default_rng(seed), softmax, **how))


def losses(network, *given, **how):
    return network(collated(network, *given, **how))


def disturbed(key, corpus, **changes):
    """Away from its start, where some terms vanish."""
    torch.manual_seed(0)
    network = new_network(key, corpus, replace(SETTINGS, max_governors=3, **changes))
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


def with_gradients(network, loss):
    names, parameters = zip(*network.named_parameters(), strict=True)
    return {"loss": loss, **dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))}


@pytest.mark.parametrize("layout", [PACKED, Layout(few_shapes=True), RECTANGLE])
@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("key", recurrent_keys())
def test_loss_and_gradients_equal_the_plain_implementation(
    prepared, key, cell, layout, monkeypatch
):
    monkeypatch.setattr(softmax_module, "LOGITS_AT_ONCE", 100_000)  # several chunks
    network, rows = disturbed(key, prepared, cell=cell), np.arange(0, 350, 5)
    plain = plain_loss(network, prepared.draw("train", rows), np.random.default_rng(0))
    fast = losses(network, prepared, rows, layout=layout).objective
    torch.testing.assert_close(
        with_gradients(network, fast), with_gradients(network, plain), atol=2e-6, rtol=1e-4
    )


@pytest.mark.parametrize("key", recurrent_keys())
def test_neither_layout_nor_parts_change_a_sampled_step(prepared, key):
    network = disturbed(key, prepared)
    batch = (network, prepared, range(9), SampledSoftmax(prepared.word_counts, network.classes, 30))
    whole = with_gradients(network, losses(*batch).objective)
    padded = losses(*batch, layout=RECTANGLE).objective
    parts = sum(losses(*batch, part=slice(rank, None, 2)).objective for rank in (0, 1))
    for same in (padded, parts):
        torch.testing.assert_close(with_gradients(network, same), whole, atol=2e-6, rtol=1e-4)


def test_rectangles_come_in_few_shapes(prepared):
    network = new_network("ours", prepared, replace(SETTINGS, max_governors=8))
    rng = np.random.default_rng(0)
    batches = (
        collated(network, prepared, rng.choice(500, 64), layout=RECTANGLE) for _ in range(40)
    )
    assert len(set(map(shape_of, batches))) <= 6


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_step_has_no_batched_product_which_cuda_could_hand_to_triton(prepared, key):
    network = new_network(key, prepared, SETTINGS)
    with FlopCounterMode(display=False) as counter:
        network(collated(network, prepared, range(3), layout=RECTANGLE)).objective.backward()
    products = counter.get_flop_counts()["Global"]
    assert torch.ops.aten.mm in products
    assert torch.ops.aten.bmm not in products


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_step_never_reads_a_value_from_its_device(prepared, key):
    """A meta tensor has none to read, so whatever would make the host wait for a GPU raises."""
    network = new_network(key, prepared, SETTINGS).to("meta")
    network.train_in(torch.bfloat16)
    softmax = SampledSoftmax(prepared.word_counts, network.classes, 30)
    batch = collated(network, prepared, range(9), softmax, layout=Layout(18))
    network(to_device(batch, network.device)).objective.backward()
    assert all(p.grad.shape == p.shape for p in network.parameters())


@pytest.mark.parametrize("key", recurrent_keys())
def test_bf16_products_stay_close_and_evaluation_does_without(prepared, key):
    network = disturbed(key, prepared)
    exact = with_gradients(network, losses(network, prepared, range(30)).objective)
    network.train_in(torch.bfloat16)
    low = with_gradients(network, losses(network, prepared, range(30)).objective)
    assert low["loss"] != exact["loss"] == losses(network.eval(), prepared, range(30)).objective
    torch.testing.assert_close(low, exact, atol=2e-3, rtol=2e-2)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=120))
def test_packed_encoding_equals_one_sentence_at_a_time(lengths):
    shape = Architecture("any", 20, 3, 3, 30)
    words, encoder = Words(shape), Encoder(shape)
    tokens = np.random.default_rng(0).integers(1, 20, (len(lengths), 30))
    sentences = laid_out(tokens, np.array(lengths))
    assert len(sentences.places) == sum(lengths)
    together = encoder(words, sentences)
    for row in range(0, len(lengths), 7):
        alone = encoder.cell(words.table(torch.tensor(tokens[row, : lengths[row]])))[0][-1]
        torch.testing.assert_close(together[row], alone)


def test_an_unknown_word_reads_as_the_mean_vector():
    words = Words(Architecture("any", 20, 3, 3, 30))
    torch.testing.assert_close(words(torch.tensor([UNKNOWN]))[0], words.table.weight[3:].mean(0))


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_batch_gives_each_example_its_own_loss(prepared, key):
    network = new_network(key, prepared, SETTINGS)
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


@pytest.mark.parametrize("key", recurrent_keys())
def test_every_parameter_gets_a_gradient(prepared, key):
    network = new_network(key, prepared, SETTINGS)
    losses(network, prepared, range(200)).objective.backward()
    idle = {name for name, p in network.named_parameters() if not p.grad.any()}
    # u = 1 and a = 0 at the start, so both sides of the gate are equal until those move.
    assert idle <= {"gate.weight", "gate.bias"}


def test_oov_targets_are_labelled_with_variables(prepared):
    network = new_network("ours", prepared, SETTINGS)
    target = collated(network, prepared, range(200)).target
    totals = np.bincount(target.labels.tokens, target.labels.weights)
    assert totals == pytest.approx(np.ones(len(target.in_vocabulary)))
    of_oov = target.labels.classes[~target.in_vocabulary[target.labels.tokens]]
    assert {bool(c >= len(prepared.vocabulary)) for c in of_oov if c != UNKNOWN} == {True}
    assert UNKNOWN in of_oov


def test_the_sampled_softmax_estimates_the_full_one(prepared):
    network = new_network("ours", prepared, SETTINGS)
    softmax = SampledSoftmax(prepared.word_counts, network.classes, 60)
    exact = losses(network, prepared, range(4)).objective.item()
    sampled = [losses(network, prepared, range(4), softmax, s).objective.item() for s in range(60)]
    assert np.std(sampled) > 0
    assert np.mean(sampled) == pytest.approx(exact, abs=0.02)
