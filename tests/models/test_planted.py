"""From documents to trained networks, which must learn what was planted in their structure.

The step at which a network begins to use its context varies with rounding, so each trains until it
has learnt, up to a limit. A miswired one never does.
"""

from itertools import count, islice

import pytest
from planted import claim_loss, copied, swapped
from planted_corpus import least_loss, planted

from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.training.settings import Schedule

pytestmark = pytest.mark.slow

SETTINGS = RecurrentSettings(32, "adam", learning_rate=0.02, batch_size=32)
MOST_STEPS, STEPS_BETWEEN_LOOKS = 1500, 50


def faults_after_training(key, corpus, faults):
    learner, steps = RecurrentLearner(key, corpus, SETTINGS, Schedule(MOST_STEPS), 0), count(1)
    for _ in range(MOST_STEPS // STEPS_BETWEEN_LOOKS):
        for step in islice(steps, STEPS_BETWEEN_LOOKS):
            learner.step(step)
        if not (found := next(faults(learner.network, corpus), None)):
            break
    return found


def faults_of_ours(network, corpus):
    loss = claim_loss(network, corpus)
    if not least_loss("pages", "ours") - 0.05 < loss < least_loss("pages", "ours-dep") - 1:
        yield f"a claim costs {loss:.2f} nats"
    if min(shares := copied(network, corpus)) < 0.95:
        yield f"the shares of names copied are {shares}"
    for kind in ("title", "heading2", "window-1", "heading3"):
        rise = claim_loss(network, swapped(corpus, kind)) - loss
        if (rise > 0.5) == (kind == "heading3"):
            yield f"another claim's {kind} adds {rise:.2f} nats"


def faults_of_cse2(network, corpus):
    if (loss := claim_loss(network, corpus)) > least_loss("dialogues", "cse1") - 0.5:
        yield f"a claim costs {loss:.2f} nats"


def test_ours_reads_each_governor_but_the_noise_and_copies_unseen_names(tmp_path):
    corpus = planted("pages", 100, 0, tmp_path)
    assert faults_after_training("ours", corpus, faults_of_ours) is None


def test_cse2_reaches_a_cue_that_is_beyond_cse1(tmp_path):
    corpus = planted("dialogues", 60, 0, tmp_path)
    assert faults_after_training("cse2", corpus, faults_of_cse2) is None
