"""The gate's decision in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from outlinevec.models.families import BASE
from outlinevec.registry.decisions import Comparison, Decision
from outlinevec.registry.versions import OVERALL, family_name
from outlinevec_flows.report.charts import Axis
from outlinevec_flows.report.finished import FinishedRun, family_of

Tone = Literal["better", "worse", "unsure"]

_WORDS: dict[Tone, str] = {"better": "Yes", "worse": "No", "unsure": "Too close to call"}


@dataclass(frozen=True)
class Answer:
    """To "did it beat that one?"."""

    word: str
    sentence: str
    tone: Tone = "unsure"
    names: tuple[str, str] = ("", "")
    comparisons: Sequence[Comparison] = ()

    @property
    def axis(self) -> Axis:
        ends = ((c.low or 0, c.high or 0, c.challenger - c.champion) for c in self.comparisons)
        return Axis.over([0, *(value for values in ends for value in values)])


@dataclass(frozen=True)
class Verdict:
    headline: str
    champion: Answer
    base: Answer


def verdict(run: FinishedRun) -> Verdict:
    return Verdict(_headline(run), _against_champion(run), _against_base(run))


def tone(comparison: Comparison) -> Tone:
    """Without an interval, nothing is sure."""
    if comparison.low is not None and comparison.low > 0:
        return "better"
    return "worse" if comparison.high is not None and comparison.high < 0 else "unsure"


def answer(comparisons: Sequence[Comparison], basis: str, ours: str, theirs: str) -> Answer:
    main = _deciding(comparisons, basis)
    gain = main.challenger - main.champion
    sentence = (
        f"On the {main.name}, {ours} scores {main.challenger:.3f} against {main.champion:.3f} for "
        f"{theirs}: {abs(gain):.3f} {'lower' if gain < 0 else 'higher'}. "
    )
    if main.low is None or main.high is None:
        word, sentence = "Not known", sentence + "There is no interval to say how sure that is."
    else:
        word = _WORDS[tone(main)]
        chance = "could be" if tone(main) == "unsure" else "is unlikely to be"
        sentence += (
            f"The 95% interval is {main.low:+.3f} to {main.high:+.3f}, so that {chance} chance."
        )
    if tone(main) != "worse" and (lost := [c.name for c in comparisons if tone(c) == "worse"]):
        sentence += f" It is worse on {', '.join(lost)}."
    return Answer(word, sentence, tone(main), (ours, theirs), comparisons)


def _deciding(comparisons: Sequence[Comparison], basis: str) -> Comparison:
    for name in (basis, "benchmarks", "label-free tasks"):
        if found := next((c for c in comparisons if c.name == name), None):
            return found
    return comparisons[0]


def _unchanged(run: FinishedRun) -> bool:
    return run.former is not None and run.former.model_hash == run.challenger.model_hash


def _headline(run: FinishedRun) -> str:
    decision, challenger = run.overall, run.called(run.challenger)
    if decision.outcome == "awaiting approval":
        return f"{challenger} is waiting for your approval"
    if decision.champion is None:
        return "There is no champion yet"
    holder = run.version(OVERALL, decision.champion)
    kept = decision.champion == decision.former
    if family_of(holder) == BASE:
        return f"The off-the-shelf model {'stays' if kept else 'is the'} champion"
    if kept:
        return f"{run.called(holder)} stays champion"
    return f"{run.called(holder)} is the {'new' if run.former else 'first'} champion"


def _against_champion(run: FinishedRun) -> Answer:
    decision = run.overall
    if run.former is None:
        return Answer("There was none", "No model was champion before this run.")
    ours, theirs = run.called(run.challenger), run.called(run.former)
    if _unchanged(run):
        return Answer("Nothing changed", f"The best model, {ours}, is the champion already.")
    if not decision.against_champion:
        return Answer("Not known", f"The gate did not compare them: {decision.reason}.")
    return answer(decision.against_champion, decision.basis, ours, theirs)


def _against_base(run: FinishedRun) -> Answer:
    """Of the overall challenger; where that is the base model itself, of the best trained one."""
    decision, ours = run.overall, run.called(run.challenger)
    if family_of(run.challenger) == BASE:
        families = {family_name(key): key for key in run.registered if key != BASE}
        compared = [d for d in run.decisions if d.name in families and d.against_base]
        if not compared:
            return Answer("No", f"No trained model was preferred to {run.base_label}.", "worse")
        decision = max(compared, key=_score_beside_base)
        ours = families[decision.name]
    if not decision.against_base:
        why = run.results.skipped.get(run.base_name or "", "the gate did not score it")
        named = f"{run.base_label} was not compared: {why}."
        return Answer("Not known", named if run.base_name else "params.yaml names no base model.")
    return answer(decision.against_base, decision.basis, ours, run.base_label)


def _score_beside_base(decision: Decision) -> float:
    return _deciding(decision.against_base, decision.basis).challenger
