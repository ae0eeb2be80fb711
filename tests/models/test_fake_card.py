"""Each family trains, is scored and is saved on a fake CUDA device, which checks only devices."""

import numpy as np
import pytest
import torch
from tests.fake_card import fake_card

from outlinevec.models.embedder import GRAPH
from outlinevec.models.families import recurrent_keys
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.loading import load_folder
from outlinevec.models.recurrent import learner as recurrent
from outlinevec.models.recurrent.speed.measure import paper_settings
from outlinevec.models.recurrent.speed.synthetic import synthetic_corpus
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.models.vector_cache import VectorCache
from outlinevec.structure.files import AnnotatedSentence
from outlinevec.training.checkpoints import Checkpoint
from outlinevec.training.loop import train
from outlinevec.training.settings import Schedule

SCHEDULE = Schedule(1, 1, 4)
TEXTS = ["The loader steals cookies.", "w1 w2 w3"]
POST = [AnnotatedSentence("post", n, "body", text, ()) for n, text in enumerate(TEXTS)]


def recurrent_learner(key):
    corpus = synthetic_corpus(300, 8, examples=50)
    return recurrent.RecurrentLearner(key, corpus, paper_settings(key, 8, 4), SCHEDULE, 0)


def train_and_save(new_learner, folder):
    checkpoint = Checkpoint(folder / "state.safetensors", "a")
    learner = new_learner()
    assert {p.device.type for p in learner.module.parameters()} == {"cuda"}
    trained = train(learner, SCHEDULE, checkpoint=checkpoint)
    assert train(resumed := new_learner(), SCHEDULE, checkpoint=checkpoint) == trained
    assert resumed.step(2).device.type == "cuda"
    learner.embedder().save(folder / "model")


def assert_encodes(model):
    for vectors in (model.encode(TEXTS), model.encode_query(TEXTS), model.encode_document(POST)):
        assert isinstance(vectors, np.ndarray)
        assert vectors.shape == (len(TEXTS), model.dimension)


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_recurrent_family(key, tmp_path):
    with fake_card():
        train_and_save(lambda: recurrent_learner(key), tmp_path)
        assert_encodes(load_folder(tmp_path / "model"))
    assert_encodes(load_folder(tmp_path / "model"))


def test_transformer(tiny_base, pairs, tmp_path):
    settings = TransformerSettings(None, 1e-3, 4, 20, 0.25, 1, gpu_batch_size=4, base="tiny")
    with fake_card():
        train_and_save(
            lambda: TransformerLearner(tiny_base, pairs, settings, SCHEDULE, 0), tmp_path
        )
        assert_encodes(load_folder(tmp_path / "model"))
    assert (tmp_path / "model" / GRAPH).exists()
    assert_encodes(load_folder(tmp_path / "model"))


def test_static_and_hybrid(tiny_base, pairs, tmp_path):
    """The table trains on the CPU, beside a base on the card."""
    with fake_card():
        settings = StaticSettings(None, 3, 16, 10, 0.5, base="tiny")
        train(learner := StaticLearner(StaticData(pairs, None), settings, SCHEDULE, 0), SCHEDULE)
        base = TransformerEmbedder.of_base(tiny_base).for_bulk(VectorCache(tmp_path / "vectors"))
        assert base.network.device.type == "cuda"
        assert_encodes(hybrid := join_models(learner.embedder(), base, 0.4, pairs))
        hybrid.save(tmp_path / "model")
        assert_encodes(load_folder(tmp_path / "model"))
    assert_encodes(load_folder(tmp_path / "model", onnx=True))


def test_a_batch_that_stays_on_the_cpu_fails(monkeypatch):
    monkeypatch.setattr(recurrent, "to_device", lambda batch, device: batch)
    with fake_card(), pytest.raises(RuntimeError, match="same device"):
        recurrent_learner("cse1").step(1)
    assert not torch.cuda.is_available()
