"""Switches off other libraries' reporting, and leaves a host program's settings as they were.

The command line sets the switches for good. The library sets them only around the imports and
calls that read them.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ContextDecorator, ExitStack, contextmanager

SWITCHES = {
    "DO_NOT_TRACK": "true",  # MLflow does not accept "1"
    "SCARF_NO_ANALYTICS": "true",
    "UNSTRUCTURED_DISABLE_NOTICE": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "DVC_NO_ANALYTICS": "1",
    "ITERATIVE_DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# For our own commands and flows only: a host program may live on its AWS instance role.
NO_INSTANCE_ROLE = {"AWS_EC2_METADATA_DISABLED": "true"}


def switch_off(switches: Mapping[str, str] = SWITCHES) -> None:
    """For a process of our own. Sets each switch that the user has not; children inherit them."""
    for name, value in switches.items():
        os.environ.setdefault(name, value)


@contextmanager
def defaults_set(settings: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def log_levels(levels: Mapping[str, int]) -> Iterator[None]:
    earlier = {name: logging.getLogger(name).level for name in levels}
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    try:
        yield
    finally:
        for name, level in earlier.items():
            logging.getLogger(name).setLevel(level)


class Shared(ContextDecorator):
    """A change to the whole process, made by the first thread in and undone by the last out."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._made = change, ExitStack()
        self._lock, self._holders = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._made.enter_context(self._change())
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._made.close()


# As it is imported, MLflow would also take over the host's loggers for SQLAlchemy and Alembic.
unreported = Shared(lambda: defaults_set({**SWITCHES, "MLFLOW_CONFIGURE_LOGGING": "false"}))
