import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import FlowFilter, LogFilter
from prefect.logging.handlers import APILogWorker
from prefect.settings import temporary_settings
from tests.servers import prefect_server, shared

from outlinevec.errors import OutlinevecError
from outlinevec_flows.runtime.dvc_runner import StageCrashed
from outlinevec_flows.runtime.failures import revealed, withholding_flow
from outlinevec_flows.runtime.tasks import stage, step

pytestmark = pytest.mark.slow

SECRET = "Tr0ub4dorzq"


class CrashingRunner:
    tries = 0

    def run(self, name, threads, report, variables):
        self.tries += 1
        for line in ("12 documents", f"warning: {SECRET}.md is cut short", f"KeyError: {SECRET}"):
            report(line)
        raise StageCrashed(f"the stage stopped ({SECRET})")


def read_source():
    raise OutlinevecError(f"{SECRET}.md cannot be read")


def test_the_caller_gets_the_error_and_prefect_only_its_kind(pytestconfig, tmp_path):
    runner = CrashingRunner()

    @flow(name=tmp_path.name, persist_result=False)
    @withholding_flow
    def failing(workspace):
        with pytest.raises(StageCrashed, match=SECRET), revealed("annotate"):
            stage.with_options(retry_delay_seconds=0).submit(runner, "annotate", 1, {}).result()
        step(read_source)()

    with temporary_settings({"api.url": shared(pytestconfig, prefect_server)}):
        with pytest.raises(OutlinevecError, match=SECRET):
            failing(str(tmp_path))
        APILogWorker.drain_all()
        with get_client(sync_client=True) as client:
            [run] = client.read_flow_runs(flow_filter=FlowFilter(name={"any_": [tmp_path.name]}))
            logs = client.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))
    said = "\n".join(entry.message for entry in logs)
    assert (runner.tries, run.state.is_failed()) == (2, True)
    assert run.state.message.startswith("OutlinevecError in the step read_source;")
    assert "12 documents" in said and "Withheld('OutlinevecError')" in said
    assert SECRET not in said + run.model_dump_json()
