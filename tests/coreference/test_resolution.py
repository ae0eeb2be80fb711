import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from outlinevec.coreference import loss
from outlinevec.coreference.evidence import evidence
from outlinevec.coreference.methods import BASELINES, corrected, default, paper
from outlinevec.coreference.resolver import Resolution
from outlinevec.coreference.salience import Salience
from outlinevec.coreference.trials import NAME, Writer
from outlinevec.coreference.weights import PHRASE_COST, PRONOUN_COST, WEIGHTS
from outlinevec.document import Block, ListItem
from outlinevec.models.recurrent.targets import Batching

TWO = "We found a backdoor called Zorvex and a backdoor called Quib."
FILLER = "Nothing else was seen. " * 4


def answers(discourse, choices=None):
    choices = default(discourse, None) if choices is None else choices
    return [(one.mention, one.antecedent) for one in Resolution(discourse, choices).coreferences()]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "Zorvex is a ransomware worm. It encrypts files. The ransomware hides its key.",
            [("It", "Zorvex"), ("The ransomware", "Zorvex"), ("its", "Zorvex")],
        ),
        (
            "APT77 exploited CVE-2099-1234. The group was quick. The critical flaw is fixed.",
            [("The group", "APT77"), ("The critical flaw", "CVE-2099-1234")],
        ),
        (
            "Mr. Tom Quill met Ms. Ada Fern. She spoke. He listened.",
            [("She", "Ada Fern"), ("He", "Tom Quill")],
        ),
        (
            "Zorvex is a wiper. Quib is a loader. The wiper runs last.",
            [("The wiper", "Zorvex")],
        ),
        ("The Zorvex backdoor reads a file and deletes it.", [("it", None)]),
        ("Zorvex is a worm. The server is old. It is in Oslo.", [("It", None)]),
        ("APT77 tricks users into giving their passwords.", [("their", None)]),
        ("APT77 got the target to give their password.", [("their", None)]),
        ("APT77 is back. This group attacks the banks.", [("This group", "APT77")]),
        ("Zorvex is a worm. This strain of malware is old.", [("This strain", "Zorvex")]),
        ("We saw the Zorvex ransomware. The threat actor hid.", [("The threat actor", None)]),
        ("We saw the Zorvex ransomware. The gang hid.", [("The gang", "Zorvex")]),
        ("We saw APT77 once. So far the actors involved hide.", [("the actors", None)]),
    ],
)
def test_references_agree_with_their_antecedents(read, text, wanted):
    assert answers(read(text)) == wanted


@pytest.mark.parametrize(
    "sentence",
    [
        "It is important to patch.",
        "It is not yet clear who is behind this.",
        "It should be noted that hosts were slow.",
        "It appears that nothing was lost.",
        "It took three days to recover.",
        "Packing makes it hard to read.",
        "The malware author left.",
        "The Zorvex malware left.",
        "Our IT staff left.",
        "We like the Electrum wallet stealer.",
        "We know the old backdoor, Zorvex, well.",
    ],
)
def test_what_refers_to_nothing_is_left_alone(read, sentence):
    assert answers(read(f"Zorvex is a backdoor. {sentence}")) == []


@pytest.mark.parametrize("name", ["Zorvex", "Quib"])
def test_the_title_a_heading_or_an_introduction_decides(read, name):
    last, wanted = "The backdoor hides.", [("The backdoor", name)]
    assert answers(read(TWO, FILLER, last, title=f"A look at {name}")) == wanted
    assert answers(read(TWO, Block(name, "heading", 2), FILLER, last)) == wanted
    items = [Block(text, "list_item", item=ListItem(0, n)) for n, text in enumerate([FILLER, last])]
    assert answers(read(TWO, f"Traits of {name}:", *items)) == wanted


def test_a_close_call_is_left_open_unless_the_margin_is_lowered(read):
    discourse = read(TWO, "The backdoor hides.")
    assert answers(discourse) == [("The backdoor", None)]
    assert answers(discourse, default(discourse, None, 0)) == [("The backdoor", "Quib")]


def test_a_pronoun_is_less_sure_after_a_doubtful_one(read):
    discourse = read("Zorvex is a worm. It hides. It spreads.")
    (first, _), (second, (candidate,)) = discourse.candidates.items()
    state, doubts = Salience(discourse), []
    for lead in (0.3, 5):
        state.note(first, candidate.entity, lead)
        doubts.append(evidence(state, second, candidate)["doubt"])
    assert doubts == [pytest.approx(0.9), 0]


def test_each_baseline_follows_its_own_rule(read):
    text = "Moss is a worm. Zorvex is a worm. Zorvex hid. Zorvex ran. Quib is a worm. The worm hid."
    discourse = read(text, title="About Moss")
    chosen = {name: answers(discourse, pick(discourse))[0][1] for name, pick in BASELINES.items()}
    assert chosen == {"nearest": "Quib", "frequent": "Zorvex", "title": "Moss"}


class Losses:
    """Stands in for a model, with a loss for each name and for the sentence as it is."""

    def __init__(self, **losses):
        self.by_name = losses

    def losses(self, discourse, trials):
        return [self.by_name[one.entity.name if one else "original"] for _, one in trials]


@pytest.mark.parametrize(("original", "wanted"), [(4.0, "Zorvex"), (3.0, None), (2.0, None)])
def test_the_paper_takes_the_lowest_loss_if_it_beats_the_original(read, original, wanted):
    discourse = read(TWO, "The backdoor hides.")
    choices = paper(
        discourse, Losses(original=original, Zorvex=3.0, Quib=3.5), discourse.candidates
    )
    assert answers(discourse, choices) == [("The backdoor", wanted)]


class Costs:
    """Stands in for a model in which any name costs `prior`, and each one some more."""

    def __init__(self, prior, **more):
        self.prior, self.more = prior, more

    def costs(self, discourse, trials):
        more = (self.more[one.entity.name] if one else -self.prior for _, one in trials)
        return [loss.Cost(0, self.prior + x, self.prior) for x in more]


@pytest.mark.parametrize("prior", [1, 12])
def test_the_corrected_rule_asks_more_of_a_pronoun_and_ignores_the_prior_cost(read, prior):
    discourse = read(TWO, "The backdoor hides. It runs.")
    between = (PHRASE_COST + PRONOUN_COST) / 2
    for cost, wanted in ((0.1, ["Zorvex"] * 2), (between, ["Zorvex", None]), (8, [None] * 2)):
        choices = corrected(discourse, Costs(prior, Zorvex=cost, Quib=9), discourse.candidates)
        assert [name for _, name in answers(discourse, choices)] == wanted


def test_the_corrected_rule_leaves_two_likely_names_open(read):
    discourse = read(TWO, "The backdoor hides.")
    for rival, wanted in ((9, "Zorvex"), (PHRASE_COST - 0.4, None)):
        costs = Costs(5, Zorvex=PHRASE_COST - 0.5, Quib=rival)
        choices = corrected(discourse, costs, discourse.candidates)
        assert answers(discourse, choices) == [("The backdoor", wanted)]


def test_the_loss_settles_a_close_call(read):
    discourse = read(TWO, "The backdoor hides.")
    choices = default(discourse, Losses(Zorvex=5.0, Quib=3.0))
    assert answers(discourse, choices) == [("The backdoor", "Quib")]


def test_the_loss_is_the_networks_on_the_sentence_with_a_variable_for_the_name(read, ours):
    """Worked out apart from the scorer, with one governor. The model knows the name as a word."""
    discourse = read("Quillmoth is a loader.", "It runs.")
    ((reference, (candidate,)),) = discourse.candidates.items()
    discourse.governors[2] = [e for e in discourse.governors[2] if e.kind == "window-1"]
    (found,) = loss.Scorer(ours).costs(discourse, [(reference, candidate)])

    network, shape = ours.network, ours.network.shape
    name, *words = (ours.vocabulary.id_of(word) for word in ("quillmoth", "runs", "."))
    assert min(name, *words) > 2
    kind = shape.kinds.index("window-1")
    first = shape.vocabulary_size + kind * 2 * shape.oov_positions
    variables = [first, first + shape.oov_positions]  # its first unknown word, and its last
    with torch.no_grad():
        h = network.embed(ours._sentences(["Zzyzx is a loader."]))[None]
        capitals = torch.tensor([[[1.0, 0, 1]]])
        start = network.initial_state(h, torch.tensor([[kind]]), capitals, torch.ones(1, 1))
        states, _ = network.decoder.cell(network.words(torch.tensor([1, 0, *words])), start)
        logits = states @ network.softmax.weight.weight.T + network.softmax.bias.weight.T
        costs = -logits.log_softmax(dim=1)
    mean = (costs[0, variables].mean() + costs[[1, 2, 3], [*words, 2]].sum()) / 4
    word, any_name = (
        -(-costs[0, part]).logsumexp(0) for part in (variables, slice(shape.vocabulary_size, None))
    )
    assert found == pytest.approx((float(mean), float(word), float(any_name)), abs=1e-4)


UNKNOWN_WORDS = "qa qb qc qd qe"


@pytest.mark.parametrize(
    "naming",
    [
        "We saw a worm called Pale Heron.",
        f"We saw {UNKNOWN_WORDS} a worm called Zorvex in {UNKNOWN_WORDS}.",
        "On the host " + "and the host " * 20 + "was a worm called Zorvex.",
    ],
)
@pytest.mark.parametrize("between", ["", FILLER])
def test_every_candidate_reaches_the_decoder_as_a_variable(read, ours, naming, between):
    discourse = read(f"{naming} {between}The worm hides.")
    ((reference, (candidate,)),) = discourse.candidates.items()
    writer = Writer(discourse, ours.network.shape, ours.vocabulary)
    written = writer.write(reference, candidate)
    draw = writer.corpus([written]).draw("test", np.arange(1))
    tokens, classes, _ = ours.network.collate(
        draw, Batching(np.random.default_rng(0))
    ).target.labels
    assert written.target[written.slot] == (NAME,)
    assert classes[tokens == written.slot.start].min() >= len(ours.vocabulary)


def test_unknown_names_do_not_tie_and_batches_change_nothing(read, ours, monkeypatch):
    far = "On the host " + "and the host " * 20 + "the backdoor hides."
    discourse = read("Zorvex is a backdoor.", "We saw a worm called Quib.", FILLER, far)
    trials = [
        (ref, one) for ref, options in discourse.candidates.items() for one in (None, *options)
    ]
    together = loss.Scorer(ours).losses(discourse, trials)
    assert len(set(np.round(together, 4))) == 3
    monkeypatch.setattr(loss, "_BATCH", 1)
    np.testing.assert_allclose(loss.Scorer(ours).losses(discourse, trials), together, atol=1e-4)


def test_every_weight_is_for_evidence_that_exists(read):
    discourse = read(
        "Mr. Tom Quill and Ms. Ada Fern saw APT77. He, she, it, they and the group hid."
    )
    state = Salience(discourse)
    found = {r.form: evidence(state, r, c[0]) for r, c in discourse.candidates.items()}
    assert {f: weights.keys() - found[f].keys() for f, weights in WEIGHTS.items()} == {
        form: set() for form in found
    }


WORDS = (
    "the The it It he they a is called Zorvex APT 41 worm group of , . ( ) - 's § §1 Inc A van É"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=40))
def test_any_text_gives_mentions_that_are_where_they_say(read, ours, words):
    discourse = read("Zorvex is a worm.", " ".join(words))
    choices = default(discourse, loss.Scorer(ours))
    for found in Resolution(discourse, choices).coreferences():
        assert found.sentence[found.start : found.end] == found.mention
