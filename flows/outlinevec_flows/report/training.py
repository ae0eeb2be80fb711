"""How the models were made: loss curves, the weights of the dependency kinds, and tuning."""

import warnings
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState
from safetensors import safe_open

from outlinevec.document import window_kind
from outlinevec.models.embedder import HEADER
from outlinevec.storage import read_json
from outlinevec.training.curves import read_curve
from outlinevec.training.loop import Check
from outlinevec.training.settings import PairSettings, with_values
from outlinevec.training.tuning import describe
from outlinevec_flows.report.charts import Bar, Plot, Series
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.runs.studies import load_study

_FEWEST_TRIALS = 3  # for importances


@dataclass(frozen=True)
class Curve:
    key: str
    plot: Plot
    kept: Check


@dataclass(frozen=True)
class Tuning:
    key: str
    plot: Plot
    trials: int
    pruned: int
    best: str
    importances: list[Bar] | str


def curves(run: FinishedRun) -> list[Curve] | str:
    found = []
    for key in run.trained:
        if checks := read_curve(run.workspace.curve(key)):
            kept = min(checks, key=lambda check: check.dev_loss)
            plot = Plot.of(
                Series("train", [(c.step, c.train_loss) for c in checks], line=True, dots=True),
                Series("dev", [(c.step, c.dev_loss) for c in checks], line=True, dots=True),
                Series("kept", [(kept.step, kept.dev_loss)], dots=True),
            )
            found.append(Curve(key, plot, kept))
    return found or "This run trained no model."


def learned_weights(run: FinishedRun) -> list[Bar]:
    """The norm of each kind's matrix in `ours`, over that of the previous sentence's."""
    if "ours" not in run.registered:
        return []
    folder = run.workspace.models / "ours"
    kinds = read_json(folder / HEADER)["kinds"]
    with safe_open(folder / "weights.safetensors", "numpy") as weights:
        norms = np.linalg.norm(weights.get_tensor("W"), axis=(1, 2))
    ratios = (norms / norms[kinds.index(window_kind(-1))]).tolist()
    ordered = sorted(zip(ratios, kinds, strict=True), reverse=True)
    return [Bar(kind, ratio, f"{ratio:.2f}") for ratio, kind in ordered]


def set_weights(run: FinishedRun) -> dict[str, list[Bar]]:
    """Each kind's share of the pretrained families' pairs, by family."""
    pairs, found = run.suite.open_pairs, {}
    for key in run.trained:
        if isinstance(model := run.params.models[key], PairSettings):
            boosts = with_values(asdict(model), _studied(run, key)).get("boosts", {})
            weights = pairs.weights(model.kinds).items()
            shares = pairs.shares({kind: w * boosts.get(kind, 1) for kind, w in weights})
            found[key] = [Bar(kind, share, f"{share:.1%}") for kind, share in shares.items()]
    return found


def worth(run: FinishedRun) -> list[Bar]:
    """How much `static`'s development loss rose when its study withheld each kind of pair."""
    studied = _studied(run, "static") if "static" in run.trained else {}
    rises = sorted(studied.get("study", {}).get("worth", {}).items(), key=lambda kind: -kind[1])
    return [Bar(kind, max(rise, 0), f"{rise:+.3f}") for kind, rise in rises]


def _studied(run: FinishedRun, key: str) -> dict[str, Any]:
    return dict(read_json(run.workspace.tuning(run.params.train[key].study)))


def tunings(run: FinishedRun) -> list[Tuning] | str:
    keys = dict.fromkeys(run.params.train[key].study for key in run.trained)
    tuned = [key for key in keys if run.params.tune[key].trials]
    if not tuned:
        return []
    studies = {key: load_study(run.workspace, run.params, key) for key in tuned}
    found = [tuning(key, study) for key, study in studies.items() if study and _complete(study)]
    return found or "The studies' trials are not here: their results came from DVC's cache."


def tuning(key: str, study: optuna.Study) -> Tuning:
    complete = _complete(study)
    pruned = study.get_trials(states=[TrialState.PRUNED])
    losses = [(trial.number, trial.values[0]) for trial in complete]
    lowest = list(accumulate((loss for _, loss in losses), min))
    steps = [
        (n, low) for at, (n, _) in enumerate(losses) for low in (lowest[max(at - 1, 0)], lowest[at])
    ]
    stopped = [
        (t.number, min(t.intermediate_values.values())) for t in pruned if t.intermediate_values
    ]
    best = study.best_trial
    plot = Plot.of(
        Series("train", steps, line=True),
        Series("pruned", stopped, dots=True),
        Series("dev", losses, dots=True),
        Series("kept", [(best.number, best.values[0])], dots=True),
    )
    trials = len(complete) + len(pruned)
    return Tuning(key, plot, trials, len(pruned), describe(best.params), _importances(study))


def _complete(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(states=[TrialState.COMPLETE])


def _importances(study: optuna.Study) -> list[Bar] | str:
    complete = _complete(study)
    if len(study.best_params) < 2:
        return "Settings are not ranked by importance, since fewer than two were searched."
    if len({trial.value for trial in complete}) < _FEWEST_TRIALS:
        return f"Ranking the settings needs {_FEWEST_TRIALS} finished trials with different losses."
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        shares = optuna.importance.get_param_importances(study)
    return [Bar(name, share, f"{share:.0%}") for name, share in shares.items()]
