"""Made-up models, in which a text's vector is its passage's meaning plus noise."""

import numpy as np
import pytest

from outlinevec.corpus.prepared import FORMAT, HEADER
from outlinevec.corpus.sections import Section, write_sections
from outlinevec.serving.compatibility import Stores, holds
from outlinevec.storage import write_json

SIZE, WIDTH = 800, 32
MEANINGS, NOISE = np.random.default_rng(0).normal(size=(2, SIZE, WIDTH))


def stores_of(folder, size):
    write_json(folder / HEADER, {"format": FORMAT})
    write_sections(folder, [Section("dev", f"d{n}", f"q{n}", f"p{n}") for n in range(size)], [], {})
    return Stores(folder)


def model(turn=0.0, shift=0.0, width=WIDTH):
    """`turn` rotates its space by an angle, and `shift` adds one direction to every vector."""

    def encode(texts):
        rows = np.array([MEANINGS[n := int(t[1:])] + (t[0] == "q") * 1.4 * NOISE[n] for t in texts])
        turned = (rows[:, ::2] + 1j * rows[:, 1::2]) * np.exp(1j * turn)
        return np.hstack([turned.real, turned.imag, np.full((len(rows), 1), shift)])[
            :, -width - 1 :
        ]

    return encode


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    return stores_of(tmp_path_factory.mktemp("prepared"), SIZE)


def test_small_steps_cannot_add_up(stores):
    chain = [model(turn=0.03 * step) for step in range(20)]
    assert holds(stores.compare(chain[-1], chain[-2:-1]))
    assert not holds(stores.compare(chain[-1], chain[:-1]))


def test_new_vectors_must_not_bury_the_stored_ones(stores):
    stored, _, buried = stores.compare(model(shift=4), [model()])
    assert (stored.gain, buried.gain < -0.1) == (0, True)
    assert not holds(stores.compare(model(shift=4), [model()]))


def test_what_cannot_be_measured_does_not_pass(stores, tmp_path):
    assert holds(stores.compare(model(), [model()]))
    assert not holds(stores.compare(model(width=16), [model()]))
    assert not holds(stores_of(tmp_path, 20).compare(model(), [model()]))
