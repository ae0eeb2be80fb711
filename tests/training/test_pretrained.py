import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from tokenizers import AddedToken, ByteLevelBPETokenizer

import outlinevec
from outlinevec.corpus.pairs import Edges
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.suite import Suite
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import unit
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.spread import sample_texts
from outlinevec.models.static.distillation import distil
from outlinevec.models.static.embedder import token_counts
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.transformer.embedder import open_network
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.models.transformer.tracing import TOLERANCE
from outlinevec.models.vector_cache import VectorCache
from outlinevec.training.contrastive import PairSampler, pair_loss
from outlinevec.training.loop import train
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.speed import encode as encode_speed

KINDS = {"link": 1, "table": 1, "title": 0.02}
STATIC = StaticSettings(KINDS, 3, 128, 10, 0.5, base="tiny")
TRANSFORMER = TransformerSettings(
    KINDS, 1e-3, 16, 20, 0.25, top_layers=1, gpu_batch_size=16, base="tiny"
)
TEXTS = ["The loader steals cookies.", "", "   ", "勒索软件 🔒", "word " * 5000]


@pytest.fixture(scope="module")
def distilled(tiny_base, tmp_path_factory):
    return distil(tiny_base, tmp_path_factory.mktemp("distilled"))


@pytest.fixture(scope="module")
def static_learner(pairs, distilled):
    edges = pairs.select("train", KINDS), pairs.select("dev", KINDS)
    data = StaticData(pairs, edges, distilled)
    return lambda: StaticLearner(data, STATIC, Schedule(40, 2, 200), 0)


@pytest.fixture(scope="module")
def models(static_learner, tiny_base, pairs):
    schedule = Schedule(4, 1, 16)
    learners = static_learner(), TransformerLearner(tiny_base, pairs, TRANSFORMER, schedule, 0)
    for learner in learners:
        train(learner, schedule)
    static, transformer = (learner.embedder() for learner in learners)
    hybrid = join_models(static, transformer, 0.5, pairs)
    return {"static": static, "transformer": transformer, "hybrid": hybrid}


def test_a_sentences_other_governor_is_not_a_negative():
    edges = Edges(
        np.array([0, 0, 1]), np.array([0, 1, 2]), np.zeros(3, int), np.ones(3), np.zeros(3, bool)
    )
    batch = PairSampler(edges, "training").draw(30, 0, np.random.default_rng(0))
    governors = torch.tensor([[1.0, 0], [1, 0], [0, 1]])
    sentences = governors[[0, 2]][batch.sentences]
    assert pair_loss(torch.cat([sentences, governors]), batch, 50) == pytest.approx(0, abs=1e-6)


def test_pairs_are_drawn_by_weight():
    edges = Edges(
        np.arange(2), np.arange(2), np.zeros(2, int), np.array([1, 0.25]), np.zeros(2, bool)
    )
    batch = PairSampler(edges, "training").draw(4000, 0.5, np.random.default_rng(0))
    assert batch.sentences.mean() == pytest.approx(0.2, abs=0.03)
    assert (batch.distractors >= 0).mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("key", ["static", "transformer", "hybrid"])
def test_no_file_of_a_model_has_a_word_that_only_the_corpus_gave_it(models, pairs, tmp_path, key):
    assert sum("Thistlerelay" in text for text in pairs.texts) >= 6
    models[key].save(tmp_path / key)
    content = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"thistlerelay" not in content.lower()
    assert not outlinevec.load(tmp_path / key).lists_words


def test_a_sentence_is_mostly_taken_out_of_its_passage(pairs, static_learner):
    rng, data = np.random.default_rng(0), static_learner()._data
    batch = PairSampler(pairs.select("train", {"passage": 1}), "training").draw(400, 0.5, rng)
    taken = batch.without[batch.answers] == batch.sentences
    assert taken.mean() == pytest.approx(0.9, abs=0.05)
    assert (batch.distractors < 0).all()
    column, sentence = batch.answers[taken][0], batch.sentences[taken][0]
    rest = [n for n in pairs.governors[batch.governors[column]] if n != sentence]
    bag = data.bags(batch, rng)[[400 + column]].sum(axis=0)
    np.testing.assert_allclose(bag, data.texts[rest].sum(axis=0), rtol=1e-4)
    assert pairs.texts[sentence] not in pairs.written(batch.governors[column], 0, sentence)


BYTE_LEVEL = ByteLevelBPETokenizer()
BYTE_LEVEL.train_from_iterator(["a's a   a\t a \n 1 . 's  "], min_frequency=1, show_progress=False)
BYTE_LEVEL.add_special_tokens(["<s>", AddedToken("<mask>", lstrip=True)])
BYTE_LEVEL = BYTE_LEVEL._tokenizer


@given(st.lists(st.text(st.sampled_from("the and.,É \t\n\xa0\u0301\x1f勒[]UNK"), max_size=30)))
def test_tokenising_each_word_once_gives_the_tokenizers_own_tokens(distilled, texts):
    tokenizer, _ = distilled
    counts = token_counts(tokenizer, texts)
    found = [counts.indices[start:end].tolist() for start, end in pairwise(counts.indptr)]
    assert found == [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]


@given(st.lists(st.text(st.sampled_from("a's1.  \t\n\xa0\x1f\x85勒<>"), max_size=20), max_size=4))
def test_so_does_a_byte_level_tokenizer_whose_tokens_hold_spaces(texts):
    texts = [*texts, "a <s> a  <mask>a ", " a's a <mask> 1."]
    counts = token_counts(BYTE_LEVEL, texts)
    found = [counts.indices[start:end].tolist() for start, end in pairwise(counts.indptr)]
    assert found == [BYTE_LEVEL.encode(text, add_special_tokens=False).ids for text in texts]


def test_static_learns_and_its_table_gives_what_training_saw(static_learner, pairs):
    learner = static_learner()
    before = learner.dev_loss()
    assert train(learner, Schedule(40, 2, 200)).best.dev_loss < before - 0.1
    seen = learner._data.texts[:20] @ learner._rows.numpy()
    seen /= np.linalg.norm(seen, axis=1, keepdims=True)
    np.testing.assert_allclose(learner.embedder().encode(pairs.texts[:20]), seen, atol=1e-5)


def test_statics_blend_scales_its_move(static_learner):
    learner = static_learner()
    start = learner.embedder().table
    learner.step(1)
    move = learner.embedder().table - start
    learner._settings = replace(STATIC, blend=0.25)
    assert np.abs(move).max() > 1e-3
    np.testing.assert_allclose(learner.embedder().table - start, move / 4, atol=1e-6)


@pytest.mark.skipif(torch.cuda.is_available(), reason="bf16 is too coarse for this comparison")
def test_cached_gradients_equal_plain_ones(tiny_base, pairs):
    gradients = []
    for cache_above in (1000, 4):
        settings = replace(TRANSFORMER, cache_above=cache_above, batch_size=40)
        learner = TransformerLearner(tiny_base, pairs, settings, Schedule(10), 0)
        learner.step(1)
        gradients.append(torch.cat([p.grad.flatten() for p in learner.module.parameters()]))
    assert gradients[0].norm() > 0
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_only_the_top_layers_move_and_the_blend_scales_the_move(tiny_base, pairs):
    base = open_network(tiny_base.folder).state_dict()
    moves = []
    for blend in (1.0, 0.5):
        learner = TransformerLearner(
            tiny_base, pairs, replace(TRANSFORMER, blend=blend), Schedule(2), 0
        )
        learner.step(1)
        tuned = learner.embedder().network.state_dict()
        moves.append(
            {n: (tuned[n] - base[n]).norm().item() for n in base if (tuned[n] != base[n]).any()}
        )
    assert moves[0]
    assert all(".layer.1." in name for name in moves[0])
    assert sum(moves[1].values()) == pytest.approx(sum(moves[0].values()) / 2, rel=0.01)


@pytest.mark.parametrize("key", ["static", "transformer", "hybrid"])
def test_a_saved_model_gives_the_same_rows_here_and_in_sentence_transformers(models, tmp_path, key):
    expected = models[key].encode(TEXTS)
    assert np.isfinite(expected).all()
    models[key].save(tmp_path / key)
    np.testing.assert_allclose(
        outlinevec.load(tmp_path / key).encode(TEXTS), expected, atol=TOLERANCE
    )
    stock = SentenceTransformer(str(tmp_path / key))
    assert all(type(module).__module__.startswith("sentence_transformers") for module in stock)
    np.testing.assert_allclose(
        stock.encode(TEXTS), models[key].encode(TEXTS, truncate=True), atol=1e-5
    )
    assert {p.suffix for p in (tmp_path / key).rglob("*")}.isdisjoint({".bin", ".pkl", ".py"})


def test_hybrids_halves_keep_their_ratio_in_short_and_long_texts(models, pairs):
    texts = [*pairs.texts[:200], "worm " * 100]
    first, second = np.split(models["hybrid"].encode(texts, truncate=True), 2, axis=1)
    cosines = (unit(first) * unit(models["transformer"].encode(texts, truncate=True))).sum(axis=1)
    assert cosines == pytest.approx(1, abs=1e-4)
    ratios = np.linalg.norm(second, axis=1) / np.linalg.norm(first, axis=1)
    assert ratios == pytest.approx(np.median(ratios), rel=0.2)  # 32 dimensions leave some noise


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_the_static_share_is_of_the_spread_whatever_the_bases_is(models, pairs, share):
    hybrid = join_models(models["static"], models["transformer"], share, pairs)
    queries, passages = (np.split(hybrid.encode(t), 2, axis=1) for t in sample_texts(pairs))
    contextual, static = (
        np.median((unit(q) @ unit(p).T).std(axis=1)) * np.median((q**2).sum(axis=1))
        for q, p in zip(queries, passages, strict=True)
    )
    assert static / (static + contextual) == pytest.approx(share, abs=0.07)


def test_static_needs_no_torch(models, tmp_path):
    models["static"].save(tmp_path / "m")
    script = "import sys, outlinevec; outlinevec.load('m').encode(['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "torch" not in loaded.split()


def test_a_base_that_is_no_model_is_named(tmp_path):
    with pytest.raises(outlinevec.OutlinevecError, match="not a folder"):
        find_base("./gone", tmp_path)
    with pytest.raises(outlinevec.OutlinevecError, match="not a sentence-transformers model"):
        open_network(tmp_path)


def test_bench_encode_times_each_variant(tiny_base, tmp_path, monkeypatch):
    monkeypatch.setattr(encode_speed, "MINILM", str(tiny_base.folder))
    (tmp_path / "a.md").write_text("# A\n\nThe loader writes itself to the startup folder.\n")
    rates = encode_speed.measure_encode(tmp_path, Workspace(tmp_path))
    assert list(rates) == [
        *("static", "transformer", "minilm"),
        *("sentence-transformers", "champion", "champion-int8"),
    ]
    assert all(speed.sentences > 0 and speed.queries > 0 for speed in rates.values())


def test_a_base_is_a_row_whose_vectors_are_cached(tiny_base, prepared_folder, tmp_path):
    def rows(base):
        given = prepared_folder, prepared_folder.with_name("pairs"), load_benchmarks(tmp_path, [])
        return Suite(*given, 50, VectorCache(tmp_path)).baselines([], [base]).rows

    first = rows(tiny_base)
    assert 0 < first["tiny"]["test.sections.mrr"] <= first["tiny"]["test.sections.mrr_high"]
    assert rows(replace(tiny_base, folder=tmp_path / "gone")) == first
