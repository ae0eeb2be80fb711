"""Turns the annotated corpus into examples, a vocabulary and word vectors."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from outlinevec.corpus.examples import FORMAT, PREVIOUS, Examples, Ints, Texts
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.sections import Section, sections_of, write_sections
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.settings import PrepareSettings
from outlinevec.corpus.shards import read_corpus
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.text_table import KnownWords, TextTable
from outlinevec.corpus.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary
from outlinevec.corpus.word_vectors import train_cbow
from outlinevec.document import Annotation, window_kind
from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing, write_json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PrepareSummary:
    documents: dict[Split, int]
    targets: dict[Split, int]
    dropped_documents: dict[str, int]
    dropped_sentences: dict[str, int]
    examples_per_kind: dict[str, int]
    vocabulary: int


@dataclass(frozen=True, slots=True)
class _Example:
    target: int
    previous: tuple[int, ...]
    governors: tuple[tuple[int, str], ...]


def prepare(
    corpus: Path,
    selection: Selection,
    benchmarks: BenchmarkText,
    settings: PrepareSettings,
    seed: int,
    folder: Path,
) -> PrepareSummary:
    table = TextTable(benchmarks, settings.max_words)
    dropped: Counter[str] = Counter()
    examples: dict[Split, list[_Example]] = {split: [] for split in SPLITS}
    sections: list[Section] = []
    dates: dict[str, str] = {}
    trained: set[int] = set()
    uses: Counter[tuple[Split, int]] = Counter()
    for document in read_corpus(corpus):
        if (split := selection.splits.get(document.entry.identity)) is None:
            continue
        annotation = document.annotation
        if document.entry.date:
            dates[document.entry.identity] = document.entry.date
        held_out = selection.held_out_of(document) if split == "train" else {}
        found = _examples(annotation, selection, held_out, table, settings.min_words, dropped)
        for example in found:
            uses[split, example.target] += 1
            if uses[split, example.target] <= settings.max_repeats:
                examples[split].append(example)
            else:
                dropped["repeated too often"] += 1
        sections += sections_of(document, selection, lambda text: table.number(text) >= 0)
        if split == "train":
            texts_read = (s.text for s in annotation.sentences if s.role != "code")
            trained.update(table.number(text) for text in texts_read if text not in held_out)
    trained.discard(-1)

    governing = {text for example in examples["train"] for text, _ in example.governors}
    seen = {table.as_read(text) for text in trained | governing}
    for split in SPLITS[1:]:
        unseen = [item for item in examples[split] if table.as_read(item.target) not in seen]
        dropped["held out, but also in training"] += len(examples[split]) - len(unseen)
        examples[split] = unseen
    sections = [
        s for s in sections if not s.query or table.as_read(table.number(s.query)) not in seen
    ]

    vocabulary = Vocabulary.most_frequent(
        table.word_counts(trained), settings.vocabulary_size, settings.min_count
    )
    _require_enough(examples, vocabulary, selection)
    per_kind = Counter(
        kind for example in examples["train"] for kind in {kind for _, kind in example.governors}
    )
    kinds = sorted(per_kind)
    summary = PrepareSummary(
        documents={split: list(selection.splits.values()).count(split) for split in SPLITS},
        targets={split: len(examples[split]) for split in SPLITS},
        dropped_documents={
            "benchmark report": len(selection.benchmark_reports),
            "near-copy": len(selection.near_copies),
            "no prose": len(selection.without_prose),
        },
        dropped_sentences=dict(sorted(dropped.items())),
        examples_per_kind={kind: per_kind[kind] for kind in kinds},
        vocabulary=len(vocabulary) - len(SPECIALS),
    )

    log.info("training CBOW vectors for %d words", summary.vocabulary)
    known = KnownWords(table, sorted(trained), vocabulary)
    vectors = train_cbow(known, vocabulary, settings.word_size, settings.cbow_epochs, seed)
    texts = table.arrays(vocabulary, settings.oov_positions)
    with replacing(folder) as draft:
        texts.save(draft / "texts")
        for name in SPLITS:
            _pack(examples[name], kinds).save(draft / name)
        vocabulary.save(draft / "vocabulary.json")
        np.save(draft / "word_vectors.npy", vectors)
        np.save(draft / "word_counts.npy", _word_counts(texts, examples["train"], len(vocabulary)))
        write_sections(draft, sections, dates)
        _write_selection(draft / "documents.json", selection)
        header = {"format": FORMAT, "kinds": kinds, "max_words": settings.max_words}
        write_json(draft / "prepared.json", {**header, **asdict(summary)})
    return summary


def _examples(
    annotation: Annotation,
    selection: Selection,
    held_out: Collection[str],
    table: TextTable,
    min_words: int,
    dropped: Counter[str],
) -> Iterator[_Example]:
    before: dict[int, int] = {}
    governors: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    for edge in annotation.dependencies:
        withheld = edge.linked in selection.benchmark_reports or edge.text in held_out
        if withheld or (text := table.number(edge.text)) < 0:
            continue
        governors[edge.target].append((text, edge.kind))
        if edge.kind == window_kind(-1) and edge.governor is not None:
            before[edge.target] = edge.governor

    for sentence in annotation.sentences:
        if sentence.role == "code":
            dropped["code"] += 1
        elif sentence.text in held_out:
            dropped["held out to judge the models"] += 1
        elif (target := table.number(sentence.text)) < 0:
            dropped["overlaps a benchmark query"] += 1
        elif len(table.tokens[target]) < min_words:
            dropped["too short for a target"] += 1
        elif sentence.index not in before:
            # Every family must be able to predict every target, or their losses would not compare.
            dropped["no previous sentence"] += 1
        else:
            previous, place = [-1] * PREVIOUS, sentence.index
            for distance in range(PREVIOUS):
                if place in before:
                    place = before[place]
                    previous[distance] = table.number(annotation.sentences[place].text)
            yield _Example(target, tuple(previous), tuple(governors[sentence.index]))


def _require_enough(
    examples: dict[Split, list[_Example]], vocabulary: Vocabulary, selection: Selection
) -> None:
    if not examples["train"] or not examples["dev"] or len(vocabulary) < len(SPECIALS) + 2:
        raise OutlinevecError(
            f"the corpus is too small: its {len(selection.splits)} distinct documents give "
            f"{len(examples['train'])} training sentences, {len(examples['dev'])} development "
            f"sentences and {len(vocabulary) - len(SPECIALS)} repeated words; "
            "add documents, or change prepare.dev_share in params.yaml"
        )


def _pack(examples: list[_Example], kinds: list[str]) -> Examples:
    numbers = {kind: place for place, kind in enumerate(kinds)}
    texts, kind_numbers, offsets = [], [], [0]
    for example in examples:
        for text, kind in example.governors:
            if kind in numbers:  # a kind that training never saw has no matrix
                texts.append(text)
                kind_numbers.append(numbers[kind])
        offsets.append(len(texts))
    return Examples(
        np.array([example.target for example in examples], np.int32),
        np.array([example.previous for example in examples], np.int32).reshape(-1, PREVIOUS),
        np.array(offsets, np.int64),
        np.array(texts, np.int32),
        np.array(kind_numbers, np.int16),
    )


def _word_counts(texts: Texts, examples: list[_Example], size: int) -> Ints:
    uses = np.bincount([example.target for example in examples], minlength=len(texts.offsets) - 1)
    words = np.where(texts.tokens < size, texts.tokens, UNKNOWN)
    counts = np.bincount(words, np.repeat(uses, np.diff(texts.offsets)), size).astype(np.int64)
    counts[END] = len(examples)
    return counts


def _write_selection(path: Path, selection: Selection) -> None:
    fates: dict[str, str] = {
        **selection.splits,
        **dict.fromkeys(selection.benchmark_reports, "benchmark report"),
        **dict.fromkeys(selection.without_prose, "no prose"),
        **{copy: f"near-copy of {original}" for copy, original in selection.near_copies.items()},
    }
    write_json(path, dict(sorted(fates.items())))
