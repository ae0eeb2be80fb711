import pytest

from outlinevec_flows.config.params import read_params
from outlinevec_flows.workspace.creation import create_workspace
from outlinevec_flows.workspace.stored_search import drop_units


@pytest.mark.parametrize(
    ("section", "model"),
    [("{model: static, units: [passage]}", "static"), ("\n  units: [sentence]", "champion")],
)
def test_a_release_s_units_are_dropped_and_the_rest_is_kept(tmp_path, section, model):
    workspace = create_workspace(tmp_path / "w", "sample", [])
    workspace.params.write_text(f"# mine\n{workspace.params.read_text()}search: {section}\n")
    assert drop_units(workspace) and not drop_units(workspace)
    assert read_params(workspace).search.model == model
    assert workspace.params.read_text().startswith("# mine\n")
