"""Moves `champion`, only ever to a model that is surely better on development data.

Champion and challenger are both loaded from the registry and scored now, since a stored score may
be from other data, and a model that does not load must not win.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.comparison import DevelopmentScores, DevelopmentSets, embedding_fault
from outlinevec.evaluation.encoders import cached
from outlinevec.evaluation.results import Comparison
from outlinevec.models.embedder import Embedder
from outlinevec.models.loading import is_newer, load_folder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.registry.decisions import UNCHANGED, Decision, attempt_of, decisions, enact
from outlinevec.registry.rules import Rules, Verdict
from outlinevec.registry.store import Store
from outlinevec.registry.versions import (
    OVERALL,
    WITHDRAWN,
    Version,
    champion,
    fetched,
    find_version,
    is_intact,
    version_under,
    versions,
)

_CHANGED = "its files are not the ones that were registered"
_SAFER = "the champion lists the corpus's words, so a model that lists none need only be as good"


def open_sound(store: Store, version: Version) -> Embedder | str:
    """The registered model, or what is wrong with it.

    Whole files that do not load raise, as a store that is away does: the model is not at fault.
    """
    with fetched(store.uri, version.uri) as folder:
        if not (is_intact(version, folder) or is_newer(folder)):
            return _CHANGED
        try:
            model = load_folder(folder)
            return embedding_fault(model) or model
        except (OutlinevecError, MemoryError) as error:
            cause = str(error.__cause__ or error).replace(str(folder), version.uri)
            raise _stop(version, cause or "out of memory") from error


def _stop(version: Version, cause: str) -> OutlinevecError:
    return OutlinevecError(
        f"{version.label} cannot be used here ({cause:.200}), though it is not damaged; "
        "no champion was changed, so mend the cause and run again"
    )


class Gate:
    def __init__(
        self, store: Store, sets: DevelopmentSets, vectors: VectorCache, rules: Rules
    ) -> None:
        self._store, self.sets, self._vectors, self._rules = store, sets, vectors, rules
        self._marked: dict[str, DevelopmentScores | str] = {}
        self._listing: set[str] = set()

    def set_aside_saturated(self, base: Version | None) -> None:
        """The base model and the champion show it, so that no challenger chooses its own judge."""
        in_use = map(self.marks, filter(None, [base, champion(self._store, OVERALL)]))
        basis = self.sets.basis
        self.sets = self.sets.without_saturated([m for m in in_use if not isinstance(m, str)])
        if self.sets.basis != basis:
            self._marked.clear()  # without labels, there is more to measure

    def contest(
        self, name: str, challengers: Sequence[Version], base: Version | None = None
    ) -> list[Decision]:
        """Offer the challengers, best first, to the registered model `name`, until one passes.

        The last decision is the outcome. `base` is the first champion, a rival after that,
        and the model that no later champion may be much worse than.
        """
        holder, made = champion(self._store, name), []
        if holder and self._vacancy(holder):  # a poor challenger must not inherit
            challengers = [*challengers, *self._earlier_champions(name, challengers)]
        waits = holder is not None and self._rules.approval == "manual"
        if base is not None and self._vacancy(holder) and not waits:
            made.append(self._offer(name, base, holder, base))
            holder = champion(self._store, name)

        reigning = holder and next((v for v in challengers if _same(v, holder)), None)
        refused: list[Decision] = []
        for rival in self._rivals(challengers, base, holder):
            decision = self._offer(name, rival, holder, base)
            if decision.outcome != "kept":
                return [*made, *refused, decision]
            refused.insert(0, decision)
        # The best of the run's own models has the last word.
        refused.sort(key=lambda decision: base is None or decision.challenger != base.label)
        if holder is None or not reigning:
            return [*made, *refused]
        number, against_base = holder.number, self._compare(holder, base)
        unchanged = Decision(
            name, "kept", UNCHANGED, self.sets.basis, reigning.label, number, number
        )
        return [*made, *refused, replace(unchanged, against_base=against_base)]

    def _rivals(
        self, challengers: Sequence[Version], base: Version | None, holder: Version | None
    ) -> list[Version]:
        """Best first. On a tie the champion's family leads, and then a model before its parts.

        The base model, and the models that were trained along with the champion, have lost to it
        before. They are offered again only if they now score above it. Those that judged
        questions show to be better than the champion come before all others.
        """
        rivals = [version for version in (*reversed(challengers), base) if version]
        if holder is None:
            return sorted(rivals, key=self._merit, reverse=True)
        beaten = rivals if any(_same(version, holder) for version in challengers) else [base]
        merit, lead = self._merit, partial(self._sure_lead, holder)
        rivals = [v for v in rivals if v not in beaten or merit(v) > merit(holder) or lead(v)]
        return sorted(rivals, key=lambda v: (-lead(v), -merit(v), v.family != holder.family))

    def _sure_lead(self, holder: Version, rival: Version) -> float:
        """On judged questions; 0 if there is none."""
        new, old = self.marks(rival), self.marks(holder)
        if isinstance(new, str) or isinstance(old, str):
            return 0
        found = self.sets.on_questions(new, old, self._rules.confidence)
        return max([0, *(one.low or 0 for one in found)])

    def _offer(
        self, name: str, rival: Version, holder: Version | None, base: Version | None
    ) -> Decision:
        sides = self._compare(rival, holder), self._compare(rival, base)
        known = find_version(self._store, name, rival.model_hash or "")
        vacancy = self._vacancy(holder)
        former = holder.number if holder else None
        offer = Decision(name, "kept", "", "", rival.label, former, former, *sides)
        if isinstance(fault := self.marks(rival), str):
            verdict = Verdict(False, "loading", f"the challenger is damaged: {fault}")
        elif vacancy:
            verdict = Verdict(True, "first champion", vacancy)
        elif known is not None and WITHDRAWN in known.tags:
            verdict = Verdict(False, "by hand", "the challenger was unseated by hand")
        else:
            attempt = attempt_of(decisions(self._store, name), offer)
            agreement = self._agreement(rival, base)
            rules = self._rules
            if holder and self._is_safer(rival, holder):
                rules = replace(rules, min_gain=-rules.tolerance)
            verdict = rules.judge(self.sets.basis, *sides, agreement, attempt, self.sets.aside)
            if verdict.passed and rules is not self._rules:
                verdict = replace(verdict, reason=f"{_SAFER}: {verdict.reason}")

        reason = verdict.reason
        if name == OVERALL and base is None:
            reason += f"; with no base model, the best family on {self.sets.basis} wins"
        decision = replace(offer, reason=reason, basis=verdict.basis, setback=verdict.setback)
        if verdict.passed:
            winner = version_under(self._store, name, rival)
            if self._rules.approval == "manual" and holder is not None:
                decision = replace(decision, outcome="awaiting approval")
            else:
                decision = replace(decision, outcome="promoted", champion=winner.number)
        return enact(self._store, decision)

    def _is_safer(self, rival: Version, holder: Version) -> bool:
        listing = holder.source in self._listing and rival.source not in self._listing
        return listing and rival.family == holder.family

    def _vacancy(self, holder: Version | None) -> str | None:
        if holder is None:
            return "there was none before"
        if isinstance(fault := self.marks(holder), str) and fault != _CHANGED:
            raise _stop(holder, fault)  # these very files embedded well when it was promoted
        return f"the champion is damaged: {fault}" if isinstance(fault, str) else None

    def _earlier_champions(self, name: str, known: Sequence[Version]) -> list[Version]:
        reigned = {one.former for one in decisions(self._store, name) if one.moves}
        return [
            version
            for version in versions(self._store, name)
            if version.number in reigned
            and WITHDRAWN not in version.tags
            and not any(_same(version, other) for other in known)
        ]

    def try_champions(self, names: Sequence[str]) -> None:
        """Raise now, before anything is decided, if one of them cannot be scored."""
        for name in names:
            self._vacancy(champion(self._store, name))

    def marks(self, version: Version) -> DevelopmentScores | str:
        """A model's scores, or what is wrong with it."""
        if version.source not in self._marked:
            model = open_sound(self._store, version)
            if not isinstance(model, str) and model.lists_words:
                self._listing.add(version.source)
            self._marked[version.source] = (
                model
                if isinstance(model, str)
                else self.sets.mark(cached(self._vectors, version.vector_key, lambda: model))
            )
        return self._marked[version.source]

    def _merit(self, version: Version) -> float:
        return -1 if isinstance(marks := self.marks(version), str) else self.sets.merit(marks)

    def _agreement(self, version: Version, base: Version | None) -> float | None:
        own, theirs = self.marks(version), self.marks(base or version)
        if base is None or isinstance(own, str) or isinstance(theirs, str):
            return None
        return own.agreement(theirs)

    def _compare(self, version: Version, other: Version | None) -> tuple[Comparison, ...]:
        if other is None or _same(version, other):
            return ()
        new, old = self.marks(version), self.marks(other)
        if isinstance(new, str) or isinstance(old, str):
            return ()
        return self.sets.compare(new, old, self._rules.confidence)


def _same(version: Version, other: Version) -> bool:
    return version.source == other.source
