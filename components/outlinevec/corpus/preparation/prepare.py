"""Writes data/prepared: the documents' fates, the label-free task, and the corpus's words."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.corpus.preparation.scan import Scan
from outlinevec.corpus.preparation.selection import Selection
from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.preparation.targets import Targets
from outlinevec.corpus.prepared import FORMAT, HEADER
from outlinevec.corpus.sections import write_sections
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.vocabulary import SPECIALS, Vocabulary
from outlinevec.corpus.word_pairs import WordPairs
from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing, write_json


@dataclass(frozen=True)
class PrepareSummary:
    documents: dict[Split, int]
    targets: dict[Split, int]
    dropped_documents: dict[str, int]
    dropped_sentences: dict[str, int]
    examples_per_kind: dict[str, int]  # empty without the arrays
    vocabulary: int


def prepare(
    scan: Scan,
    selection: Selection,
    settings: PrepareSettings,
    seed: int,
    folder: Path,
    *,
    arrays: bool = True,
) -> PrepareSummary:
    """Only the recurrent families need `arrays`, which one new word can change throughout."""
    targets = Targets(scan, selection, settings, contexts=arrays)
    size, min_count = settings.vocabulary_size, settings.min_count
    vocabulary = Vocabulary.most_frequent(targets.word_counts(), size, min_count)
    counts = {split: len(found) for split, found in targets.of_split.items()}
    _require_enough(counts, vocabulary, selection)
    training, documents = targets.of_split["train"], Counter(selection.splits.values())
    per_kind = Counter(kind for target in training for kind in {k for _, k in target.governors})
    kinds = sorted(per_kind)
    summary = PrepareSummary(
        documents={split: documents[split] for split in SPLITS},
        targets=counts,
        dropped_documents={
            "benchmark report": len(selection.benchmark_reports),
            "near-copy": len(selection.near_copies),
            "no prose": len(selection.without_prose),
        },
        dropped_sentences=dict(sorted(targets.dropped.items())),
        examples_per_kind={kind: per_kind[kind] for kind in kinds},
        vocabulary=len(vocabulary) - len(SPECIALS),
    )
    with replacing(folder) as draft:
        header = {"format": FORMAT, "kinds": kinds, "max_words": settings.max_words}
        write_json(draft / HEADER, {**header, **asdict(summary)})
        _write_selection(draft / "documents.json", selection)
        selection.shares.save(draft)
        write_sections(draft, targets.asked, targets.passages, targets.dates)
        train, dev = ({target.text for target in targets.of_split[split]} for split in SPLITS[:2])
        WordPairs.of(vocabulary, map(targets.words, train), map(targets.words, dev)).save(draft)
        if arrays:
            from outlinevec.corpus.preparation.token_arrays import write_arrays  # imports gensim

            write_arrays(targets, vocabulary, kinds, settings, seed, draft)
    return summary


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
