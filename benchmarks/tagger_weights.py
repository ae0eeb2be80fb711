"""Fits the few weights of the tagger's two logistic regressions, and writes its weights.json.

Usage: python benchmarks/tagger_weights.py DATA_DIR SCRATCH

It reads AnnoCTR's training and development reports and TRAM's development reports. The classifiers
have seen no example that cites a report of either set. SCRATCH keeps vectors and classifiers.
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tagged_reports import BASE, Labelled, annoctr, attack_without, open_base, trained_without, tram

from outlinevec import tagging
from outlinevec.document import Annotation, Sentence
from outlinevec.models.embedder import Vectors
from outlinevec.models.vector_cache import Encode
from outlinevec.storage import write_json
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.evidence import Cues, Seen, Weights, report_cues, see, sentence_cues, weigh
from outlinevec.tagging.statements import Statements
from outlinevec.tagging.training import train

Case = tuple[Classifier, Labelled, Seen]
_PADDING = 4  # unlabelled sentences for each labelled one
_EXCERPT, _FREE = 6, ("nothing", "size", "bias")
_RARE, _ONE_RARE_IN, _WEAK = 0.005, 50, 0.35


def padded(labelled: Sequence[Labelled], whole: Sequence[Labelled]) -> list[Labelled]:
    """TRAM's reports, among unlabelled sentences of AnnoCTR's technical reports."""
    spare = [
        sentence
        for one in whole
        if len({name for _, name in one.labels}) >= 8
        for sentence in one.report.sentences
        if sentence.role == "body" and sentence.index not in dict(one.labels)
    ]
    random, found = np.random.default_rng(0), []
    for one in labelled:
        own = one.report.sentences
        drawn = random.permutation(len(spare))[: min(_PADDING * len(own), 200)]
        more = (Sentence(len(own) + n, spare[at].text, "body") for n, at in enumerate(drawn))
        found.append(replace(one, report=replace(one.report, sentences=(*own, *more))))
    return found


def with_excerpts(whole: Sequence[Labelled]) -> list[Labelled]:
    """A short text has fewer sentences that match by chance, so each match counts for more."""
    found = list(whole)
    for one in whole:
        for start in (len(one.report.sentences) * part // 5 for part in (1, 2, 3)):
            own = one.report.sentences[start : start + _EXCERPT]
            sentences = tuple(replace(s, index=s.index - start) for s in own)
            labels = {(n - start, name) for n, name in one.labels if 0 <= n - start < len(own)}
            found.append(replace(one, report=Annotation("", sentences, ()), labels=labels))
    return found


def smaller(catalog: Catalog, common: Sequence[str]) -> list[Catalog]:
    """Catalogs such as users have: of any size, with no examples or a few."""
    random, found = np.random.default_rng(0), []
    for size, examples in ((0, 0), (0, 3), (8, 0), (8, 0), (8, 5), (40, 0), (40, 5)):
        wanted = set(random.choice(common, size, replace=False))
        entries = [entry for entry in catalog.entries if not size or entry.id in wanted]
        own = ([e for e in catalog.examples if e.entry == entry.id] for entry in entries)
        few = tuple(e for some in own for e in some[:examples])
        found.append(Catalog(tuple(entries), few))
    return found


def cases(classifier: Classifier, reports: Sequence[Labelled], encode: Encode) -> list[Case]:
    statements = Statements(classifier.catalog, classifier.name_shares)
    return [(classifier, one, see(classifier, statements, one.report, encode)) for one in reports]


def table(cues: Cues) -> Vectors:
    return np.stack(np.broadcast_arrays(*cues.values()), axis=-1)


def regression(names: Sequence[str], rows: Sequence[Vectors]) -> dict[str, float]:
    """Each row has the cues, the answer and a weight. More of any evidence never counts against a
    tag, which keeps the weights sound for catalogs and models unlike these."""
    data = np.concatenate(rows, dtype=np.float64)
    cues, right, weight = data[:, :-2], data[:, -2], data[:, -1]

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = cues @ values
        loss = weight @ (np.logaddexp(0, logits) - right * logits) + values @ values / 6
        return loss, (weight * (expit(logits) - right)) @ cues + values / 3

    bounds = [(None if name in _FREE else 0, None) for name in names]
    values = minimize(objective, np.zeros(len(names)), jac=True, bounds=bounds).x
    return dict(zip(names, values.round(3).tolist(), strict=True))


def sentence_weights(whole: Sequence[Case]) -> dict[str, float]:
    """Nearly all pairs are plainly wrong, so a sample stands for those."""
    random, rows, names = np.random.default_rng(0), [], list[str]()
    for classifier, labelled, seen in whole:
        gold = np.zeros((len(seen.ids), len(classifier.catalog.heads)), np.float32)
        for place in labelled.groups(classifier.catalog):
            gold[place] = 1
        gold = gold[seen.places]
        for cues in sentence_cues(classifier, seen):
            right, gold, names = gold[: len(cues["name"])], gold[len(cues["name"]) :], list(cues)
            is_rare = (cues["classifier"] < np.log(_RARE)) & (right == 0) & (cues["name"] == 0)
            drawn = random.integers(_ONE_RARE_IN, size=right.shape) == 0
            weight = np.where(is_rare, drawn * np.float32(_ONE_RARE_IN), 1)
            rows.append(table({**cues, "right": right, "weight": weight})[weight > 0])
    return regression(names, rows)


def fitted(whole: Sequence[Case], partial: Sequence[Case]) -> Weights:
    """In `partial` reports, only the techniques that any of them has count as wrong."""
    marks = {"id": 1.0, "name": 0.5}  # which tell the two apart in `least`
    weights, tables, names = Weights(sentence_weights(whole), {}, marks), [], list[str]()
    judged = {name[:5] for _, labelled, _ in partial for _, name in labelled.labels}
    for number, (classifier, labelled, seen) in enumerate([*whole, *partial]):
        catalog, evidence = classifier.catalog, weigh(classifier, seen, weights)
        right = np.zeros(len(catalog.heads), np.float32)
        right[[group for _, group in labelled.groups(catalog)]] = 1
        counts = [number < len(whole) or catalog.entries[n].id in judged for n in catalog.heads]
        names = list(cues := report_cues(evidence, evidence.logits))
        stated = evidence.least * (len(seen.ids) > _EXCERPT)  # whose label may lie outside one
        more = {"right": right, "weight": np.array(counts, np.float32), "stated": stated}
        tables.append(table(cues | more))
    rows = np.concatenate(tables)
    report = regression(names, [rows[:, :-1]])
    is_weak = (expit(rows[:, :-3] @ list(report.values())) < _WEAK) & (rows[:, -2] > 0)
    shares = {n: rows[is_weak & (rows[:, -1] == mark), -3].mean() for n, mark in marks.items()}
    return Weights(weights.sentence, report, {n: round(float(v), 2) for n, v in shares.items()})


def main(data: Path, scratch: Path) -> None:
    whole, partial, encode = annoctr(data), tram(data), open_base(scratch)
    classifier = trained_without(data, [*whole, *partial], encode, scratch / "without-all")
    catalog = attack_without(data, [*whole, *partial])
    whole, partial = ([one for one in own if one.split != "test"] for own in (whole, partial))
    partial, whole = padded(partial, whole), with_excerpts(whole)
    many = fitted(cases(classifier, whole, encode), cases(classifier, partial, encode))
    common = sorted({name for one in whole for _, name in one.labels} & catalog.places.keys())
    others = [train(one, encode, BASE) for one in smaller(catalog, common)]
    few = fitted([case for one in others for case in cases(one, whole, encode)], [])
    found = {"many examples": asdict(many), "few examples": asdict(few)}
    write_json(Path(tagging.__file__).with_name("assets") / "weights.json", found)
    print(found)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
