import pytest
from tests.tiny_base import write_tiny_base
from tests.workspaces import Place

import outlinevec
from outlinevec.registry.store import open_store
from outlinevec.registry.tracking import find_run
from outlinevec.tagging.storing import read_decision
from outlinevec_flows.config.params import read_params
from outlinevec_flows.stages.tagger import STAGE
from outlinevec_flows.versioning.fingerprints import write_fingerprints
from outlinevec_flows.workspace.creation import create_workspace


@pytest.mark.slow
def test_the_stage_follows_the_workspaces_catalog_and_logs_its_scores(tmp_path):
    def run(catalog):
        with Place(tmp_path).params() as params:
            params["tagging"] = {"catalog": catalog}
        write_fingerprints(workspace, read_params(workspace), [STAGE], {})
        STAGE.run(workspace, read_params(workspace))
        return read_decision(tmp_path / "data/tagger")

    workspace = create_workspace(tmp_path, "sample", [])
    write_tiny_base(base := tmp_path / "base")
    Place(tmp_path).shrink(base=base)
    (report := tmp_path / "report.md").write_text("They came back [T1001] and left [T1002].")
    examples = "".join(f"T1001,Hiding,It hid {n} times.\n" for n in range(800))
    (tmp_path / "c.csv").write_text(f"id,name,example\n{examples}")

    first = run("c.csv")
    logged = find_run(store := open_store(workspace), "tagger", first.tagger)
    assert store.client.get_run(logged.id).data.metrics["held_out_mrr"] == 1
    (tmp_path / "c.csv").write_text("id,name\nT1002,Leaving")
    assert run("c.csv").tagger != first.tagger
    lines = outlinevec.tag(report, model=base, workspace=tmp_path)
    assert [tag.id for line in lines for tag in line.tags] == ["T1002"]
    assert run(None) is None
    with pytest.raises(outlinevec.OutlinevecError, match=r"tagging\.catalog.*is not a file"):
        run("absent.csv")
