from dataclasses import replace

import numpy as np
import pytest

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.models.families import recurrent_keys
from outlinevec.models.loading import load_folder
from outlinevec.training.distillation import distil
from outlinevec.training.loop import train
from outlinevec.training.parents import Parent, UnfitParent, inherit
from outlinevec.training.recurrent import RecurrentLearner
from outlinevec.training.settings import (
    RecurrentSettings,
    Schedule,
    StaticSettings,
    TransformerSettings,
)
from outlinevec.training.static import StaticData, StaticLearner
from outlinevec.training.transformer import TransformerLearner

KINDS = {"link": 1, "table": 1, "title": 0.02}
SCHEDULE = Schedule(4, 1, 16)
TEXTS = ["The loader steals cookies.", "A flaw in the server was fixed."]


def trained(learner):
    train(learner, SCHEDULE)
    return learner.embedder()


@pytest.fixture(scope="module")
def static(pairs, tiny_base):
    distilled = distil(tiny_base, None)

    def learner(term_documents, parent=None):
        edges = pairs.select("train", KINDS), pairs.select("dev", KINDS)
        data = StaticData(pairs, edges, distilled, term_documents, parent)
        return StaticLearner(
            data, StaticSettings(KINDS, 3, 64, 10, 0.5, 0.65, base="tiny"), SCHEDULE, 0
        )

    return learner


@pytest.mark.parametrize("term_documents", [2, 30])
def test_static_starts_as_its_parent_whatever_terms_the_corpus_now_has(static, term_documents):
    parent = trained(static(8))
    child = static(term_documents, Parent(parent)).embedder()
    new_terms = child.tokenizer.get_vocab().keys() - parent.tokenizer.get_vocab().keys()
    assert bool(new_terms) == (term_documents == 2)
    texts = [*TEXTS, *sorted(new_terms)]
    np.testing.assert_allclose(child.encode(texts), parent.encode(texts), atol=1e-5)
    assert not np.allclose(static(8).embedder().encode(TEXTS), parent.encode(TEXTS), atol=1e-4)


def test_transformer_starts_as_its_parent(pairs, tiny_base):
    settings = TransformerSettings(
        KINDS, 1e-2, 8, 20, 0, 0.5, top_layers=1, gpu_batch_size=8, base="tiny"
    )
    parent = trained(TransformerLearner(tiny_base, pairs, settings, SCHEDULE, 0))
    child, orphan = (
        TransformerLearner(tiny_base, pairs, settings, SCHEDULE, 0, start).embedder()
        for start in (Parent(parent), None)
    )
    np.testing.assert_allclose(child.encode(TEXTS), parent.encode(TEXTS), atol=1e-5)
    assert not np.allclose(orphan.encode(TEXTS), parent.encode(TEXTS), atol=1e-4)
    with pytest.raises(UnfitParent, match="its base is"):
        TransformerLearner(
            replace(tiny_base, name="other"), pairs, settings, SCHEDULE, 0, Parent(parent)
        )


@pytest.fixture(scope="module")
def smaller(sample_corpus, prepare_into, tmp_path_factory):
    prepare_into(sample_corpus, folder := tmp_path_factory.mktemp("smaller"), vocabulary_size=200)
    return PreparedCorpus.open(folder / "prepared")


@pytest.mark.parametrize("key", recurrent_keys())
def test_a_recurrent_model_keeps_its_parents_words_and_learns_more(
    key, smaller, prepared, tmp_path
):
    settings = RecurrentSettings(8, "adam", 0.01)
    trained(RecurrentLearner(key, smaller, settings, SCHEDULE, 0)).save(tmp_path / key)
    parent = load_folder(tmp_path / key)
    learner = RecurrentLearner(key, prepared, settings, SCHEDULE, 1)
    inherit(child := learner.embedder(), parent)
    known = [" ".join(smaller.vocabulary.words[150:160])]
    assert not np.allclose(*parent.encode([*known, "qqq " * 10]))
    np.testing.assert_allclose(child.encode(known), parent.encode(known), atol=1e-6)
    assert len(child.vocabulary) > len(parent.vocabulary)
    assert np.isfinite(train(learner, SCHEDULE).best.dev_loss)

    wider = RecurrentLearner(key, prepared, replace(settings, hidden_size=12), SCHEDULE, 0)
    with pytest.raises(UnfitParent, match=r"hidden_size is 8, and params\.yaml has 12"):
        inherit(wider.embedder(), parent)


def test_new_documents_get_their_share_and_old_ones_the_rest(pairs):
    edges = pairs.select("train", KINDS)
    name = pairs.documents[edges.documents[0]][0]
    weights = Parent(None, frozenset({name}), 0.3).mixed(edges, pairs).weights
    assert weights[edges.documents == edges.documents[0]].sum() == pytest.approx(
        weights.sum() * 0.3
    )
    assert (weights > 0).all()
