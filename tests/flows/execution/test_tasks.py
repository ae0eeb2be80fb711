import logging

import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import FlowFilter, LogFilter
from prefect.logging.handlers import APILogWorker
from prefect.settings import temporary_settings
from tests.servers import prefect_server, shared

from outlinevec.errors import OutlinevecError
from outlinevec.progress import Progress, report
from outlinevec_flows.execution import tasks
from outlinevec_flows.execution.tasks import step
from outlinevec_flows.runtime import console
from outlinevec_flows.runtime.failures import StageCrashed, withholding_flow

pytestmark = pytest.mark.slow

SECRET = "Tr0ub4dorzq"


def crash(tries):
    tries.append(SECRET)
    log = logging.getLogger("outlinevec.reading")
    log.info("12 documents")
    log.warning("%s.md is cut short", SECRET)
    report(Progress("documents indexed", 3, 4))
    raise StageCrashed(f"the stage stopped ({SECRET})")


def read_source(tries):
    tries.append(SECRET)
    raise OutlinevecError(f"{SECRET}.md cannot be read")


def test_the_caller_gets_the_error_and_prefect_only_its_kind(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 0)
    crashes, refusals = [], []

    @flow(name=tmp_path.name, persist_result=False)
    @withholding_flow
    def failing(workspace):
        with pytest.raises(StageCrashed, match=SECRET):
            step(crash)(crashes)
        step(read_source)(refusals)

    with temporary_settings({"api.url": shared(pytestconfig, prefect_server)}):
        with pytest.raises(OutlinevecError, match=SECRET):
            failing(str(tmp_path))
        APILogWorker.drain_all()
        with get_client(sync_client=True) as client:
            [run] = client.read_flow_runs(flow_filter=FlowFilter(name={"any_": [tmp_path.name]}))
            logs = client.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))
    said = "\n".join(entry.message for entry in logs)
    assert (len(crashes), len(refusals), run.state.is_failed()) == (2, 1, True)
    assert run.state.message.startswith("OutlinevecError in the step read_source;")
    assert "12 documents" in said and "Withheld: OutlinevecError" in said
    assert "documents indexed: 3 of 4" in said and "warning: see the output" in said
    assert SECRET not in said + run.model_dump_json()
