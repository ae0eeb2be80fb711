"""Tasks for any corpus: a held-out sentence retrieves its own passage, or what it links to."""

from collections import defaultdict
from pathlib import Path

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Section, masked, read_sections
from outlinevec.corpus.splits import Split, position
from outlinevec.evaluation.retrieval import Query, Retrieval

SECTIONS, MASKED, LINKS = "sections", "masked", "links"
JUDGES = {MASKED: 0.8, SECTIONS: 0.2}
"""The weights of the mean that can promote a model. At these, its verdicts agree with people's."""

_LINKS = {"link": 1, "table": 1}
_MOST_QUERIES = 300
_OTHER_PAGES = 200
_LEAD = 2


def section_retrieval(prepared: Path, split: Split, *, mask: bool = False) -> Retrieval:
    sections = read_sections(prepared)
    return _retrieval([s for s in sections if s.split == split], sections, split, mask)


def recent_retrieval(prepared: Path) -> Retrieval:
    """The masked task, on the development sentences of the newest documents."""
    return _retrieval(read_sections(prepared, "recent"), read_sections(prepared), "dev", True)


def _retrieval(asked: list[Section], others: list[Section], split: Split, mask: bool) -> Retrieval:
    places = {t: place for place, t in enumerate(dict.fromkeys(s.text for s in others + asked))}
    queries = [
        Query(s.query, frozenset({places[s.text]}), s.document)
        for s in (masked(asked, list(places)) if mask else asked)
    ]
    return Retrieval(list(places), {split: queries})


def link_retrieval(pairs: Pairs, split: Split) -> Retrieval:
    """The candidates are the right pages, and a sample of others that training pages link to."""
    edges = pairs.select(split, _LINKS)
    answers: defaultdict[str, set[str]] = defaultdict(set)
    reports: dict[str, str] = {}
    for sentence, page, document in zip(
        edges.sentences, edges.governors, edges.documents, strict=True
    ):
        answers[pairs.texts[sentence]].add(pairs.written(page, _LEAD))
        reports[pairs.texts[sentence]] = pairs.documents[document][0]
    asked = sorted(answers, key=position)[:_MOST_QUERIES]
    linked = {pairs.written(page, _LEAD) for page in set(pairs.select("train", _LINKS).governors)}
    others = sorted(linked, key=position)[:_OTHER_PAGES]
    candidates = sorted({*others, *(page for text in asked for page in answers[text])})
    places = {text: place for place, text in enumerate(candidates)}
    queries = [
        Query(text, frozenset(places[page] for page in answers[text]), reports[text])
        for text in asked
    ]
    return Retrieval(candidates, {split: queries})
