"""The tagger on AnnoCTR's whole reports and TRAM's sentences, beside the baselines.

Usage: python benchmarks/tagging.py DATA_DIR SCRATCH [dev | test | cost]

The catalog is ATT&CK v18.1 without the examples that cite a scored report. A tagger depends on no
corpus, so it is that of any workspace with the default base. AnnoCTR labels hardly any
sub-techniques, so for F1 one counts as its parent. SCRATCH keeps vectors and classifiers.
"""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

import numpy as np
from tagged_reports import BASE, Labelled, annoctr, attack_without, open_base, trained_without, tram

import outlinevec
from outlinevec.evaluation.benchmarks import techniques
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.models.embedder import Vectors, unit
from outlinevec.tagging.gate import choose_lessons
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.tagger import Tagger, encoder
from outlinevec.tagging.teaching import corrected

Pairs = set[tuple[int, int]]  # a sentence's place, and a group of the catalog
System = Callable[[Labelled], Pairs]
_ID = re.compile(r"\bT1\d{3}(?:[./]\d{3})?\b", re.IGNORECASE)


def without_ids(one: Labelled) -> Labelled:
    sentences = tuple(replace(s, text=_ID.sub("", s.text).strip()) for s in one.report.sentences)
    return replace(one, report=replace(one.report, sentences=sentences))


def counts(given: Set[object], gold: Set[object]) -> tuple[int, int, int]:
    return len(given & gold), len(given), len(gold)


def f1(rows: Sequence[tuple[int, int, int]]) -> float:
    right, given, wanted = np.sum(rows, axis=0)
    return float(2 * right / (given + wanted))


def shown(rows: Sequence[tuple[int, int, int]]) -> str:
    """From each report's right, given and wanted tags. ± is half a 95% interval, over reports."""
    right, given, wanted = np.sum(rows, axis=0)
    drawn = np.random.default_rng(0).choice(np.array(rows), (2000, len(rows)))
    low, high = np.quantile(list(map(f1, drawn)), [0.025, 0.975])
    figures = f"{right / max(1, given):.2f} / {right / wanted:.2f} / {f1(rows):.3f}"
    return f"{figures} ±{(high - low) / 2:.2f}"


class Bench:
    def __init__(self, tagger: Tagger) -> None:
        self.tagger, self.catalog = tagger, tagger.classifier.catalog

    def group(self, name: str) -> int:
        return self.catalog.groups[self.catalog.places[name]]

    def by_report(self, system: System, reports: Sequence[Labelled]) -> list[tuple[int, int, int]]:
        pairs = ((system(one), one.groups(self.catalog)) for one in reports)
        return [counts({g for _, g in given}, {g for _, g in gold}) for given, gold in pairs]

    def row(self, name: str, system: System, reports: Sequence[Labelled]) -> None:
        given = {id(one): system(one) for one in reports}
        by_sentence = [counts(given[id(one)], one.groups(self.catalog)) for one in reports]
        whole = self.by_report(lambda one: given[id(one)], reports)
        hidden = self.by_report(system, list(map(without_ids, reports)))
        print(f"| {name} | {shown(whole)} | {f1(hidden):.3f} | {f1(by_sentence):.3f} |", flush=True)

    def of_tagger(self, lessons: Lessons) -> System:
        tagger = replace(self.tagger, lessons=lessons)
        return lambda one: {
            (sentence.index, self.group(tag.id))
            for sentence in tagger.tag("", one.report).sentences
            for tag in sentence.tags
        }

    def stated(self, one: Labelled) -> Pairs:
        found = ((s.index, self.tagger.statements.within(s.text)[0]) for s in one.report.sentences)
        return {(n, self.catalog.groups[place]) for n, places in found for place in places}

    def cosines(self) -> Callable[[Sequence[str]], Vectors]:
        described = unit(self.tagger.encode([entry.text for entry in self.catalog.entries])).T
        return lambda texts: unit(self.tagger.encode(texts)) @ described

    def of_base(self, tuning: Sequence[Labelled]) -> System:
        """A sentence's nearest description, above the cosine that is best on `tuning`."""
        cosines, nearest = self.cosines(), dict[tuple[str, ...], list[tuple[int, float]]]()

        def above(least: float) -> System:
            def system(one: Labelled) -> Pairs:
                if (texts := tuple(s.text for s in one.report.sentences)) not in nearest:
                    rows = cosines(texts)
                    nearest[texts] = [(self.catalog.groups[r.argmax()], r.max()) for r in rows]
                return {(n, group) for n, (group, c) in enumerate(nearest[texts]) if c >= least}

            return system

        systems = map(above, np.arange(0.7, 0.9, 0.005))
        return max(systems, key=lambda system: f1(self.by_report(system, tuning)))

    def corrections(self, one: Labelled) -> Iterator[Correction]:
        """What an analyst who agrees with the labels does to the tagger's suggestions."""
        gold = one.groups(self.catalog)
        for sentence in self.tagger.tag("", one.report).sentences:
            for tag in sentence.tags:
                if (sentence.index, self.group(tag.id)) not in gold:
                    yield Correction(one.title, tag.id, sentence.text, "reject")
        for place, name in sorted(one.labels):
            if name in self.catalog.places:
                yield Correction(one.title, name, one.report.sentences[place].text, "add")

    def calibration(self, reports: Sequence[Labelled]) -> None:
        tags = [
            (found.tag.score, self.group(found.tag.id) in {g for _, g in one.groups(self.catalog)})
            for one in reports
            for found in self.tagger.tag("", one.report).findings
        ]
        for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)):
            own = [tag for tag in tags if low <= tag[0] < high]
            score, right = np.mean(own, axis=0)
            print(f"{len(own)} tags from {low}: mean score {score:.2f}, {right:.2f} are right")

    def children(self, reports: Sequence[Labelled]) -> None:
        """TRAM labels sub-techniques. Only groups in which it has labelled one are counted."""
        right = []
        for one in reports:
            gold = {name for _, name in one.labels if "." in name}
            named = (found.tag.id for found in self.tagger.tag("", one.report).findings)
            parents = {name[:5] for name in gold}
            right += [name in gold for name in named if "." in name and name[:5] in parents]
        print(f"TRAM has {np.mean(right):.2f} of {len(right)} sub-techniques that the tagger names")

    def ranking(self, benchmarks: Path, split: str) -> None:
        """Of ATT&CK v12's techniques, as in the pipeline's own TRAM and AnnoCTR tasks."""
        ids, classifier = list(techniques.active_techniques(benchmarks)), self.tagger.classifier
        places = np.array([self.catalog.places.get(name, -1) for name in ids])
        for task in (techniques.tram, techniques.annoctr):
            queries = task(benchmarks).queries[split]
            texts = [query.text for query in queries]
            ours = classifier.ranking(classifier.read(texts, self.tagger.encode))
            for name, scores in (("tagger", ours), ("base", self.cosines()(texts))):
                scores = np.where(places >= 0, scores[:, places], -1)
                best = [
                    [row[list(q.answers)].max()] for row, q in zip(scores, queries, strict=True)
                ]
                mrr = np.mean(1 / (scores >= np.array(best)).sum(axis=1))
                print(f"{task.__name__}, MRR of the {name}: {mrr:.3f}")


def cost(tagger: Tagger, reports: Sequence[Labelled], scratch: Path) -> None:
    """On the report that is nearest to 20 pages of 500 words, with no cache of vectors."""
    one = min(
        reports, key=lambda r: abs(sum(len(s.text.split()) for s in r.report.sentences) - 1e4)
    )
    outlinevec.load(BASE).save(scratch / "base")  # which then runs as a registered base does
    encode = encoder(outlinevec.load(scratch / "base"))
    texts, start = [s.text for s in one.report.sentences], time.process_time()
    encode(texts)
    middle = time.process_time()
    replace(tagger, encode=encode).tag("", one.report)
    encoding, tagging = middle - start, time.process_time() - middle
    print(f"{len(texts)} sentences: encoded in {encoding:.2f} CPU s, tagged in {tagging:.2f}")


def main(data: Path, scratch: Path, split: str = "test") -> None:
    reports, encode = annoctr(data), open_base(scratch)
    left_out = [one for one in (*reports, *tram(data)) if split == "dev" or one.split == "test"]
    folder = scratch / ("without-all" if split == "dev" else "without-test")
    bench = Bench(Tagger(trained_without(data, left_out, encode, folder), encode, BASE))
    if split == "cost":
        return cost(bench.tagger, reports, scratch)
    scored, training = ([one for one in reports if one.split == s] for s in (split, "train"))
    examples = Counter(bench.group(e.entry) for e in attack_without(data, left_out).examples)
    constant = {(-1, group) for group, _ in examples.most_common(15)}

    print("| | by report: precision / recall / F1 | F1, ids hidden | F1 by sentence |")
    bench.row("always the 15 techniques with most examples", lambda _: constant, scored)
    bench.row("the stated ids alone", bench.stated, scored)
    bench.row("the base", bench.of_base([r for r in reports if r.split != "test"]), scored)
    bench.row("the tagger", bench.of_tagger(Lessons()), scored)
    replayed = [corrected(bench.tagger, r.report, list(bench.corrections(r))) for r in training]
    order = np.random.default_rng(0).permutation(len(replayed))
    for count in (10, len(replayed)):
        choice = choose_lessons(bench.tagger, [replayed[n] for n in order[:count]], Lessons())
        bench.row(f"after {count} corrected reports", bench.of_tagger(choice.chosen), scored)
    bench.calibration(scored)
    bench.children([one for one in tram(data) if one.split == split])
    return bench.ranking(data / "benchmarks", split)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
