"""Makes again what `forget` deleted: the corpus, the index and the models."""

import logging
from collections.abc import Iterable
from graphlib import TopologicalSorter

from joblib import cpu_count

from outlinevec.progress import Progress, report
from outlinevec.searching import refresh_index
from outlinevec.workspace import Workspace
from outlinevec_flows.runs import replacement
from outlinevec_flows.runtime.dvc_runner import CORPUS_STAGES, StageRunner, stage_graph
from outlinevec_flows.runtime.preloading import preloaded
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning.sharing import share_weights

log = logging.getLogger(__name__)


def rebuild_corpus(workspace: Workspace) -> None:
    """With the index, whose vectors are the base model's if the champion is gone."""
    _run(workspace, CORPUS_STAGES)
    refresh_index(workspace)
    share_weights(workspace)
    replacement.settle(workspace, models=False)


def train_anew(workspace: Workspace) -> None:
    """Every family from its start, and then the gate."""
    _run(workspace, TopologicalSorter(stage_graph(workspace)).static_order())


def _run(workspace: Workspace, stages: Iterable[str]) -> None:
    """One after the other and without Prefect, which need not be there for this."""

    def pass_on(said: Progress | str) -> None:
        report(said) if isinstance(said, Progress) else log.info("    %s", said)

    with preloaded() as forks, StageRunner(workspace, {**forks, **intake.AS_POLLED}) as runner:
        for name in stages:
            log.info("%s", name)
            runner.run(name, cpu_count(), pass_on)
