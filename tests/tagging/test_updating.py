import json

import numpy as np
import pytest

from outlinevec.corpus.shards import CorpusDocument
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.sources.manifest import Entry
from outlinevec.tagging.storing import read_classifier, read_lessons
from outlinevec.tagging.tagger import Tagger
from outlinevec.tagging.updating import Inputs, update_tagger

DEEDS = {"A1": "wipes every disk", "A2": "steals saved logins", "A3": "mines some coins"}
SLANG = "Then the office weather delayed their week."


@pytest.fixture
def update(tmp_path, encode, report):
    def run(fingerprint, corrections=(), shuffled=False):
        random, lines = np.random.default_rng(0), []
        for name, deed in DEEDS.items():
            deeds = random.choice(list(DEEDS.values()), 300) if shuffled else [deed] * 300
            examples = [f"It {one} in case {name}{n}x." for n, one in enumerate(deeds)]
            lines.append(json.dumps({"id": name, "name": f"n{name}", "examples": examples}))
        (tmp_path / "c.jsonl").write_text("\n".join(lines))
        text = report(SLANG, "It steals saved logins in case.")
        corpus = [CorpusDocument(Entry(f"d{n}", "", "", ""), text) for n in range(8)]
        inputs = Inputs(tmp_path / "c.jsonl", "words", fingerprint, lambda _: encode)
        return update_tagger(tmp_path / "t", inputs, corrections, corpus)

    return run


def test_a_worse_tagger_does_not_replace_a_better_one(update, tmp_path):
    first = update("1")
    assert first.scores["held_out_mrr"] > 0.95 and not first.refusals
    assert update("1") is None
    worse = update("2", shuffled=True)
    assert "MRR" in worse.refusals[0] and worse.scores["mrr_gain"] < -0.1
    assert worse.tagger == first.tagger == read_classifier(tmp_path / "t").version
    assert not update("3").refusals


def test_corrections_teach_the_next_tagger_until_they_go(update, tmp_path, encode, report):
    def found():
        tagger = Tagger(read_classifier(tmp_path / "t"), encode, "", read_lessons(tmp_path / "t"))
        text = report(SLANG.replace("Then", "Now"), "It steals saved logins in case.")
        return [one.tag.id for one in tagger.tag("new", text).findings]

    first = update("1")
    assert found() == ["A2"]
    said = [("A1", SLANG, "add"), ("A2", "", "reject")]
    taught = update("1", [Correction(f"d{n}", *one) for n in range(8) for one in said])
    assert found() == ["A1"] and taught.tagger != first.tagger
    assert taught.scores["report_error"] < taught.scores["report_error_untaught"]
    assert update("1").tagger == first.tagger and found() == ["A2"]


def test_lessons_that_err_more_than_none_are_refused(update):
    """Each fold says the opposite of most of the others."""
    first = update("1")
    said = [Correction(f"d{n}", "A2", "", "reject" if n % 2 else "accept") for n in range(2)]
    said += [Correction(f"d{n}", "A1", SLANG, "reject" if n % 2 else "add") for n in range(2)]
    refused = update("1", said)
    assert refused.refusals and refused.tagger == first.tagger
