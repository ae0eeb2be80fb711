"""Decides which targets stay, with a look at all the shards, and counts their words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outlinevec.corpus.keys import Numbering, Repeats, among, distinct
from outlinevec.corpus.records import Column, numbers, spans
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.settings import PrepareSettings
from outlinevec.corpus.shard_cache import Cached
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.survey import Keys, Survey, Tokens
from outlinevec.corpus.targets import Targets, find_targets
from outlinevec.corpus.vocabulary import Vocabulary
from outlinevec.progress import counted


@dataclass(frozen=True)
class Part:
    """One shard. What it reads stays in memory only as long as this object does."""

    surveyed: Cached
    found: Cached
    kept: Column  # by target

    @cached_property
    def keys(self) -> Keys:
        return self.surveyed.read(Keys)

    @cached_property
    def tokens(self) -> Tokens:
        return self.surveyed.read(Tokens)

    @cached_property
    def targets(self) -> Targets:
        return self.found.read(Targets)

    def rows(self, split: Split) -> Column:
        return np.flatnonzero(self.kept & (self.targets.splits == SPLITS.index(split)))

    def texts(self, split: Split) -> Column:
        return np.asarray(self.targets.targets[self.rows(split)])

    def governors(self, split: Split) -> tuple[Column, Column]:
        """Their places in `targets`, and for each which of the split's targets it governs."""
        rows, counts = self.rows(split), self.targets.governor_counts
        places = spans((np.cumsum(counts) - counts)[rows], counts[rows])
        return places, np.repeat(np.arange(len(rows)), counts[rows])

    def word_ids(self, vocabulary: Vocabulary) -> Column:
        return numbers(map(vocabulary.id_of, self.tokens.words))

    def uses(self) -> Column:
        """A key for each target, which differs from split to split."""
        return self.keys.keys[self.targets.targets] ^ self.targets.splits.astype(np.uint64)


class Kept:
    """Going through it gives each shard's `Part`."""

    def __init__(self, survey: Survey, selection: Selection, settings: PrepareSettings) -> None:
        self.dropped = Counter[str]()
        self._parts = []
        for shard in counted(survey.shards, len(survey.shards), "shards searched for targets"):
            found = find_targets(survey, shard, selection, settings.min_words)
            own = found.read(Targets)
            self.dropped.update(dict(zip(own.reasons, own.reason_counts.tolist(), strict=True)))
            self._parts.append(Part(shard.found, found, np.ones(len(own.targets), np.bool_)))

        repeats = Repeats(settings.max_repeats, (part.uses() for part in self))
        for part in self:
            part.kept[:] = repeats.allowed(part.uses())
            self.dropped += {"repeated too often": int((~part.kept).sum())}

        self.seen = distinct(map(_seen, self))
        for part in self:
            held_out = part.kept & (part.targets.splits != SPLITS.index("train"))
            again = held_out & among(part.keys.as_read[part.targets.targets], self.seen)
            part.kept[again] = False
            self.dropped["held out, but also in training"] += int(again.sum())

    def __iter__(self) -> Iterator[Part]:
        return map(replace, self._parts)

    def counts(self) -> tuple[dict[Split, int], Counter[str]]:
        """The targets in each split, and the training targets that have each kind of governor."""
        targets, per_kind = dict.fromkeys(SPLITS, 0), Counter[str]()
        for part in self:
            for split in SPLITS:
                targets[split] += len(part.rows(split))
            places, rows = part.governors("train")
            has = np.zeros((len(part.kept), len(part.targets.kinds)), np.bool_)
            has[rows, part.targets.governor_kinds[places]] = True
            per_kind += dict(zip(part.targets.kinds, has.sum(axis=0).tolist(), strict=True))
        return targets, per_kind

    def word_counts(self) -> Counter[str]:
        """In the distinct texts that are trained on."""
        texts = Numbering(part.keys.keys[part.targets.trained] for part in self)
        counts: Counter[str] = Counter()
        for part in self:
            trained = part.targets.trained
            tokens, _ = part.tokens.of(trained[texts.add(part.keys.keys[trained])])
            words, found = np.unique(tokens, return_counts=True)
            for word, times in zip(part.tokens.words[words], found.tolist(), strict=True):
                counts[word.lower()] += times
        return counts


def _seen(part: Part) -> Column:
    governing = part.targets.governor_texts[part.governors("train")[0]]
    return np.asarray(part.keys.as_read[np.union1d(part.targets.trained, governing)])
