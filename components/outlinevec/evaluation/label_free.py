"""Tasks for any corpus: a held-out sentence retrieves its own passage, or what it links to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Part, is_tuning, log_rank, read_trial
from outlinevec.corpus.splits import Split, position
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import LINKS as LINKS
from outlinevec.evaluation.results import MASKED as MASKED
from outlinevec.evaluation.results import SECTIONS as SECTIONS
from outlinevec.evaluation.retrieval import Query, Retrieval

JUDGES = {MASKED: 0.5, SECTIONS: 0.5}
"""The weights of the mean that can promote a model. At these, its verdicts agree with people's."""

_FEWEST_DOCUMENTS, _MOST_OF_A_DOCUMENT = 30, 10
_LINKS = {"link": 1, "table": 1}
_MOST_QUERIES = 300
_OTHER_PAGES = 200
_LEAD = 2


class SectionRetrieval(Retrieval):
    metric: ClassVar[str] = "log_rank"

    def measure(self, similarity: Floats, queries: Sequence[Query]) -> dict[str, Floats]:
        found = super().measure(similarity, queries)
        return {**found, self.metric: log_rank(found[Retrieval.metric])}


def section_retrieval(prepared: Path, part: Part, *, mask: bool = False) -> Retrieval:
    """Queries are resampled by document, and those of a document that has many by passage."""
    trial = read_trial(prepared, part).masked() if mask else read_trial(prepared, part)
    sizes = Counter(section.document for section in trial.asked)
    most = max(_MOST_OF_A_DOCUMENT, len(trial.asked) / _FEWEST_DOCUMENTS)
    queries = [
        Query(s.query, frozenset({place}), s.document if sizes[s.document] <= most else str(place))
        for s, place in zip(trial.asked, trial.answers(), strict=True)
    ]
    return SectionRetrieval(trial.passages, {"test" if part == "test" else "dev": queries})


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
    own = (text for text in answers if split == "test" or not is_tuning(text))
    asked = sorted(own, key=position)[:_MOST_QUERIES]
    linked = {pairs.written(page, _LEAD) for page in set(pairs.select("train", _LINKS).governors)}
    others = sorted(linked, key=position)[:_OTHER_PAGES]
    candidates = sorted({*others, *(page for text in asked for page in answers[text])})
    places = {text: place for place, text in enumerate(candidates)}
    queries = [
        Query(text, frozenset(places[page] for page in answers[text]), reports[text])
        for text in asked
    ]
    return Retrieval(candidates, {split: queries})
