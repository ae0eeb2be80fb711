"""The gate's decision in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from outlinevec.evaluation.results import (
    BENCHMARKS,
    LABEL_FREE,
    MADE_UP,
    QUESTIONS,
    SIMILARITY,
    Comparison,
)
from outlinevec.models.families import BASE
from outlinevec.registry.decisions import Decision
from outlinevec.registry.versions import OVERALL, numbered
from outlinevec_flows.report.charts import Axis
from outlinevec_flows.report.finished import FinishedRun

Tone = Literal["better", "worse", "unsure"]

_WORDS: dict[Tone, str] = {"better": "Yes", "worse": "No", "unsure": "Too close to call"}
UNMEASURED = "Real queries are unmeasured."
_FATES = {
    "promoted": "{name} became {title}: {reason}.",
    "refused": "{name} did not become {title}: {reason}.",
    "awaiting approval": "{name} needs your approval to become {title}: {reason}.",
    "restored": "{name} is {title} again: {reason}.",
    "stays": "{name} stays {title}.",
}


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
        ends = ((c.low or 0, c.high or 0, c.gain) for c in self.comparisons)
        return Axis.over([0, *(value for values in ends for value in values)], steps=8)


@dataclass(frozen=True)
class Verdict:
    headline: str
    champion: Answer
    base: Answer


def verdict(run: FinishedRun) -> Verdict:
    return Verdict(_headline(run), _against_champion(run), _against_base(run))


def fate(decision: Decision) -> str:
    """What became of the challenger, as a sentence."""
    title = "the overall champion" if decision.name == OVERALL else "its family's champion"
    return _FATES[decision.verb].format(
        name=decision.challenger, title=title, reason=decision.reason
    )


def tone(comparison: Comparison) -> Tone:
    """Without an interval, nothing is sure."""
    if comparison.low is not None and comparison.low > 0:
        return "better"
    return "worse" if comparison.high is not None and comparison.high < 0 else "unsure"


def answer(
    comparisons: Sequence[Comparison], basis: str, names: tuple[str, str], confidence: str
) -> Answer:
    """Only people's queries can make it a Yes: a gain on made-up ones says little of theirs."""
    by_name = {comparison.name: comparison for comparison in comparisons}
    names_in_turn = (QUESTIONS, basis, BENCHMARKS, LABEL_FREE)
    main = next((by_name[n] for n in names_in_turn if n in by_name), comparisons[0])
    word, shade = _WORDS[tone(main)], tone(main)
    if main.name in MADE_UP and shade == "better":
        word, shade = "Probably", "unsure"
    sentences = [
        f"On the {counted(main)}, {names[0]} scores {main.challenger:.3f} against "
        f"{main.champion:.3f} for {names[1]}: {difference(main)}."
    ]
    if main.low is None or main.high is None:
        word = "Not known"
        sentences.append("There are too few queries to say how sure that is.")
    else:
        chance = "could be" if tone(main) == "unsure" else "is unlikely to be"
        bounds = f"{main.low:+.3f} to {main.high:+.3f}"
        sentences.append(f"The {confidence} interval is {bounds}, so the gap {chance} chance.")
    if tone(main) != "worse" and (lost := [c.name for c in comparisons if tone(c) == "worse"]):
        word += ", but not everywhere" if tone(main) == "better" else ""
        sentences.append(f"It is worse on {', '.join(lost)}.")
    if main.name in MADE_UP:
        sentences.append(UNMEASURED)
    if general := by_name.get(SIMILARITY):
        sentences.append(f"Its {SIMILARITY} is {difference(general)}.")
    return Answer(word, " ".join(sentences), shade, names, comparisons)


def counted(comparison: Comparison) -> str:
    """Its name, with the number of its judged questions."""
    number = comparison.questions
    return f"{number:.0f} {comparison.name}" if number else comparison.name


def difference(comparison: Comparison) -> str:
    return f"{abs(comparison.gain):.3f} {'lower' if comparison.gain < 0 else 'higher'}"


def _headline(run: FinishedRun) -> str:
    decision = run.contest[-1]
    if decision.outcome == "awaiting approval":
        return f"{run.called(run.challenger)} is waiting for your approval"
    if decision.champion is None:
        return "There is no champion yet"
    holder = numbered(run.store, OVERALL, decision.champion)
    name = "The off-the-shelf model" if holder.family == BASE else run.called(holder)
    if run.former is None:
        return f"{name} is the first champion"
    return f"{name} {'stays' if holder.number == run.former.number else 'is the new'} champion"


def _against_champion(run: FinishedRun) -> Answer:
    if run.former is None:
        return Answer("There was none", "No model was champion before this run.")
    decision, names = run.contest[-1], (run.called(run.challenger), run.called(run.former))
    if run.former.model_hash == run.challenger.model_hash:
        return Answer("Nothing changed", f"This run's {names[0]} is the champion already.")
    if decision.former != run.former.number or not decision.against_champion:
        return Answer("Not known", f"One of {' and '.join(names)} could not be scored.")
    found = answer(decision.against_champion, decision.basis, names, run.confidence)
    if decision.against_champion == decision.against_base:
        return replace(found, sentence="The champion was the off-the-shelf model.", comparisons=())
    return found


def _against_base(run: FinishedRun) -> Answer:
    """Of the last trained model on which the gate decided."""
    if BASE not in run.registered:
        absent = [n for n in run.params.base_models if n in run.results.skipped]
        why = [f"{name} was skipped: {run.results.skipped[name]}." for name in absent]
        return Answer("Not known", " ".join(why) or "params.yaml names no base model.")
    if decision := next((d for d in reversed(run.contest) if d.against_base), None):
        names = run.called(run.offered_in(decision)), run.base_label
        return answer(decision.against_base, BENCHMARKS, names, run.confidence)
    if run.challenger.family == BASE:
        return Answer("No", f"{run.base_label} scored above every model of this run.", "worse")
    return Answer("Not known", f"{run.base_label} could not be scored beside this run's models.")
