"""What a run gained over the off-the-shelf model, and what to do next with this corpus."""

import math
from dataclasses import dataclass

from outlinevec.corpus.shards import read_summary
from outlinevec.evaluation.results import BENCHMARKS, LABEL_FREE, QUESTIONS, Comparison
from outlinevec.models.families import BASE
from outlinevec.registry.rules import UNSURE
from outlinevec.registry.versions import OVERALL, numbered
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.verdict import UNMEASURED, counted, difference

_OWN_QUERIES = (
    "add real questions with `outlinevec questions add FILE`, judge their hits on the page /judge "
    "of `outlinevec serve`, and run `outlinevec compare`"
)
_MOST_GROWTH = 10


@dataclass(frozen=True)
class Advice:
    gain: str
    next_step: str


def advice(run: FinishedRun) -> Advice:
    if BASE not in run.registered:
        return Advice(
            "No off-the-shelf model was scored, so there is no gain to report.",
            "Set models.static.base in params.yaml to a model that this machine can load.",
        )
    holder = run.contest[-1].champion
    trained = holder is not None and numbered(run.store, OVERALL, holder).family != BASE
    decision = next((d for d in reversed(run.contest) if d.against_base), None)
    found = {one.name: one for one in decision.against_base} if decision else {}
    main = found.get(QUESTIONS) or found.get(BENCHMARKS) or found.get(LABEL_FREE)
    if decision is None or main is None:
        gain = f"No model of this run could be shown to beat {run.base_label}."
    else:
        bounds = "too few queries for an interval"
        if main.low is not None:
            bounds = f"{run.confidence} interval {main.low:+.3f} to {main.high:+.3f}"
        gain = (
            f"{run.called(run.offered_in(decision))} scores {difference(main)} than the "
            f"off-the-shelf {run.base_label} on the {counted(main)} ({bounds})."
        )
    own = any(name.startswith("own-") and name not in run.aside for name in found)
    if QUESTIONS not in found and not own:
        gain = (
            f"{gain} Your own queries are unmeasured."
            if BENCHMARKS in found
            else f"{UNMEASURED} {gain}"
        )
    if run.contest[-1].outcome == "awaiting approval":
        return Advice(gain, "Read this report, and approve with `outlinevec models promote`.")
    if not trained and decision and main and (main.low or 0) > 0 and UNSURE in decision.reason:
        return Advice(
            gain,
            "The gate asks for stronger evidence with each model that it judges. Add documents, or "
            "promote this model yourself with `outlinevec models promote`.",
        )
    if run.aside and not run.params.smoke_test and found.keys().isdisjoint({BENCHMARKS, QUESTIONS}):
        return Advice(
            gain,
            "Your labelled queries could not decide. Write about a hundred, with many more answers "
            "to choose from, and with questions that are not in their answers' own words.",
        )
    documents = read_summary(run.workspace.corpus).documents
    return Advice(gain, next_step(main, documents, promoted=trained))


def next_step(main: Comparison | None, documents: int, *, promoted: bool) -> str:
    labelled = main is not None and main.name != LABEL_FREE
    if promoted and main and main.questions and (main.low is None or main.low <= 0):
        if main.high is not None and main.high < 0:
            return (
                "Your questions do better with the off-the-shelf model. Check with `outlinevec "
                "compare`, and go back to it with `outlinevec models promote base`."
            )
        return (
            "Use it with `outlinevec search`. To be sure of its gain, judge more questions; "
            "`outlinevec compare` says how many."
        )
    if promoted and labelled:
        return "Use it with `outlinevec search`, and keep it current with `outlinevec up`."
    if promoted:
        return (
            "Use it with `outlinevec search`. Your real queries may gain much less or much more "
            f"than this. To measure that, {_OWN_QUERIES}."
        )
    if main and main.questions and main.low is None:
        return "There are too few judged questions to tell the models apart. Judge some more."
    if main is None or main.low is None or main.high is None:
        return f"There is too little text to judge a model. Add documents, or {_OWN_QUERIES}."
    if main.low > 0:
        return (
            "The gain is clear, but the model loses too much on another task. Set "
            "join.hybrid.static_share to 0.15 in params.yaml, and run again."
        )
    # An interval narrows with the root of the number of queries.
    growth = max(2, (1 - main.low / main.gain) ** 2) if main.gain > 0 else math.inf
    if growth <= _MOST_GROWTH and labelled:
        return f"Add labelled queries: {math.ceil(growth)} times as many would prove such a gain."
    if growth <= _MOST_GROWTH:
        return (
            f"Add documents: about {math.ceil(growth) * documents:,} would prove such a gain, "
            f"where there are {documents:,}. Or {_OWN_QUERIES}."
        )
    return (
        "Keep the off-the-shelf model. To do better, add documents that link to each other, or "
        "train on queries of your own with prepare.train_on_labels in params.yaml."
    )
