"""Judged questions as the gate asks them: each model ranks the corpus's passages by cosine."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlinevec.corpus.passages import cut
from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import position
from outlinevec.evaluation.encoders import for_queries
from outlinevec.evaluation.judgments.records import Judged
from outlinevec.evaluation.judgments.resolving import Answered, Place, resolve
from outlinevec.evaluation.judgments.scoring import CUTOFF, Floats, score
from outlinevec.evaluation.task import Encode
from outlinevec.models.embedder import unit

Hits = Sequence[Sequence[Place]]
"""One model's, for each question."""

_MOST_OTHERS = 10_000  # passages of documents that nobody has judged


@dataclass(frozen=True)
class Questions:
    asked: list[Answered]
    passages: dict[Place, str]

    @classmethod
    def of(cls, judged: Judged, corpus: Iterable[CorpusDocument]) -> Self | None:
        """None if no question has an answer in the corpus."""
        if not (named := {judgment.document for judgment in judged.judgments}):
            return None
        own: dict[str, list[str]] = {}
        passages: dict[Place, str] = {}

        def others() -> Iterator[tuple[Place, str]]:
            for document in corpus:
                name, parts = document.entry.identity, cut(document.annotation)
                placed = (((name, number), part.text) for number, part in enumerate(parts))
                if name in named:
                    texts = [sentence.text for sentence in document.annotation.sentences]
                    own[name] = [" ".join(texts[n] for n in part.span) for part in parts]
                    passages.update(placed)
                else:
                    yield from placed

        sample = heapq.nsmallest(_MOST_OTHERS, others(), lambda placed: position(placed[1]))
        asked = [one for one in resolve(judged, lambda name: own.get(name, [])) if one.answers]
        return cls(asked, passages | dict(sample)) if asked else None

    def hits(self, encode: Encode) -> Hits:
        places, vectors = list(self.passages), unit(encode(list(self.passages.values())))
        queries = for_queries(encode)([one.question.text for one in self.asked])
        best = (np.argsort(-(vectors @ query), stable=True)[:CUTOFF] for query in queries)
        return [[places[row] for row in rows] for rows in best]

    def scores(self, new: Hits, old: Hits) -> tuple[Floats, Floats]:
        """nDCG@10 by question. Two models are scored together, to be fair to unjudged hits."""
        both = [{"new": ours, "old": theirs} for ours, theirs in zip(new, old, strict=True)]
        marks = score(list(zip(self.asked, both, strict=True)), ("new", "old"))
        return marks["new"].ndcg_10, marks["old"].ndcg_10
