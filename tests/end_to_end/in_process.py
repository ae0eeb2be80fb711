"""Commands that run in the test's process, which has imported the libraries already."""

import io
import logging
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace

import pytest
from tests.workspaces import Place

from outlinevec_flows import cli
from outlinevec_flows.runtime.console import LOGGERS

# Prefect reads its settings at import, and services outlive the command.
_APART = {"run", "retrain", "prune", "up", "down", "deploy"}


class InProcess(Place):
    def outlinevec(self, *words, ok=True):
        if _APART.intersection(words):
            return super().outlinevec(*words, ok=ok)
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, chdir(self.root):
            patch.setattr(sys, "argv", ["outlinevec", *map(str, words)])
            for logger in map(logging.getLogger, LOGGERS):  # which the command sets up for good
                for name in ("handlers", "propagate", "level"):
                    patch.setattr(logger, name, getattr(logger, name))
            with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
                cli.main()
        logging.root.setLevel(logging.root.level)  # which drops the loggers' cached levels
        if isinstance(status := ended.value.code, str):
            print(status, file=err)
        assert (not status) == ok, out.getvalue() + err.getvalue()
        return SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())
