"""The papers' equations, against the same sums written out one term at a time."""

import numpy as np
import pytest
import torch

from outlinevec.models.recurrent.cse import Cse
from outlinevec.models.recurrent.oov import soft_labels
from outlinevec.models.recurrent.ours import Ours
from outlinevec.models.recurrent.settings import Architecture

SHAPE = Architecture("any", 10, 4, 4, 30, kinds=("link", "title", "window-1"))


def randomised(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    return network


def test_equation_1():
    m = randomised(Ours(SHAPE))
    h, d = torch.randn(1, 4, 4), torch.rand(1, 4, 3)
    kinds, present = torch.tensor([[0, 2, 0, 1]]), torch.tensor([[True, True, True, False]])
    expected = torch.zeros(4)
    for i, k in enumerate([0, 2, 0]):
        gate = torch.sigmoid(m.gate.weight[0] @ d[0, i] + m.gate.bias[0])
        expected += m.W[k] @ (gate * (m.u[k] * h[0, i] + m.a[k]) + (1 - gate) * h[0, i] + m.b)
    torch.testing.assert_close(m.initial_state(h, kinds, d, present)[0], expected)


def test_every_kind_starts_alike_and_has_2_eta_variables():
    network = Ours(SHAPE)
    assert all(torch.equal(matrix, network.W[0]) for matrix in network.W)
    assert network.classes == 10 + 3 * 8


def test_attention_includes_the_current_sentence_and_skips_absent_ones():
    m = randomised(Cse(SHAPE, k=2))
    h = torch.randn(2, 3, 4)
    present = torch.tensor([[True, True, False], [True, False, False]])
    scores = [m.v.weight[0] @ torch.tanh(m.W.weight @ h[0, 0] + m.U.weight @ x) for x in h[0, :2]]
    a = torch.stack(scores).softmax(0)
    c = m.context_vector(h, present)
    torch.testing.assert_close(c[0], a[0] * h[0, 0] + a[1] * h[0, 1])
    torch.testing.assert_close(c[1], h[1, 0])


def test_soft_labels_follow_the_inverse_square_law():
    # η = 1. Three links start with the words 50, 51 and 50; the title is the one word 50.
    oov_map = np.array([[[50, 60], [51, 60], [50, 60], [50, 50], [52, 52]]])
    kinds = np.array([[0, 0, 0, 1, -1]])
    labels = soft_labels(oov_map, kinds, 10, np.array([50, 60, 52]), np.zeros(3, int))
    found = {(t, c): w for t, c, w in zip(*(part.tolist() for part in labels), strict=True)}
    # Word 50: the links' first slot stands for two words (1/4), each title slot for one (1).
    assert found == pytest.approx({(0, 10): 1 / 9, (0, 12): 4 / 9, (0, 13): 4 / 9, (1, 11): 1})
