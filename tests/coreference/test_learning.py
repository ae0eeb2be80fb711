import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import outlinevec
from outlinevec.coreference.discourse import Discourse
from outlinevec.coreference.gazetteer import Gazetteer
from outlinevec.coreference.learned import Learned, learned_file, read_learned, shipped
from outlinevec.coreference.learning.corpus import evaluation_reports, learn, sample
from outlinevec.coreference.learning.fitting import Example, fit
from outlinevec.coreference.learning.masking import masked, phrase_masks, pronoun_masks
from outlinevec.coreference.methods import default
from outlinevec.coreference.salience import Salience
from outlinevec.coreference.topics import Topics
from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Block, Document
from outlinevec.errors import OutlinevecError
from outlinevec.sources.manifest import Entry
from outlinevec.storage import write_text
from outlinevec.structure import annotate_document
from outlinevec_flows.cli import app
from outlinevec_flows.config.params import read_params
from outlinevec_flows.versioning.objects import open_objects
from outlinevec_flows.workspace.creation import create_workspace
from outlinevec_flows.workspace.removal.derived import derived_paths


def document(number, text):
    annotation = annotate_document(Document((Block(text),), "Notes"), "notes", [-1])
    return CorpusDocument(Entry(f"d{number}", "0", "posts", f"d{number}", None, None), annotation)


def corpus(size=30):
    """Only malware "smelts", only a file "shimmers", and Quibbet is always a stealer."""
    text = (
        "Zorv{0} is a worm. We found a file. The file shimmers daily. Zorv{0} smelts hosts. "
        "Zorv{0} smelts disks. The file shimmers again. We saw the Quibbet stealer. {1}"
    )
    secret = "Zorv0 hunter2s hosts. We use the word swordfish here."
    return [document(n, text.format(n, "" if n else secret)) for n in range(size)]


def masks_of(discourse, masks):
    changed, answers = masked(discourse, masks(Salience(discourse)))
    return [(changed.text(span), entity and entity.name) for span, entity in answers.items()]


def test_repeated_names_have_answers_and_other_things_have_none(read):
    discourse = read(
        "Zorvex is a worm. We found a file. The file holds Zorvex's key. The Zorvex worm spreads. "
        "Then a loader runs."
    )
    assert masks_of(discourse, pronoun_masks) == [("It", None), ("its", "Zorvex"), ("It", "Zorvex")]
    assert masks_of(discourse, phrase_masks) == [
        ("The malware", None),
        ("The worm", "Zorvex"),
        ("the loader", None),
    ]


WORDS = "The the a Zorvex Zorvex APT77 worm file runs is of 's . , - ( é İ"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=30), st.sampled_from([" ", ""]))
def test_masks_and_the_names_that_are_left_are_where_they_say(read, words, space):
    discourse = read(
        "Zorvex is a worm. We found a file.", " ".join(words).replace(" -", space + "-")
    )
    names = {discourse.text(span) for entity in discourse.entities for span in entity.mentions}
    for masks in (pronoun_masks(Salience(discourse)), phrase_masks(Salience(discourse))):
        changed, answers = masked(discourse, masks)
        assert {changed.text(span).lower() for span in answers} <= {one.words for one in masks}
        assert {changed.text(span) for e in changed.entities for span in e.mentions} <= names


def test_fitting_finds_the_odds_and_stays_near_what_is_known_without_evidence():
    examples = [Example(n, [("t", {"x": 1})], 0 if n % 4 else None) for n in range(400)]
    known = {"t": {"x": -2.0, "unseen": 1.5}}
    assert fit(examples, known, 0.01)["t"] == {
        "x": pytest.approx(math.log(3), abs=0.01),
        "unseen": 1.5,
    }
    assert fit(examples[1:2], known, 50)["t"]["x"] == pytest.approx(-2, abs=0.03)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    workspace = create_workspace(tmp_path_factory.mktemp("w"), "own", [])
    return learn(sample(corpus(), evaluation_reports(workspace, [])), Gazetteer(), None)


def leads(text, learned):
    discourse = Discourse(document(0, text).annotation, Gazetteer(learned=learned))
    return [choice.margin for choice in default(discourse, None).values()]


def test_a_corpus_teaches_what_malware_does(lesson):
    text = "Moss9 is a worm. We found a file. It {} at night."
    before, after = (
        [leads(text.format(verb), learned)[0] for verb in ("smelts", "shimmers")]
        for learned in (shipped(), lesson.learned)
    )
    assert before[0] == pytest.approx(before[1])
    assert after[0] > after[1] + 2
    assert lesson.after >= lesson.before > 0


def test_a_corpus_teaches_a_name_that_has_no_cue_here(lesson):
    text = "We looked at Quibbet, and at Moss. Nobody fears the stealer."
    assert (leads(text, shipped()), len(leads(text, lesson.learned))) == ([], 1)


def test_a_name_that_is_ordinary_elsewhere_needs_more_than_a_stray_cue():
    learned = Learned(ordinary=frozenset({"quib"}))
    assert leads("We saw a Quib bot. The bot hid.", Learned())
    assert not leads("We saw a Quib bot. The bot hid.", learned)
    assert leads("We saw a bot called Quib. The bot hid.", learned)


def test_a_word_of_one_document_is_not_stored(lesson, tmp_path):
    lesson.learned.save(tmp_path / "learned.json")
    stored = (tmp_path / "learned.json").read_text()
    assert "smelt" in stored
    assert not any(word in stored for word in ("hunter2", "swordfish", "zorv"))
    assert read_learned(tmp_path / "learned.json") == lesson.learned


class Letters:
    """Stands in for a model: texts are alike if they share long words."""

    dimension = 3

    def encode(self, texts):
        rows = [[word in text for word in ("wallet", "printer", "")] for text in texts]
        return np.array(rows, np.float32).reshape(-1, 3)


@pytest.mark.parametrize(("topic", "wanted"), [("wallet", "Zorvex"), ("printer", "Quib")])
def test_vectors_favour_the_entity_whose_sentences_are_on_the_topic(read, topic, wanted):
    discourse = read(
        "Zorvex is a worm for wallets. Quib is a worm for printers.", f"The worm wants a {topic}."
    )
    ((reference, candidates),) = discourse.candidates.items()
    topics, here = Topics(discourse, Letters()), reference.span.sentence
    found = {c.entity.name: topics.evidence(here, c.entity, c.mention.sentence) for c in candidates}
    assert max(found, key=lambda name: found[name]["likeness"]) == wanted
    with_vectors, without = (default(discourse, None, 1, one)[reference] for one in (topics, None))
    assert with_vectors.margin != without.margin


def run(workspace, *options):
    arguments = ["-C", workspace.root, "coref", *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_workspace_learns_uses_and_forgets_its_own_weights(tmp_path):
    workspace, note = create_workspace(tmp_path / "w", "own", []), tmp_path / "note.txt"
    write_text(note, "We looked at Quibbet, and at Moss. Nobody fears the stealer.")
    assert run(workspace).exit_code == 2
    with pytest.raises(OutlinevecError, match="outlinevec run"):
        run(workspace, "--learn")
    write_corpus(workspace.corpus, corpus(2), [])
    with pytest.raises(OutlinevecError, match="has 2 documents"):
        run(workspace, "--learn")
    assert outlinevec.coref(note, workspace=workspace.root) == []

    write_corpus(workspace.corpus, corpus(8), [])
    assert "in 8 documents" in run(workspace, "--learn").stderr
    assert json.loads(run(workspace, note, "--json").stdout)["mention"] == "the stealer"
    with open_objects(workspace) as objects:
        dropped = derived_paths(workspace, read_params(workspace), (), objects)
    assert learned_file(workspace).parent in dropped


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "weig', "is damaged"),
        ("[1]", "is damaged"),
        ('{"format": 1, "weights": {"it": {"prior": "high"}}}', "is damaged"),
        ('{"format": 1, "weights": {"it": {"prior": NaN}}}', "is damaged"),
        ('{"format": 2}', "has format 2"),
    ],
)
def test_a_bad_file_of_weights_is_refused_by_name(tmp_path, content, message):
    write_text(tmp_path / "learned.json", content)
    with pytest.raises(OutlinevecError, match=rf"learned\.json {message}"):
        read_learned(tmp_path / "learned.json")


@pytest.mark.parametrize("split", ["train", "test"])
def test_no_report_with_labels_is_learned_from(tmp_path, split):
    workspace = create_workspace(tmp_path, "own", [])
    report = " ".join(f"Host number {n} was hit on day {7 * n} by the worm." for n in range(20))
    write_text(workspace.benchmarks / f"annoctr/text/{split}/report.txt", report)
    documents = [*corpus(3), document(9, report)]
    assert len(sample(documents, evaluation_reports(workspace, []))) == 3
