"""`tag` on AnnoCTR's whole reports, untagged sentences included, beside the base model and BM25.

Usage: python benchmarks/tagging.py WORKSPACE MODEL [SPLIT]

WORKSPACE is a `security` one. All three go through the same tagger, with the same background.
AnnoCTR labels techniques and hardly any sub-techniques, so a sub-technique counts as its parent.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import bm25s
import numpy as np

import outlinevec
from outlinevec.corpus.overlap import words
from outlinevec.evaluation.benchmarks.files import texts
from outlinevec.evaluation.benchmarks.techniques import annoctr_labels, annoctr_splits
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.structure.files import AnnotatedSentence, annotate_paths
from outlinevec.tagging.background import background_of
from outlinevec.tagging.catalogs import read_catalog
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.tagger import Tagger, open_tagger
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params

Report = list[AnnotatedSentence]
Pairs = set[tuple[int, str]]  # a sentence's place, and a technique


def reports(workspace: Workspace, split: str, catalog: Catalog) -> Iterator[tuple[Report, Pairs]]:
    """A label goes to the sentence that has most of its sentence's words."""
    splits, labels = annoctr_splits(workspace.benchmarks), annoctr_labels(workspace.benchmarks)
    known = {entry.id for entry in catalog.entries}
    with tempfile.TemporaryDirectory() as scratch:
        for path, content in texts(workspace.benchmarks / "annoctr", "*.txt"):
            if splits.get(path.stem) == split:
                Path(scratch, path.name).write_text(content)
        read = list(annotate_paths([Path(scratch)]).documents())
    for report in read:
        own, gold = [set(words(sentence.text)) for sentence in report], set()
        for label in labels:
            if label.report == Path(report[0].document).stem and label.answer in known:
                said = set(words(label.sentence))
                overlaps = [len(said & one) / max(1, len(said | one)) for one in own]
                gold.add((int(np.argmax(overlaps)), label.answer[:5]))
        yield report, gold


def by_bm25(catalog: Catalog, workspace: Workspace) -> Tagger:
    index = bm25s.BM25()
    index.index([words(entry.text) for entry in catalog.entries], show_progress=False)

    def matches(asked: Sequence[str]) -> Vectors:
        return np.array([index.get_scores_from_ids(index.get_tokens_ids(words(t))) for t in asked])

    return Tagger(catalog, matches, matches(background_of(workspace)), "BM25")


def shown(counts: Sequence[tuple[int, int, int]]) -> str:
    """From each report's right, given and wanted tags. ± is half a 95% interval, over reports."""
    right, given, wanted = np.sum(counts, axis=0)
    drawn = np.random.default_rng(0).choice(np.array(counts), (2000, len(counts))).sum(axis=1)
    low, high = np.quantile(2 * drawn[:, 0] / drawn[:, 1:].sum(axis=1), [0.025, 0.975])
    f1 = f"{2 * right / (given + wanted):.3f} ±{(high - low) / 2:.2f}"
    return f"{right / max(1, given):.3f} | {right / wanted:.3f} | {f1}"


def row(tagger: Tagger, labelled: Sequence[tuple[Report, Pairs]]) -> str:
    by_sentence, by_report, silent = [], [], []
    for report, gold in labelled:
        tagged = tagger.tag([s.text for s in report], [s.role for s in report])
        given = {(s.index, tag.id[:5]) for s in tagged for tag in s.tags}
        by_sentence.append((len(given & gold), len(given), len(gold)))
        found, wanted = ({name for _, name in pairs} for pairs in (given, gold))
        by_report.append((len(found & wanted), len(found), len(wanted)))
        silent += [not s.tags for s in tagged if s.index not in dict(gold)]
    return f"{shown(by_sentence)} | {shown(by_report)} | {np.mean(silent):.0%}"


def main(workspace: Workspace, name: str, split: str = "test") -> None:
    catalog = read_catalog(next(workspace.benchmarks.glob("attack/enterprise-v12.0.json*")))
    labelled = list(reports(workspace, split, catalog))
    print(f"{len(labelled)} reports, {sum(len(report) for report, _ in labelled)} sentences")
    print("| | sentence P | R | F1 | report P | R | F1 | silent where unlabelled |")
    model = outlinevec.load(name, workspace=workspace.root)
    base = find_base(read_params(workspace).base_models[0], workspace.root)
    with tempfile.TemporaryDirectory() as scratch:
        TransformerEmbedder.of_base(base).save(Path(scratch, "base"))
        unadapted: Embedder = outlinevec.load(Path(scratch, "base"))
        for label, tagger in (
            (model.key, open_tagger(model, catalog, workspace)),
            (f"{model.key}, built-in background", open_tagger(model, catalog, None)),
            (base.label, open_tagger(unadapted, catalog, workspace)),
            ("BM25", by_bm25(catalog, workspace)),
        ):
            print(f"| {label} | {row(tagger, labelled)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), *sys.argv[2:])
