"""The gate on a real MLflow store, with static models whose skill is set by hand."""

import shutil
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

import outlinevec
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.judgments.ranking import Questions
from outlinevec.evaluation.judgments.records import Question
from outlinevec.evaluation.judgments.resolving import Answered
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.registry import by_hand
from outlinevec.registry.decisions import decisions, reigns
from outlinevec.registry.gate import Gate
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.rules import Rules
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, champion
from outlinevec.workspace import Workspace

pytestmark = pytest.mark.slow

NAME, SIZE = "outlinevec-static", 60
QUERIES = [Query(f"q{n}", frozenset({n})) for n in range(SIZE)]
SETS = DevelopmentSets(
    {}, {"masked": Retrieval([f"c{n}" for n in range(SIZE)], {"dev": QUERIES})}, None, {}
)
SKILLS = {"poor": 10, "fair": 30, "lucky": 31, "good": 55, "nan": 60}


def easy(size):
    """Every model that is right on `size` queries answers these."""
    return replace(SETS.label_free["masked"], queries={"dev": QUERIES[:size]})


def model(right, nan):
    """It finds the answer to the first `right` queries."""
    words = [
        *(f"{kind}{n}" for kind in "cq" for n in range(SIZE)),
        "?",
        "The loader steals cookies.",
    ]
    table = np.random.default_rng(0).normal(size=(len(words), 32)).astype(np.float32)
    table[SIZE : SIZE + right] = table[:right]
    table[-1] *= np.nan if nan else 1
    vocabulary = WordLevel({word: n for n, word in enumerate(words)}, unk_token="?")
    return StaticEmbedder(Tokenizer(vocabulary), table, "made up")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("gate"))
    store, versions = open_store(workspace), {}
    for name, right in SKILLS.items():
        model(right, name == "nan").save(workspace.models / name)
        candidate = Candidate("static", workspace.models / name, {}, [], {}, {})
        versions[name] = register(store, candidate, lambda run: None)
    return workspace, versions


class Registry:
    def __init__(self, root, versions):
        self.workspace, self.versions = Workspace(root), versions
        self.store = open_store(self.workspace)

    def offer(self, *models, name=NAME, base=None, sets=SETS, **rules):
        rules = {"agreement_floor": 0, **rules}
        gate = Gate(self.store, sets, VectorCache(self.workspace.state / "vectors"), Rules(**rules))
        gate.set_aside_saturated(self.versions.get(base))
        return gate.contest(name, [self.versions[m] for m in models], self.versions.get(base))[-1]

    def holder(self, name=NAME):
        source = champion(self.store, name).source
        return next(name for name, version in self.versions.items() if version.source == source)

    def damage(self, name):
        logged = self.versions[name].source.removeprefix("models:/")
        [weights] = (self.workspace.state / "artifacts").glob(f"**/{logged}/**/model.safetensors")
        weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))


@pytest.fixture
def registry(template, tmp_path):
    return Registry(shutil.copytree(template[0].root, tmp_path / "w"), template[1])


def test_champion_moves_only_on_a_sure_gain_and_each_decision_is_kept_once(registry):
    assert registry.offer("fair").basis == "first champion"
    for _ in range(2):
        lucky = registry.offer("lucky")
        assert lucky.against_champion[0].gain > 0
        assert (lucky.outcome, registry.holder()) == ("kept", "fair")
    assert registry.offer("poor").outcome == "kept"
    promoted = registry.offer("good")
    assert (promoted.basis, registry.holder()) == ("label-free tasks", "good")
    assert "99.92% interval" in promoted.reason  # the third challenger
    assert registry.offer("good").reason == "already champion"
    stored = decisions(registry.store, NAME)
    assert [d.outcome for d in stored] == ["promoted", "kept", "kept", "promoted"]
    assert stored[-1] == promoted
    assert reigns(stored) == {2: [(stored[0].time, promoted.time)], 4: [(promoted.time, None)]}


def test_judged_questions_bring_the_base_back_and_keep_it(registry):
    """`fair` and `good` differ on queries 30 to 54, for which people name `fair`'s first hits."""
    passages = {(text, 0): text for text in SETS.label_free["masked"].candidates}
    asked = [Answered(Question.of(query.text)) for query in QUERIES]
    for one, hits in zip(
        asked, Questions(asked, passages).hits(model(30, False).encode), strict=True
    ):
        one.answers.append(frozenset(hits[:1]))
    sets = replace(SETS, questions=Questions(asked, passages))
    assert registry.offer("good", name=OVERALL, base="fair").outcome == "promoted"
    back = registry.offer("good", name=OVERALL, base="fair", sets=sets)
    assert (back.basis, registry.holder(OVERALL)) == ("judged questions", "fair")
    assert decisions(registry.store, OVERALL)[-1] == back
    assert (
        "on 60 judged questions"
        in registry.offer("good", name=OVERALL, base="fair", sets=sets).reason
    )


def test_the_best_of_all_starts_as_the_base_model(registry):
    refused = registry.offer("poor", "lucky", name=OVERALL, base="fair")
    assert (refused.challenger, registry.holder(OVERALL)) == (f"{NAME}/3", "fair")
    assert registry.offer("lucky", "good", name=OVERALL, base="fair").against_base[0].low > 0
    assert registry.holder(OVERALL) == "good"


def test_a_run_that_trains_nothing_offers_nothing(registry):
    registry.offer("lucky", "good", name=OVERALL, base="fair")
    before = decisions(registry.store, OVERALL)
    assert registry.offer("lucky", "good", name=OVERALL, base="fair").reason == "already champion"
    assert decisions(registry.store, OVERALL) == before
    assert "challenger 2 in" in registry.offer("poor", name=OVERALL, base="fair").reason


def test_a_saturated_benchmark_does_not_blind_the_gate(registry):
    sets = replace(SETS, benchmarks={"easy": easy(30)})
    promoted = registry.offer("good", name=OVERALL, base="fair", sets=sets)
    assert (promoted.outcome, promoted.basis) == ("promoted", "label-free tasks")


def test_of_two_that_tie_the_champions_family_has_the_last_word(registry):
    sets = DevelopmentSets({}, {"masked": easy(10)}, None, {})
    registry.offer("fair", name=OVERALL)
    good = registry.versions["good"]
    other = replace(good, tags={**good.tags, "family": "transformer"})
    registry.versions = {**registry.versions, "other": other}
    for order in permutations(["other", "lucky"]):
        assert registry.offer(*order, name=OVERALL, sets=sets).challenger == f"{NAME}/3"


def test_a_champion_that_lists_words_gives_way_to_one_as_good_but_to_none_worse(
    registry, monkeypatch
):
    registry.offer("fair")
    listing = model(SKILLS["fair"], False).table
    lists = property(lambda self: np.array_equal(self.table, listing), lambda self, value: None)
    monkeypatch.setattr(StaticEmbedder, "lists_words", lists)
    assert registry.offer("poor").outcome == "kept"
    assert "lists the corpus's words" in registry.offer("lucky", tolerance=0.05).reason
    assert registry.holder() == "lucky"


def test_without_a_base_model_the_best_family_wins_until_a_better_base_comes(registry):
    assert "with no base model" in registry.offer("poor", "fair", name=OVERALL).reason
    assert registry.holder(OVERALL) == "fair"
    registry.offer("fair", name=OVERALL, base="good")
    assert registry.holder(OVERALL) == "good"


def test_a_damaged_model_neither_wins_nor_stays(registry):
    assert "finite vector" in registry.offer("nan").reason
    assert champion(registry.store, NAME) is None
    registry.offer("fair")
    registry.damage("good")
    assert "not the ones that were registered" in registry.offer("good").reason
    with pytest.raises(outlinevec.OutlinevecError, match="cannot be champion"):
        by_hand.promote(registry.store, NAME, registry.versions["good"])
    assert registry.holder() == "fair"
    registry.damage("fair")
    assert "the champion is damaged" in registry.offer("poor").reason
    assert registry.holder() == "poor"


def test_a_damaged_champion_gives_way_to_the_best_that_is_left(registry):
    registry.offer("fair")
    registry.offer("good")
    registry.damage("good")
    assert registry.offer("poor", approval="manual").outcome == "awaiting approval"
    assert registry.holder() == "good"
    registry.offer("poor")
    assert registry.holder() == "fair"


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't allocate memory"), OSError()])
def test_a_champion_that_does_not_load_here_stops_the_gate(registry, monkeypatch, error):
    def fail(*arguments):
        raise error

    registry.offer("good")
    monkeypatch.setattr(StaticEmbedder, "read", fail)
    with pytest.raises(outlinevec.OutlinevecError, match="not damaged"):
        registry.offer("poor")
    assert (registry.holder(), len(decisions(registry.store, NAME))) == ("good", 1)


def test_a_champion_of_a_later_release_stops_the_gate(registry):
    registry.offer("good")
    logged = registry.versions["good"].source.removeprefix("models:/")
    [header] = (registry.workspace.state / "artifacts").glob(f"**/{logged}/**/model.json")
    header.write_text(header.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(outlinevec.OutlinevecError, match="upgrade outlinevec"):
        registry.offer("poor")
    assert registry.holder() == "good"


def test_a_champion_that_cannot_be_fetched_is_not_taken_for_damaged(registry):
    registry.offer("good")
    logged = registry.versions["good"].source.removeprefix("models:/")
    shutil.rmtree(next((registry.workspace.state / "artifacts").glob(f"**/{logged}")))
    with pytest.raises(outlinevec.OutlinevecError, match="cannot be fetched"):
        registry.offer("poor")
    assert registry.holder() == "good"


def test_a_rollback_restores_the_vectors_and_the_next_run_does_not_undo_it(registry):
    for name in ("poor", "fair", "good"):
        registry.offer(name)
    for name in ("fair", "poor"):
        by_hand.roll_back(registry.store, NAME)
        served = outlinevec.load("static", workspace=registry.workspace.root)
        np.testing.assert_array_equal(served.table, model(SKILLS[name], False).table)
    with pytest.raises(outlinevec.OutlinevecError, match="no earlier champion"):
        by_hand.roll_back(registry.store, NAME)
    assert "unseated by hand" in registry.offer("good").reason
    by_hand.promote(registry.store, NAME, registry.versions["good"])
    assert registry.holder() == "good"


def test_manual_approval(registry):
    registry.offer("poor", approval="manual")
    assert by_hand.approve(registry.store, NAME) is None
    assert registry.offer("good", approval="manual").outcome == "awaiting approval"
    assert registry.holder() == "poor"
    assert by_hand.approve(registry.store, NAME).reason.startswith("approved by hand")
    assert registry.holder() == "good"
    assert by_hand.approve(registry.store, NAME) is None


@pytest.mark.parametrize(
    ("cut_at", "holder", "moves"),
    [("set_registered_model_alias", "poor", 1), ("set_terminated", "good", 2)],
)
def test_the_history_follows_the_alias_when_a_move_is_cut_short(
    registry, monkeypatch, cut_at, holder, moves
):
    def cut(*arguments):
        raise KeyboardInterrupt

    registry.offer("poor")
    monkeypatch.setattr(registry.store.client, cut_at, cut)
    with pytest.raises(KeyboardInterrupt):
        registry.offer("good")
    assert (registry.holder(), len(decisions(registry.store, NAME))) == (holder, moves)


def test_without_labels_a_model_far_from_its_base_is_not_promoted(registry):
    """`good` has the queries of `poor` but for 45 of 60, and those of `fair` but for 25."""
    refused = registry.offer("good", name=OVERALL, base="poor", agreement_floor=0.5)
    assert (refused.outcome, registry.holder(OVERALL)) == ("kept", "poor")
    assert "without labelled queries they must reach" in refused.reason
    registry.offer("good", name=OVERALL, base="fair", agreement_floor=0.5)
    assert registry.holder(OVERALL) == "good"
