"""Three tasks on AnnoCTR's reports: labelled references, masked names, and entity spans."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from outlinevec.coreference.clauses import is_adverb, is_verb
from outlinevec.coreference.scoring.alignment import Aligned
from outlinevec.coreference.scoring.labelled import Labelled, Place
from outlinevec.coreference.words import PREPOSITIONS, SUBORDINATORS
from outlinevec.document import Annotation
from outlinevec.evaluation.benchmarks.files import Absent, records, table
from outlinevec.sources.files import read_path
from outlinevec.sources.found import Found

_TYPES = {"MALWARE": "malware", "GROUP": "group", "TOOL": "tool"}
_PARTS = {"dev": ("train", "dev"), "test": ("test",)}  # nothing is trained, so `train` is `dev` too
_BEFORE = re.compile(r"(?:(\w+) |([.,!?] |\n))\Z")
_AFTER = re.compile(r" (\w+)|([.,]\s|['’]s )")

_aligned = cache(Aligned)


class Mention(NamedTuple):
    start: int
    end: int
    type: str
    link: str


class Report(NamedTuple):
    name: str
    text: str
    mentions: list[Mention]


@cache
def reports(benchmarks: Path, split: str) -> list[Report]:
    """As stored, byte for byte. A split is in splits.tsv or, as published, is a folder's name."""
    if not (folder := benchmarks / "annoctr").is_dir():
        raise Absent("annoctr is not in data/benchmarks; `outlinevec data fetch` gets it")
    stored = {Path(f.path): f.content for f in read_path(folder) if isinstance(f, Found)}
    texts = {path: content for path, content in stored.items() if path.suffix == ".txt"}
    splits = {path.stem: path.parent.name for path in texts}
    if (folder / "splits.tsv").exists():
        splits = {row[0]: row[1] for row in table(folder, "splits.tsv")}
    links = {path.stem: content for path, content in stored.items() if path.match("linking/*.json")}
    chosen = {p.stem: texts[p].decode() for p in texts if splits.get(p.stem) in _PARTS[split]}
    return [
        Report(name, text, sorted(set(_mentions(text, links.get(name, b"").decode()))))
        for name, text in sorted(chosen.items())
    ]


def _mentions(text: str, linking: str) -> Iterator[Mention]:
    """A row gives its sentence and the next, not an offset. Equal rows take successive places."""
    seen: Counter[tuple[str, ...]] = Counter()
    for row in records(linking):
        if kind := _TYPES.get(row["entity_type"]):
            left, name, following = row["_context_left"], row["mention"], row["sentence_right"]
            sentence = re.escape(left + name + row["_context_right"])
            found = list(re.finditer(rf"{sentence}(?=\s*{re.escape(following or '')})", text))
            found = found or list(re.finditer(sentence, text))
            if not found:
                continue
            start = found[seen[sentence, left, following] % len(found)].start() + len(left)
            seen[sentence, left, following] += 1
            yield Mention(start, start + len(name), kind, row["label_link"] or name)


def security(benchmarks: Path, split: str) -> Iterator[Labelled]:
    """The model-labelled references that ship with the package."""
    labels = files("outlinevec.coreference") / "labels" / "annoctr.jsonl"
    texts = {report.name: report.text for report in reports(benchmarks, split)}
    for row in records(labels.read_text(encoding="utf-8")):
        if row["split"] not in _PARTS[split]:
            continue
        text = texts.get(row["report"], "")
        if hashlib.sha256(text.encode()).hexdigest() != row["sha256"]:
            raise ValueError(f"{row['report']} is missing, or is not the text that was labelled")
        aligned = _aligned(text)
        yield Labelled(
            aligned.annotation,
            [[text[start:end] for start, end in entity["names"]] for entity in row["entities"]],
            [entity["type"] for entity in row["entities"]],
            {
                aligned.place(a, b): entity
                for a, b, entity in row["references"]
                if entity is not None
            },
            aligned.places(*row["span"]),
            [aligned.place(*unsure) for unsure in row["unsure"]],
        )


def masked(benchmarks: Path, split: str) -> Iterator[Labelled]:
    """Of an entity's later mentions that are whole noun phrases, every other one is masked."""
    for report in reports(benchmarks, split):
        mentions: defaultdict[str, list[Mention]] = defaultdict(list)
        for mention in report.mentions:
            mentions[mention.link].append(mention)
        entities = list(mentions.values())
        hidden = sorted(
            (mention, number)
            for number, (_, *later) in enumerate(entities)
            for mention in [one for one in later if _stands_alone(report.text, one)][::2]
        )
        text, done, masks = "", 0, {}
        for mention, number in hidden:
            if mention.start >= done:
                text += report.text[done : mention.start]
                phrase = (
                    f"{'The' if re.search(r'([.!?] |[^ ])$', text[-2:]) else 'the'} {mention.type}"
                )
                masks[len(text), len(text) + len(phrase)] = number
                text, done = text + phrase, mention.end
        if masks:
            aligned = Aligned(text + report.text[done:])
            places = {aligned.place(*mask): number for mask, number in masks.items()}
            yield Labelled(
                aligned.annotation,
                [{report.text[one.start : one.end] for one in entity} for entity in entities],
                [entity[0].type for entity in entities],
                places,
                list(places),
            )


def _stands_alone(text: str, mention: Mention) -> bool:
    """Not "a new X sample", "called X" or "X, Y and Z", which a phrase cannot replace."""
    before = _BEFORE.search(text[max(0, mention.start - 20) : mention.start])
    after = _AFTER.match(text, mention.end)
    if not before or not after or before[1] in ("as", "like", "including", "and"):
        return False
    verb = bool(after[1]) and after[1].islower() and (is_verb(after[1]) or is_adverb(after[1]))
    if before[2]:
        return verb
    opens = before[1].lower() in PREPOSITIONS | SUBORDINATORS
    return opens and (verb or bool(after[2]) or after[1] in PREPOSITIONS)


def entity_spans(
    benchmarks: Path, split: str
) -> Iterator[tuple[Annotation, set[tuple[Place, str]]]]:
    for report in reports(benchmarks, split):
        aligned = _aligned(report.text)
        yield aligned.annotation, {(aligned.place(m.start, m.end), m.type) for m in report.mentions}
