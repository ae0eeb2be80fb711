import numpy as np
import pytest

from outlinevec.evaluation.label_free import SectionRetrieval, link_retrieval, section_retrieval
from outlinevec.evaluation.pairs import Pair
from outlinevec.evaluation.paraphrase import Paraphrase
from outlinevec.evaluation.retrieval import Query, Retrieval, interval, ranks
from outlinevec.evaluation.similarity import Similarity, soft_targets
from outlinevec.models.vector_cache import VectorCache


def constant(texts):
    return np.ones((len(texts), 2), np.float32)


def by_angle(texts):
    angles = np.array([float(text.split()[1]) for text in texts])
    return np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)


def angle_pairs(label):
    """Pairs of texts that name two angles, labelled by the gap between those."""
    rng = np.random.default_rng(0)
    return {
        split: [
            Pair(f"at {a}", f"at {a + gap}", label(gap)) for a, gap in rng.uniform(0, 1.5, (200, 2))
        ]
        for split in ("train", "dev", "test")
    }


def test_the_best_answer_counts_and_ties_count_against():
    similarity = np.array([[0.9, 0.5, 0.7, 0.1], [0.5, 0.5, 0.5, 0.1], [np.nan] * 4])
    queries = [Query("", frozenset(answers)) for answers in ({1, 2}, {0, 1}, {0})]
    assert ranks(similarity, queries).tolist() == [2, 2, 4]


def test_retrieval_by_an_encoder_and_by_bm25():
    queries = {"test": [Query("steals cookies", frozenset({1})), Query("zzz", frozenset({0}))]}
    task = Retrieval(["wipes disks", "cookies are stolen", "scans ports", "sends mail"], queries)
    assert task.score(constant)["test", "mrr"] == 1 / 4
    bm25 = task.baselines()["bm25"]
    assert bm25["test", "mrr"] == (1 + 1 / 4) / 2
    assert (bm25["test", "recall_1"], bm25["test", "recall_5"]) == (0.5, 1)


def test_the_gate_scores_sections_by_log_rank_and_the_report_keeps_mrr():
    task = SectionRetrieval(["tied"] * 10, {"dev": [Query("a", frozenset({0}))]})
    assert task.by_query(constant, "dev") == pytest.approx([0.5])
    assert task.score(constant)["dev", "mrr_high"] == pytest.approx(0.1)


def test_bm25_reads_stems_and_no_stop_words():
    texts = ["it is how they do it", "the wiped disk", "the port is open"]
    task = Retrieval(texts, {"test": [Query("how do they wipe disks", frozenset({1}))]})
    [scores] = task.bm25(task.queries["test"])
    assert (scores > 0).tolist() == [False, True, False]


def test_fusion_puts_first_what_both_rank_well():
    vectors = {"cookies": [1, 0], "mail": [1, 0.1], "stolen cookies": [1, 0.2], "ports": [0, 1]}
    task = Retrieval(list(vectors)[1:], {"test": [Query("cookies", frozenset({1}))]})

    def encode(texts):
        return np.array([vectors[text] for text in texts], np.float32)

    assert (task.score(encode)["test", "mrr"], task.score_fused(encode)["test", "mrr"]) == (0.5, 1)


def test_an_interval_is_wider_when_queries_share_reports():
    values = np.repeat([0.0, 1.0] * 5, 40)
    apart = interval(values, [str(n) for n in range(400)])
    together = interval(values, [str(n // 40) for n in range(400)])
    assert apart == pytest.approx((0.451, 0.549), abs=0.01)  # 0.5 ± 1.96 · 0.5 / √400
    assert together == pytest.approx((0.2, 0.8))


def test_the_cache_encodes_each_text_once_per_model(tmp_path):
    asked = []

    def encode(texts):
        asked.extend(texts)
        return by_angle(texts)

    cache = VectorCache(tmp_path)
    cache.wrap("one", encode)(["at 1", "at 2", "at 1"])
    texts = ["at 3", "at 2", "at 1"]
    np.testing.assert_array_equal(cache.wrap("one", encode)(texts), by_angle(texts))
    cache.wrap("other", encode)(["at 1"])
    assert asked == ["at 1", "at 2", "at 3", "at 1"]


def test_a_held_out_sentence_is_asked_for_the_page_that_it_links_to(pairs):
    task = link_retrieval(pairs, "dev")
    trained = {pairs.texts[n] for n in pairs.select("train", {"title": 1}).sentences}
    assert trained.isdisjoint(query.text for query in task.queries["dev"])
    assert task.baselines()["bm25"]["dev", "mrr"] > 3 / len(task.candidates)


def test_soft_targets_keep_the_score_as_their_mean():
    rows, classes, weights = soft_targets(np.array([3.6, 5.0]))
    assert sorted(zip(rows, classes, weights.round(6), strict=True)) == [
        (0, 3, 0.4),
        (0, 4, 0.6),
        (1, 5, 1.0),
    ]


def test_similarity_tells_a_good_encoder_from_a_useless_one():
    task = Similarity(angle_pairs(lambda gap: 5 - gap * 3))
    good = task.score(by_angle) | task.probe(by_angle)
    assert good["test", "cosine_spearman"] > 0.999
    assert good["test", "probe_pearson"] > 0.95
    assert set((task.score(constant) | task.probe(constant)).values()) == {0.0}


def test_paraphrase_beside_the_majority_class():
    task = Paraphrase(angle_pairs(lambda gap: float(gap < 1)))
    majority = task.baselines()["majority"]["test", "accuracy"]
    assert majority == pytest.approx(task.labels("test").mean())
    assert task.probe(by_angle)["test", "accuracy"] > 0.9 > majority


def test_a_held_out_sentence_is_not_in_its_own_section(prepared_folder):
    task = section_retrieval(prepared_folder, "dev")
    assert len(task.candidates) > len(task.queries["dev"]) > 3
    assert not any(query.text in text for query in task.queries["dev"] for text in task.candidates)
