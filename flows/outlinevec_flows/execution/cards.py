"""On a host with GPUs, each training gets a process and cards of its own, and they run at once."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runtime.launching import VISIBLE, run_apart, visible_gpus
from outlinevec_flows.runtime.processes import UNDER_FLOW
from outlinevec_flows.runtime.watchdog import stop_marked

RunApart = Callable[[Workspace, str, str], None]


def wanted_by_stage(workspace: Workspace) -> dict[str, int]:
    """A card for each of a stage's processes, or all of them if there are fewer."""
    if not (count := len(visible_gpus())):
        return {}
    params = read_params(workspace)
    return {
        **{f"tune@{key}": min(count, s.workers) for key, s in params.tune.items() if s.trials},
        **{f"train@{key}": min(count, s.processes) for key, s in params.train.items()},
    }


def share(wanted: Mapping[str, int], make: Callable[[str, RunApart], None]) -> None:
    """After a failure nothing more is started, but a stage that is running may finish."""
    import torch

    def run(cards: list[str], workspace: Workspace, name: str, key: str) -> None:
        if interrupted.is_set():  # or its task would try again
            raise OutlinevecError(f"the stage {name}@{key} was stopped")
        threads = max(1, torch.get_num_threads() // at_once)
        own = {VISIBLE: ",".join(cards), "OMP_NUM_THREADS": str(threads), UNDER_FLOW: mark}
        run_apart(workspace, name, key, own)

    torch.cuda.empty_cache()  # what the stages in this process have left on the first card
    waiting, free, mark = dict(wanted), visible_gpus(), str(os.getpid())
    at_once, interrupted = min(len(free), len(waiting)), threading.Event()
    running: dict[Future[None], list[str]] = {}
    with ThreadPoolExecutor(at_once) as pool:
        try:
            while waiting or running:
                for name in list(waiting):
                    if waiting[name] <= len(free):
                        cards = [free.pop(0) for _ in range(waiting.pop(name))]
                        future = pool.submit(copy_context().run, make, name, partial(run, cards))
                        running[future] = cards
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    free += running.pop(future)
                    if future.exception():
                        wait(running)
                        future.result()
        finally:  # after Ctrl-C, or when Prefect cancels the run
            interrupted.set()
            stop_marked(UNDER_FLOW, mark)
