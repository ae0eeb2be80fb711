import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

import outlinevec
from outlinevec.corpus.pair_kinds import KINDS as PAIR_KINDS
from outlinevec.corpus.pairs import Edges
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.suite import Suite
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import unit
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.spread import sample_texts
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.static.table import WordTable, key_of, starting_row
from outlinevec.models.transformer.embedder import open_network
from outlinevec.models.transformer.learner import TransformerLearner
from outlinevec.models.transformer.settings import TransformerSettings
from outlinevec.models.transformer.tracing import TOLERANCE
from outlinevec.models.vector_cache import VectorCache
from outlinevec.stems import language_named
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
def static_learner(pairs):
    data = StaticData(pairs, KINDS)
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


def edges_of(sentences, governors, weights, wholes):
    apart = np.zeros(len(sentences), bool)
    links = [PAIR_KINDS.index("link")] * len(sentences)
    columns = sentences, governors, sentences, weights, apart, apart, links, wholes
    return Edges(*map(np.array, columns))


@pytest.mark.parametrize(("sentences", "wholes"), [([0, 0, 1], [0, 1, 2]), ([0, 2, 1], [0, 0, 2])])
def test_a_sentences_other_governor_or_a_part_of_its_own_is_not_a_negative(sentences, wholes):
    edges = edges_of(sentences, [0, 1, 2], [1, 1, 1], wholes)
    batch = PairSampler(edges, "training").draw(30, 0, np.random.default_rng(0))
    governors = torch.tensor([[1.0, 0], [1, 0], [0, 1]])
    sentences = governors[[0, 2, 0]][batch.sentences]
    assert pair_loss(torch.cat([sentences, governors]), batch, 50) == pytest.approx(0, abs=1e-6)


def test_pairs_are_drawn_by_weight():
    edges = edges_of([0, 1], [0, 1], [1, 0.25], [0, 1])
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
    np.testing.assert_allclose(bag, np.sqrt(data.texts[rest].sum(axis=0)) * data.weights, rtol=1e-4)
    assert pairs.texts[sentence] not in pairs.written(batch.governors[column], 0, sentence)


def test_static_learns_and_its_table_gives_what_training_saw(static_learner, pairs):
    learner, data = static_learner(), static_learner()._data
    before = learner.dev_loss()
    assert train(learner, Schedule(40, 2, 200)).best.dev_loss < before - 0.1
    known = [n for n, t in enumerate(pairs.texts) if {*data.language.stems(t)} <= {*data.stems}]
    bags = data.texts[known].toarray()
    seen = unit((np.sqrt(bags) * data.weights) @ learner._rows.numpy())[bags.any(axis=1)]
    found = learner.embedder().encode(pairs.texts[n] for n in known)[bags.any(axis=1)]
    assert len(seen) > 20
    np.testing.assert_allclose(found, seen, atol=1e-3)


def test_statics_blend_scales_its_move(static_learner):
    learner = static_learner()
    start = learner.embedder().table.rows
    learner.step(1)
    move = learner.embedder().table.rows - start
    learner._settings = replace(STATIC, blend=0.25)
    assert np.abs(move).max() > 1e-3
    np.testing.assert_allclose(learner.embedder().table.rows - start, move / 4, atol=1e-4)


def test_a_name_that_no_training_saw_matches_itself_in_every_table(models):
    texts = ["Zqxloader", "They sell ZQXLOADER now.", "They sell Vrkloader now."]
    name, same, other = models["static"].encode(texts)
    assert name @ same > 0.5 > 0.2 > name @ other
    untrained = WordTable.untrained(language_named("english"))
    np.testing.assert_allclose(untrained.vectors(texts[:1]), [name])


def test_a_stems_key_and_starting_row_never_change():
    assert key_of("loader") == 5373078712223890327
    assert np.sign(starting_row("loader", 384))[[0, 1, 2, 3, -1]].tolist() == [-1, 1, -1, -1, -1]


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
    stock = SentenceTransformer(str(tmp_path / key), trust_remote_code=key != "transformer")
    stock.save(str(tmp_path / "again"), create_model_card=False)
    for opened in (stock, SentenceTransformer(str(tmp_path / "again"), trust_remote_code=True)):
        np.testing.assert_allclose(
            opened.encode(TEXTS), models[key].encode(TEXTS, truncate=True), atol=1e-5
        )
    code = "".join(file.read_text() for file in (tmp_path / key).glob("*.py"))
    assert "from outlinevec" not in code and "import outlinevec" not in code
    assert {p.suffix for p in (tmp_path / key).rglob("*")}.isdisjoint({".bin", ".pkl"})


def test_hybrids_words_count_less_in_a_long_text_and_in_one_on_another_subject(models):
    texts = ["The loader runs.", "The loader runs. " * 50, "A zebra juggles bananas."]
    first, second = np.split(models["hybrid"].encode(texts, truncate=True), [-384], axis=1)
    cosines = (unit(first) * unit(models["transformer"].encode(texts, truncate=True))).sum(axis=1)
    assert cosines == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(unit(second), models["static"].encode(texts), atol=1e-6)
    short, long, foreign = np.linalg.norm(second, axis=1) / np.linalg.norm(first, axis=1)
    assert long / short == pytest.approx(0.713, abs=1e-3)
    assert foreign / models["hybrid"].weight == pytest.approx(0.354, abs=1e-3)
    assert foreign < long


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_the_static_share_is_of_the_spread_whatever_the_bases_is(models, pairs, share):
    hybrid = join_models(models["static"], models["transformer"], share, pairs)
    samples = sample_texts(pairs)
    joined = (hybrid.join(hybrid.contextual.encode(t), hybrid.words.encode(t)) for t in samples)
    queries, passages = (np.split(vectors, [-384], axis=1) for vectors in joined)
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
