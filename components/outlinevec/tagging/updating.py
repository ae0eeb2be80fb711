"""Brings the pipeline's tagger up to date with its catalog, its base and the corrections."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.corpus.shards import CorpusDocument
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.models.vector_cache import Encode
from outlinevec.storage import replacing, write_json
from outlinevec.tagging import storing
from outlinevec.tagging.catalogs import digest_of, read_catalog
from outlinevec.tagging.gate import Choice, choose_classifier, choose_lessons
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.storing import Decision
from outlinevec.tagging.tagger import Tagger
from outlinevec.tagging.teaching import corrected
from outlinevec.tagging.training import train


@dataclass(frozen=True)
class Inputs:
    """`fingerprint` changes with the catalog, the base and the code. `open_base` takes a name."""

    catalog: Path
    base: str
    fingerprint: str
    open_base: Callable[[str], Encode]


def update_tagger(
    folder: Path,
    inputs: Inputs,
    corrections: Sequence[Correction],
    corpus: Iterable[CorpusDocument],
) -> Decision | None:
    """None if nothing has changed. The classifier is trained only for a new fingerprint."""
    by_document = defaultdict[str, list[Correction]](list)
    for one in corrections:
        by_document[one.document].append(one)
    documents = [
        one for one in (corpus if corrections else ()) if one.entry.identity in by_document
    ]
    read = [(one.entry.content_hash, by_document[one.entry.identity]) for one in documents]
    taught_by, last = (
        hashlib.sha256(ascii(read).encode()).hexdigest(),
        storing.read_decision(folder),
    )
    if last and (last.fingerprint, last.taught_by) == (inputs.fingerprint, taught_by):
        return None

    old = storing.read_classifier(folder) if last else None
    if old and last and last.fingerprint == inputs.fingerprint:
        first = Choice(old, {})
    else:
        encode = inputs.open_base(inputs.base)
        new = train(read_catalog(inputs.catalog), encode, inputs.base)
        first = choose_classifier(new, old, encode)
    classifier = first.chosen
    tagger = Tagger(classifier, inputs.open_base(classifier.base), "")
    known = classifier.catalog.places
    reports = [
        corrected(tagger, document.annotation, own)
        for document in documents
        if (own := [one for one in by_document[document.entry.identity] if one.tag in known])
    ]
    stays = old and old.version == classifier.version
    second = choose_lessons(tagger, reports, storing.read_lessons(folder) if stays else Lessons())

    decision = Decision(
        tagger=Tagger(classifier, tagger.encode, "", second.chosen).version,
        catalog=digest_of(inputs.catalog),
        fingerprint=inputs.fingerprint,
        taught_by=taught_by,
        scores=first.scores | second.scores,
        refusals=list(filter(None, [first.refusal, second.refusal])),
    )
    with replacing(folder) as draft:
        storing.write_classifier(draft, classifier)
        storing.write_lessons(draft, second.chosen)
        write_json(draft / storing.DECISION, {"format": storing.FORMAT, **asdict(decision)})
    return decision
