"""Measures whether a model can go on with a store of earlier models' vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from outlinevec.evaluation.encoders import for_queries
from outlinevec.evaluation.label_free import JUDGES, MASKED, section_retrieval
from outlinevec.evaluation.results import FEWEST_TO_DECIDE, Comparison
from outlinevec.evaluation.retrieval import interval, ranks
from outlinevec.evaluation.task import Encode
from outlinevec.models.embedder import Vectors, unit

MOST_LOST = 0.05
"""The share of its score that a store may lose, at the low end of a 95% interval."""


def holds(found: Sequence[Comparison]) -> bool:
    """Whether `Stores.compare` shows that no store is searched worse than before."""
    return bool(found) and all(
        c.low is not None and c.low >= -MOST_LOST * c.champion for c in found
    )


class Stores:
    """The label-free tasks, with queries from one model and passages from others."""

    def __init__(self, prepared: Path) -> None:
        tasks = [section_retrieval(prepared, "dev", mask=name == MASKED) for name in JUDGES]
        self.passages = tasks[0].candidates
        self.queries = [query for task in tasks for query in task.queries["dev"]]

    def compare(self, new: Encode, earlier: Sequence[Encode]) -> list[Comparison]:
        """New queries against those of each earlier model, on its store; then on a mixed one.

        `earlier` is oldest first. The list is empty if nothing can be measured.
        """
        if len(self.queries) < len(JUDGES) * FEWEST_TO_DECIDE:
            return []
        *stores, added = (unit(model(self.passages)) for model in (*earlier, new))
        if any(store.shape != added.shape for store in stores):
            return []
        asked = self._asked(new)
        found = [
            self._compared("stored", asked @ store.T, self._asked(old) @ store.T)
            for old, store in zip(earlier, stores, strict=True)
        ]
        # New vectors must not bury stored ones: half of the store is new, but no query's answer.
        places = np.arange(len(added))
        mixed = np.array(stores)[places // 2 % len(stores), places]
        answers = np.array([[min(query.answers)] for query in self.queries])
        after = np.where((places % 2 == 1) & (places != answers), asked @ added.T, asked @ mixed.T)
        return [*found, self._compared("mixed", after, self._asked(earlier[-1]) @ mixed.T)]

    def _asked(self, model: Encode) -> Vectors:
        return for_queries(model)([query.text for query in self.queries])

    def _compared(self, name: str, after: Vectors, before: Vectors) -> Comparison:
        new, old = (1 / ranks(cosines, self.queries) for cosines in (after, before))
        bounds = interval(new - old, [query.report for query in self.queries])
        return Comparison(name, float(new.mean()), float(old.mean()), *bounds)
