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

MOST_LOST = {"stored": 0.05, "mixed": 0.05, "buried": 0.1}
"""The share of its score that each may lose, at the low end of a 95% interval."""


def holds(found: Sequence[Comparison]) -> bool:
    """Whether `Stores.compare` shows that no store is searched worse than before."""
    return bool(found) and all(
        one.low is not None and one.low >= -MOST_LOST[one.name] * one.champion for one in found
    )


class Stores:
    """The label-free tasks, with queries from one model and passages from others."""

    def __init__(self, prepared: Path) -> None:
        tasks = [section_retrieval(prepared, "dev", mask=name == MASKED) for name in JUDGES]
        self.passages = tasks[0].candidates
        self.queries = [query for task in tasks for query in task.queries["dev"]]

    def compare(self, new: Encode, earlier: Sequence[Encode]) -> list[Comparison]:
        """New queries against those of each `earlier` model, oldest first, on that one's store.

        Then come a `mixed` store, half of which is new, and the same with every answer stored,
        which new vectors may have `buried`. The list is empty if nothing can be measured.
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
        places = np.arange(len(added))
        kept = np.array(stores)[places // 2 % len(stores), places]
        before, old, fresh = self._asked(earlier[-1]) @ kept.T, asked @ kept.T, asked @ added.T
        is_new = places % 2 == 1
        is_other = places != np.array([[min(query.answers)] for query in self.queries])
        return [
            *found,
            self._compared("mixed", np.where(is_new, fresh, old), before),
            self._compared("buried", np.where(is_new & is_other, fresh, old), before),
        ]

    def _asked(self, model: Encode) -> Vectors:
        return for_queries(model)([query.text for query in self.queries])

    def _compared(self, name: str, after: Vectors, before: Vectors) -> Comparison:
        new, old = (1 / ranks(cosines, self.queries) for cosines in (after, before))
        bounds = interval(new - old, [query.report for query in self.queries])
        return Comparison(name, float(new.mean()), float(old.mean()), *bounds)
