"""Learns everything from a corpus's documents, going on from what is known already."""

import heapq
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from outlinevec.coreference.discourse import WINDOWS, Discourse
from outlinevec.coreference.gazetteer import Gazetteer, name_files
from outlinevec.coreference.learned import Learned, Weights, learned_file, weighed
from outlinevec.coreference.learning.fitting import FEWEST_DOCUMENTS, Example, fit
from outlinevec.coreference.learning.masking import PROSE
from outlinevec.coreference.learning.names import learn_names
from outlinevec.coreference.learning.references import masked_examples, slot_examples
from outlinevec.coreference.mentions import Tokens
from outlinevec.coreference.scoring.annoctr import reports
from outlinevec.corpus.overlap import BenchmarkText, HeldOutText
from outlinevec.corpus.shards import CorpusDocument, read_corpus
from outlinevec.corpus.splits import position
from outlinevec.document import Annotation, Dependency, window_kind
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.models.embedder import Embedder
from outlinevec.progress import counted
from outlinevec.workspace import Workspace

MOST_DOCUMENTS, MOST_SENTENCES = 1000, 300
_FEWEST_SENTENCES = 5  # of prose in a document
_CHECKED_ON = 5  # every fifth document
_MASKS_PULL, _SLOTS_PULL = 5.0, 2.0


@dataclass(frozen=True)
class Lesson:
    """`before` and `after` are the shares of the `checked` masks that are answered rightly, by
    the known weights and by weights that were learned without those masks' documents."""

    learned: Learned
    documents: int
    masks: int
    checked: int
    before: float
    after: float


def learn_in(
    workspace: Workspace, benchmarks: Iterable[str], names: Sequence[Path], model: Embedder | None
) -> Lesson:
    """Always from the shipped weights, so that a document that has left the corpus leaves them."""
    documents = sample(read_corpus(workspace.corpus), evaluation_reports(workspace, benchmarks))
    if len(documents) < FEWEST_DOCUMENTS:
        raise OutlinevecError(
            f"{workspace.corpus} has {len(documents)} documents with prose that no benchmark asks "
            f"about, and learning needs {FEWEST_DOCUMENTS}; add documents and run `outlinevec run`"
        )
    lesson = learn(documents, Gazetteer(name_files(workspace, names)), model)
    lesson.learned.save(learned_file(workspace))
    return lesson


def evaluation_reports(workspace: Workspace, benchmarks: Iterable[str]) -> BenchmarkText:
    """Those of the benchmarks, and all of AnnoCTR's that have labels for coreference."""
    tasks = load_benchmarks(workspace.benchmarks, benchmarks).tasks.values()
    splits = ("dev", "test") if (workspace.benchmarks / "annoctr").is_dir() else ()
    labelled = [one.text for split in splits for one in reports(workspace.benchmarks, split)]
    return BenchmarkText([*(task.held_out() for task in tasks), HeldOutText(reports=labelled)])


def sample(documents: Iterable[CorpusDocument], held_out: BenchmarkText) -> list[Annotation]:
    """Those with the lowest hashes, so that the sample changes little as the corpus grows."""
    usable = (
        (position(one.entry.identity), one.entry.identity, _opening(one.annotation))
        for one in documents
        if sum(s.role in PROSE for s in one.annotation.sentences) >= _FEWEST_SENTENCES
        and not held_out.is_report(
            " ".join(s.text for s in one.annotation.sentences if s.role != "title")
        )
    )
    return [one for *_, one in heapq.nsmallest(MOST_DOCUMENTS, usable, lambda row: row[:2])]


def _opening(annotation: Annotation) -> Annotation:
    """Its first sentences, with the windows that the resolver reads, whichever the corpus has."""
    sentences = annotation.sentences[:MOST_SENTENCES]
    edges = [
        edge
        for edge in annotation.dependencies
        if not edge.kind.startswith("window")
        and max(edge.target, edge.governor or 0) < len(sentences)
    ]
    prose = [sentence for sentence in sentences if sentence.role != "code"]
    edges += [
        Dependency(target.index, window_kind(offset), other.text, other.index)
        for offset in WINDOWS
        for at, target in enumerate(prose)
        if 0 <= at + offset < len(prose) and (other := prose[at + offset])
    ]
    return replace(annotation, sentences=sentences, dependencies=tuple(edges))


def learn(documents: Sequence[Annotation], gazetteer: Gazetteer, model: Embedder | None) -> Lesson:
    """It goes on from `gazetteer.learned`, so a small corpus changes little."""
    taught = copy(gazetteer)
    taught.learned = learn_names([list(map(Tokens, d.sentences)) for d in documents], gazetteer)
    masks: list[Example] = []
    slots: list[Example] = []
    for number, document in enumerate(counted(documents, len(documents), "documents masked")):
        discourse = Discourse(document, taught)
        masks += masked_examples(number, discourse, model)
        slots += slot_examples(number, discourse)
    known = taught.learned.weights
    checked = [one for one in masks if one.document % _CHECKED_ON == 0]
    trial = fit([one for one in masks if one.document % _CHECKED_ON], known, _MASKS_PULL)
    weights = fit(slots, fit(masks, known, _MASKS_PULL), _SLOTS_PULL)
    shares = _accuracy(checked, known), _accuracy(checked, trial)
    learned = replace(taught.learned, weights=weights)
    return Lesson(learned, len(documents), len(masks), len(checked), *shares)


def _accuracy(examples: Sequence[Example], weights: Weights) -> float:
    right = 0
    for _, options, answer in examples:
        scores = [weighed(weights.get(table, {}), evidence) for table, evidence in options]
        right += answer == (scores.index(max(scores)) if max(scores) > 0 else None)
    return right / max(1, len(examples))
