"""Whether stored vectors stay valid over the last year of the dated blogs, in one process.

Usage: python benchmarks/shared_space.py CORPORA DATES FOLDER [POSTS]

CORPORA holds the unpacked security-blogs, and DATES is dates.tsv. Of the posts under 25 kB it takes
the newest POSTS. Every four weeks, `hybrid` is retrained as `retrain` does it but without tuning,
and each model counts as promoted, which gives the longest chain.
"""

import shutil
import sys
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from recipe import Recipe

from outlinevec.corpus.sections import read_trial
from outlinevec.evaluation.encoders import Prompted
from outlinevec.models.families import Inputs, learners
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.static.words import WordEmbedder
from outlinevec.serving.compatibility import Stores, holds
from outlinevec.sources.manifest import read_manifest
from outlinevec.training.loop import train
from outlinevec.training.parents import Parent
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.held_out import remember
from outlinevec_flows.stages import annotate, ingest, prepare
from outlinevec_flows.workspace.creation import create_workspace

LARGEST, PERIODS = 25_000, 13


def grown(corpora: Path, dates: Path, folder: Path, count: int) -> Iterator[Workspace]:
    """One workspace, prepared anew after each period's posts."""
    rows = (
        line.split("\t") for line in dates.read_text().splitlines() if "security-blogs/" in line
    )
    posts = sorted((day, path) for day, path in rows if (corpora / path).stat().st_size < LARGEST)
    (source := folder / "posts").mkdir(parents=True)
    workspace = create_workspace(folder / "workspace", "own", [str(source)])
    for period in range(PERIODS, -1, -1):
        today = str(date.fromisoformat(posts[-1][0]) - timedelta(weeks=4 * period))
        for path in (path for day, path in posts[-count:] if day <= today):
            shutil.copy2(corpora / path, source / path.replace("/", "-"))
        for stage in (ingest.ingest, annotate.annotate, prepare.prepare):
            stage(workspace, read_params(workspace))
        remember(workspace)
        yield workspace


def retrained(workspace: Workspace, words: WordEmbedder, new: frozenset[str]) -> WordEmbedder:
    params, config = read_params(workspace), read_retraining(workspace)
    settings, schedule = params.models["static"], params.train["static"].schedule
    schedule = schedule.scaled(config.steps_share)
    new_learner = learners(
        Inputs(workspace, "static", settings, Parent(words, new, config.new_share))
    )
    rate = settings.learning_rate * config.learning_rate_share
    train(learner := new_learner({"learning_rate": rate}, schedule, params.seed), schedule)
    found = learner.embedder()
    assert isinstance(found, WordEmbedder)
    return found


def truncating(model: HybridEmbedder) -> Prompted:
    sides = (partial(encode, truncate=True) for encode in (model.encode, model.encode_query))
    return Prompted(*sides)


def replay(workspaces: Iterable[Workspace]) -> None:
    print(
        "| posts | worst gain on an earlier store | mixed store | its stored answers | the name |"
    )
    chain: list[Prompted] = []
    hybrid, known = None, frozenset[str]()
    for workspace in workspaces:
        names = frozenset(entry.identity for entry in read_manifest(workspace.manifest))
        if names == known:
            continue
        if hybrid:
            words = retrained(workspace, hybrid.words, names - known)
            hybrid = HybridEmbedder(hybrid.contextual, words, hybrid.weight)
        else:
            recipe, trial = Recipe(workspace), read_trial(workspace.prepared, "tune")
            hybrid = join_models(recipe.trained(0), recipe.base, None, recipe.pairs, trial)
        model, known = truncating(hybrid), names
        if chain:
            *stored, mixed, buried = found = Stores(workspace.prepared).compare(model, chain)
            shown = (
                f"{one.gain:+.3f} ({one.low:+.3f} to {one.high:+.3f}) on {one.champion:.3f}"
                for one in (min(stored, key=lambda one: one.gain), mixed, buried)
            )
            fate = "follows" if holds(found) else "waits"
            print(f"| {len(names)} | {' | '.join(shown)} | {fate} |", flush=True)
        if not chain or holds(found):
            chain.append(model)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    corpora, dates, folder = (Path(word).resolve() for word in sys.argv[1:4])
    replay(grown(corpora, dates, folder, int([*sys.argv, "160"][4])))
