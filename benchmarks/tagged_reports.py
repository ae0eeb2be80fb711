"""AnnoCTR's and TRAM's reports with their labels, and ATT&CK without what it took from them."""

import json
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from outlinevec.corpus.overlap import words
from outlinevec.document import Annotation, Sentence
from outlinevec.evaluation.benchmarks.files import texts
from outlinevec.evaluation.benchmarks.techniques import annoctr_labels, annoctr_splits, tram_labels
from outlinevec.models.bases import find_base
from outlinevec.models.vector_cache import Encode, VectorCache
from outlinevec.structure.files import annotate_paths
from outlinevec.tagging.bundles import from_bundle
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.storing import read_classifier, write_classifier
from outlinevec.tagging.tagger import encoder
from outlinevec.tagging.training import train

BASE = "ibm-granite/granite-embedding-30m-english"


@dataclass(frozen=True)
class Labelled:
    split: str
    report: Annotation
    labels: set[tuple[int, str]]  # a sentence's place, and a technique's id in its day's ATT&CK
    title: str

    def groups(self, catalog: Catalog) -> set[tuple[int, int]]:
        """A sub-technique counts as its parent, and a revoked one as its successor."""
        known = ((n, catalog.places[name]) for n, name in self.labels if name in catalog.places)
        return {(n, catalog.groups[place]) for n, place in known}


def annoctr(data: Path) -> list[Labelled]:
    """Whole reports. A label goes to the sentence that has most of its sentence's words."""
    splits, labels = annoctr_splits(data / "benchmarks"), annoctr_labels(data / "benchmarks")
    with tempfile.TemporaryDirectory() as scratch:
        for path, content in texts(data / "benchmarks/annoctr", "*.txt"):
            if splits.get(path.stem) in ("train", "dev", "test"):
                Path(scratch, path.name).write_text(content)
        read = annotate_paths([Path(scratch)]).read
    reports = []
    for file, report in read.items():
        name, own = Path(file).stem, [set(words(s.text)) for s in report.sentences]
        gold = set()
        for label in (label for label in labels if label.report == name):
            said = set(words(label.sentence))
            overlaps = [len(said & one) / max(1, len(said | one)) for one in own]
            gold.add((int(np.argmax(overlaps)), label.answer))
        reports.append(Labelled(splits[name], report, gold, report.sentences[0].text))
    return reports


def tram(data: Path) -> list[Labelled]:
    """TRAM has only its reports' labelled sentences, and labels only 50 techniques."""
    by_report = defaultdict[tuple[str, str], dict[str, set[str]]](dict)
    for label in tram_labels(data / "benchmarks"):
        by_report[label.split, label.report].setdefault(label.sentence, set()).add(label.answer)
    return [
        Labelled(
            split,
            Annotation("", tuple(Sentence(n, text, "body") for n, text in enumerate(own)), ()),
            {(n, name) for n, names in enumerate(own.values()) for name in names},
            title,
        )
        for (split, title), own in by_report.items()
    ]


def attack_without(data: Path, reports: Sequence[Labelled]) -> Catalog:
    """No example stays that cites one of these reports, by its title or with 12 of its words."""
    with tarfile.open(data / "corpora/attack-stix.tar.xz") as archive:
        member = next(one for one in archive if "enterprise" in one.name)
        objects = json.load(archive.extractfile(member))["objects"]  # type: ignore[arg-type]
    titles = ["".join(words(report.title))[:30] for report in reports]
    runs = _runs(sentence.text for one in reports for sentence in one.report.sentences)
    cited, verdicts = set(), dict[str, bool]()
    for use in objects:
        for one in use.get("external_references", ()) if "target_ref" in use else ():
            if (name := one["source_name"]) not in verdicts:
                line = "".join(words(one.get("description", "") + one.get("url", "")))
                verdicts[name] = any(len(title) > 12 and title in line for title in titles)
            if verdicts[name] or not runs.isdisjoint(_runs([use.get("description", "")])):
                cited.add(use["id"])
    return from_bundle("ATT&CK", [item for item in objects if item["id"] not in cited])


def _runs(sentences: Iterable[str]) -> set[tuple[str, ...]]:
    return {tuple(w[n : n + 12]) for w in map(words, sentences) for n in range(len(w) - 11)}


def open_base(scratch: Path) -> Encode:
    from outlinevec.models.transformer.embedder import TransformerEmbedder

    model = TransformerEmbedder.of_base(find_base(BASE, scratch, download=True))
    return encoder(model.for_bulk(VectorCache(scratch / "vectors")))


def trained_without(
    data: Path, reports: Sequence[Labelled], encode: Encode, folder: Path
) -> Classifier:
    if not folder.exists():
        write_classifier(folder, train(attack_without(data, reports), encode, BASE))
    return read_classifier(folder)
