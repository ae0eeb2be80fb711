"""MLflow runs for training and tuning."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from outlinevec.registry.store import EXPERIMENT, Store
from outlinevec.training.loop import Check

CORPUS = "corpus_dvc_hash"  # the tag that names a corpus's version


@dataclass(frozen=True)
class Run:
    store: Store
    id: str

    def log(
        self,
        *,
        metrics: Mapping[str, float] | None = None,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, str] | None = None,
        step: int = 0,
    ) -> None:
        now = int(time.time() * 1000)
        self.store.client.log_batch(
            self.id,
            [Metric(name, value, now, step) for name, value in (metrics or {}).items()],
            [Param(name, str(value)) for name, value in (params or {}).items()],
            [RunTag(name, value) for name, value in (tags or {}).items()],
        )

    @cached_property
    def _checked_steps(self) -> set[int]:
        return {metric.step for metric in self.store.client.get_metric_history(self.id, "dev_loss")}

    def log_check(self, check: Check) -> None:
        """A step that the run already has, from before it was killed, is not logged again."""
        if check.step not in self._checked_steps:
            losses = {"train_loss": check.train_loss, "dev_loss": check.dev_loss}
            self.log(metrics=losses, step=check.step)
            self._checked_steps.add(check.step)

    def log_kept(self, curve: Sequence[Check]) -> None:
        """MLflow's tables show a metric's last point, so the kept one is repeated at the end."""
        if curve and (kept := min(curve, key=lambda check: check.dev_loss)) != curve[-1]:
            self.log_check(replace(kept, step=curve[-1].step + 1))

    def log_corpus(self, version: str, use: str) -> None:
        source = json.dumps({"uri": "data/corpus"})
        given = DatasetInput(
            Dataset("corpus", version[:8], "local", source), [InputTag("mlflow.data.context", use)]
        )
        self.store.client.log_inputs(self.id, [given])


def find_run(store: Store, tag: str, value: str, experiment: str = EXPERIMENT) -> Run | None:
    """The newest run with this tag, whose value is one that the program made."""
    found = store.client.search_runs(
        [store.experiment(experiment)], f"tags.{tag} = '{value}'", max_results=1
    )
    return Run(store, found[0].info.run_id) if found else None


def new_run(store: Store, name: str, tags: Mapping[str, str], experiment: str = EXPERIMENT) -> Run:
    run = store.client.create_run(store.experiment(experiment), tags=dict(tags), run_name=name)
    return Run(store, run.info.run_id)


@contextmanager
def running(run: Run, stopped_by: tuple[type[BaseException], ...] = ()) -> Iterator[Run]:
    """End the run as finished, failed, or (on Ctrl-C and `stopped_by`) killed."""
    status = "FAILED"
    run.store.client.update_run(run.id, "RUNNING")
    try:
        yield run
        status = "FINISHED"
    except BaseException as error:
        if isinstance(error, (KeyboardInterrupt, *stopped_by)):
            status = "KILLED"
        raise
    finally:
        run.store.client.set_terminated(run.id, status)
