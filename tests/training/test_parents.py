from dataclasses import replace

import numpy as np
import pytest

from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.models.families import recurrent_keys
from outlinevec.models.loading import load_folder
from outlinevec.models.recurrent.inheriting import inherit
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.stems import language_named
from outlinevec.training.loop import train
from outlinevec.training.parents import Parent, UnfitParent
from outlinevec.training.settings import Schedule

KINDS = {"link": 1, "table": 1, "title": 0.02}
SCHEDULE = Schedule(4, 1, 16)
TEXTS = ["The loader steals cookies.", "A flaw in the server was fixed."]


def trained(learner):
    train(learner, SCHEDULE)
    return learner.embedder()


def test_static_starts_as_its_parent_unless_that_is_of_tokens_or_another_language(
    pairs, small_model
):
    def static(parent=None):
        settings = StaticSettings(KINDS, 3, 64, 10, 0.5, 0.65, base="tiny")
        return StaticLearner(StaticData(pairs, KINDS, parent), settings, SCHEDULE, 0)

    parent = trained(static())
    child = static(Parent(parent)).embedder()
    np.testing.assert_allclose(child.encode(TEXTS), parent.encode(TEXTS), atol=1e-5)
    assert not np.allclose(static().embedder().encode(TEXTS), parent.encode(TEXTS), atol=1e-4)
    with pytest.raises(UnfitParent, match="earlier release"):
        static(Parent(small_model()))
    parent.table.language = language_named("german")
    with pytest.raises(UnfitParent, match="language"):
        static(Parent(parent))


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
