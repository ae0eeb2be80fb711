"""Tasks for any corpus: a held-out sentence retrieves its own section, or what it links to."""

from collections import defaultdict
from pathlib import Path

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Section, read_sections
from outlinevec.corpus.splits import Split, position
from outlinevec.evaluation.retrieval import Query, Retrieval

_LINKS = {"link": 1, "table": 1}
_MOST_QUERIES = 300
_OTHER_PAGES = 200
_LEAD = 2


def section_retrieval(prepared: Path, split: Split) -> Retrieval:
    """Training sections are among the candidates, so that a small corpus has some to confuse."""
    return _sections([s for s in read_sections(prepared) if s.split in (split, "train")], split)


def recent_retrieval(prepared: Path) -> Retrieval:
    """The same task, on every section of the newest development documents."""
    others = [s for s in read_sections(prepared) if s.split == "train"]
    return _sections([*others, *read_sections(prepared, "recent")], "dev")


def _sections(sections: list[Section], split: Split) -> Retrieval:
    places = {text: place for place, text in enumerate(dict.fromkeys(s.text for s in sections))}
    queries = [
        Query(s.query, frozenset({places[s.text]}), s.document)
        for s in sections
        if s.split == split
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
