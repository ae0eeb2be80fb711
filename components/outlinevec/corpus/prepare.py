"""Turns the annotated corpus into what the models are trained and judged on, a shard at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import chain, compress
from pathlib import Path

import numpy as np

from outlinevec.corpus.examples import FORMAT
from outlinevec.corpus.kept import Kept
from outlinevec.corpus.keys import Numbering, among
from outlinevec.corpus.sections import Section, write_sections
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.settings import PrepareSettings
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.survey import Survey
from outlinevec.corpus.targets import Asked, Passages
from outlinevec.corpus.vocabulary import SPECIALS, Vocabulary
from outlinevec.corpus.word_pairs import Rows, WordPairs
from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing, write_json


@dataclass(frozen=True)
class PrepareSummary:
    documents: dict[Split, int]
    targets: dict[Split, int]
    dropped_documents: dict[str, int]
    dropped_sentences: dict[str, int]
    examples_per_kind: dict[str, int]
    vocabulary: int


def prepare(
    survey: Survey,
    selection: Selection,
    settings: PrepareSettings,
    seed: int,
    folder: Path,
    *,
    arrays: bool = True,
) -> PrepareSummary:
    """Only the recurrent families need `arrays`, which one new word can change throughout."""
    kept = Kept(survey, selection, settings)
    size, min_count = settings.vocabulary_size, settings.min_count
    vocabulary = Vocabulary.most_frequent(kept.word_counts(), size, min_count)
    targets, per_kind = kept.counts()
    _require_enough(targets, vocabulary, selection)
    kinds, documents = sorted(per_kind), Counter(selection.splits.values())
    summary = PrepareSummary(
        documents={split: documents[split] for split in SPLITS},
        targets=targets,
        dropped_documents={
            "benchmark report": len(selection.benchmark_reports),
            "near-copy": len(selection.near_copies),
            "no prose": len(selection.without_prose),
        },
        dropped_sentences=dict(sorted(kept.dropped.items())),
        examples_per_kind={kind: per_kind[kind] for kind in kinds},
        vocabulary=len(vocabulary) - len(SPECIALS),
    )
    with replacing(folder) as draft:
        header = {"format": FORMAT, "kinds": kinds, "max_words": settings.max_words}
        write_json(draft / "prepared.json", {**header, **asdict(summary)})
        _write_selection(draft / "documents.json", selection)
        selection.shares.save(draft)
        _write_sections(kept, draft)
        train, dev = (_words(kept, split, vocabulary, settings.max_words) for split in SPLITS[:2])
        WordPairs.of(vocabulary, train, dev).save(draft)
        if arrays:
            from outlinevec.corpus.token_arrays import write_arrays  # which imports gensim

            write_arrays(kept, vocabulary, kinds, settings, seed, draft)
    return summary


def _write_sections(kept: Kept, folder: Path) -> None:
    def asked() -> Iterator[tuple[Section, str | None]]:
        for part in kept:
            found = part.found.read(Asked)
            dated = zip(found.sections(), found.dates, strict=True)
            yield from compress(dated, ~among(found.as_read, kept.seen))

    others = chain.from_iterable(part.found.read(Passages).sections() for part in kept)
    dates = {section.document: date for section, date in asked() if date}
    write_sections(folder, lambda: (section for section, _ in asked()), others, dates)


def _words(kept: Kept, split: Split, vocabulary: Vocabulary, max_words: int) -> Iterator[Rows]:
    """Of a split's distinct targets."""
    texts = Numbering(part.keys.keys[part.texts(split)] for part in kept)
    for part in kept:
        own = np.unique(part.texts(split))
        tokens, lengths = part.tokens.of(own[texts.add(part.keys.keys[own])], max_words)
        yield part.word_ids(vocabulary)[tokens], lengths


def _require_enough(
    targets: dict[Split, int], vocabulary: Vocabulary, selection: Selection
) -> None:
    if not targets["train"] or not targets["dev"] or len(vocabulary) < len(SPECIALS) + 2:
        raise OutlinevecError(
            f"the corpus is too small: its {len(selection.splits)} distinct documents give "
            f"{targets['train']} training sentences, {targets['dev']} development "
            f"sentences and {len(vocabulary) - len(SPECIALS)} repeated words; "
            "add documents, or change prepare.dev_share in params.yaml"
        )


def _write_selection(path: Path, selection: Selection) -> None:
    fates: dict[str, str] = {
        **selection.splits,
        **dict.fromkeys(selection.benchmark_reports, "benchmark report"),
        **dict.fromkeys(selection.without_prose, "no prose"),
        **{copy: f"near-copy of {original}" for copy, original in selection.near_copies.items()},
    }
    write_json(path, dict(sorted(fates.items())))
