"""What `compare` finds: each system's scores on the questions that no model has trained on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from outlinevec import pages
from outlinevec.evaluation.judgments.records import Judged
from outlinevec.evaluation.judgments.resolving import Answered, Place
from outlinevec.evaluation.judgments.scoring import Difference, Rankings, difference, score
from outlinevec.judging.panel import CHAMPION, Panel
from outlinevec.progress import counted

METRICS = ("ndcg_10", "recall_10")


@dataclass(frozen=True)
class Scored:
    """`unjudged` counts among its `hits`, which are its first ten for each judged question."""

    model: str
    ndcg_10: float | None
    recall_10: float | None
    unjudged: int
    hits: int
    champion_gain: dict[str, Difference]  # by metric


@dataclass(frozen=True)
class Asked:
    answered: Answered
    rankings: Rankings
    ndcg_10: dict[str, float]  # empty unless it is judged

    def relevant(self, place: Place) -> bool | None:
        known = place in self.answered.right or place in self.answered.wrong
        return place not in self.answered.wrong if known else None


@dataclass(frozen=True)
class Comparison:
    """`questions` are scored. `asked` has those and the unjudged ones, and none that `trained`."""

    panel: Panel
    questions: int
    trained: int
    stale: int
    systems: dict[str, Scored]
    asked: list[Asked]

    def as_json(self) -> dict[str, object]:
        def hit(one: Asked, place: Place) -> dict[str, object]:
            found = self.panel.passage(place).hit
            about = "document", "index", "title", "headings", "text", "marking"
            return {name: getattr(found, name) for name in about} | {
                "relevant": one.relevant(place)
            }

        return {
            "questions": self.questions,
            "unjudged_questions": len(self.asked) - self.questions,
            "trained_questions": self.trained,
            "stale_judgments": self.stale,
            "systems": {name: asdict(one) for name, one in self.systems.items()},
            "by_question": [
                {
                    "question": one.answered.question.text,
                    "ndcg_10": one.ndcg_10,
                    "hits": {n: [hit(one, p) for p in own] for n, own in one.rankings.items()},
                }
                for one in self.asked
            ],
        }

    def table(self) -> list[list[str]]:
        """With its header."""
        rows = [
            ["system", "nDCG@10", "champion's gain", "recall@10", "champion's gain", "unjudged"]
        ]
        for name, one in self.systems.items():
            cells = [(f"{getattr(one, m):.3f}", _gain(one.champion_gain.get(m))) for m in METRICS]
            rows.append([name, *cells[0], *cells[1], f"{one.unjudged} of {one.hits}"])
        return rows

    def verdicts(self) -> list[str]:
        gains = ((name, one.champion_gain) for name, one in self.systems.items())
        return [_verdict(name, gain["ndcg_10"]) for name, gain in gains if gain]

    def notes(self) -> list[str]:
        counts = {
            "Questions that nobody has judged yet": len(self.asked) - self.questions,
            "Questions that are left out because a model trained on them": self.trained,
            "Stale judgments, which `outlinevec questions list` shows": self.stale,
        }
        return [f"{what}: {count}." for what, count in counts.items() if count]

    def page(self) -> Iterator[str]:
        return pages.render(__package__, found=self, day=datetime.now(UTC).date())


def compare(panel: Panel, judged: Judged, unserved: int = 0) -> Comparison:
    """`unserved` counts the judgments that are left out with their documents."""
    resolved = panel.resolved(judged)
    fair = [one for one in resolved if not one.question.trained]
    every = counted(fair, len(fair), "questions searched")
    ranked = [(one, panel.rankings(one.question.text)) for one in every]
    scored = [(one, found) for one, found in ranked if one.answers or one.wrong]
    marks = score(scored, list(panel.systems))
    systems = {}
    for name, own in marks.items():
        gains = {
            metric: difference(getattr(marks[CHAMPION], metric), getattr(own, metric))
            for metric in (METRICS if scored and name != CHAMPION else ())
        }
        ndcg, recall = (float(getattr(own, m).mean()) if scored else None for m in METRICS)
        counts = int(own.unjudged.sum()), int(own.hits.sum())
        systems[name] = Scored(panel.systems[name].version, ndcg, recall, *counts, gains)
    by_question = {
        one.question: {name: float(own.ndcg_10[n]) for name, own in marks.items()}
        for n, (one, _) in enumerate(scored)
    }
    asked = [Asked(one, found, by_question.get(one.question, {})) for one, found in ranked]
    stale = unserved + sum(len(one.stale) for one in resolved)
    return Comparison(panel, len(scored), len(resolved) - len(fair), stale, systems, asked)


def _gain(found: Difference | None) -> str:
    if found is None:
        return ""
    interval = f" ({found.low:+.3f} to {found.high:+.3f})" if found.low is not None else ""
    return f"{found.gain:+.3f}{interval}"


def _verdict(name: str, found: Difference) -> str:
    if not found.better and not found.worse:
        return f"The champion and {name} score the same on every question."
    tally = f"it wins {found.better} and loses {found.worse}"
    if found.more_questions == 0:
        return f"The champion is {'better' if found.gain > 0 else 'worse'} than {name}: {tally}."
    if found.more_questions:
        need = f"About {found.more_questions} more judged questions would settle it."
    elif found.low is None:
        need = "Judge more questions."
    else:
        need = "The difference is too small for any likely number of questions to settle."
    side = "ahead of" if found.gain > 0 else "behind" if found.gain < 0 else "level with"
    return f"The champion is {side} {name}, but that may be chance: {tally}. {need}"
