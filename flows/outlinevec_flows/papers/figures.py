"""A figure with its interval, and a plot as a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.storage import replacing

_RESAMPLES = 1000


def with_interval(statistic: Callable[[Ints], float], examples: int, form: str = ".3f") -> str:
    """`statistic` of all the examples, and its 95% bootstrap interval."""
    rng = np.random.default_rng(0)
    drawn = [statistic(rng.integers(examples, size=examples)) for _ in range(_RESAMPLES)]
    low, high = np.quantile(drawn, [0.025, 0.975])
    return f"{statistic(np.arange(examples)):{form}} [{low:{form}}, {high:{form}}]"


def save_plot(figure: Figure, path: Path, description: str) -> str:
    """Returns the Markdown that shows it."""
    repeatable: Any = {"svg.fonttype": "none", "svg.hashsalt": "outlinevec"}
    with replacing(path) as draft, matplotlib.rc_context(repeatable):
        figure.savefig(draft, format="svg", metadata={"Date": None, "Creator": None})
    return f"![{description}]({path.name})"
