"""The two diagrams of docs/architecture.md say what DVC and import-linter say."""

import re
import tomllib
from pathlib import Path

import networkx as nx
from tests.workspaces import Place

from outlinevec_flows.stages import NAMES
from outlinevec_flows.versioning.dvc_repo import stage_graph
from outlinevec_flows.workspace.creation import create_workspace

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text()
PIPELINE, PACKAGES = re.findall(r"```mermaid\n(.*?)```", PAGE, re.S)


def test_the_pipeline_has_the_stages_in_the_order_of_dvcs_graph(tmp_path):
    def stage(name):
        return re.split("[@_]", name)[0]  # train@static, evaluate_joined@hybrid

    workspace = create_workspace(tmp_path, "security", [])
    with Place(tmp_path).params() as params:
        params["coreference"] = ["ours"]
    graph = stage_graph(workspace)
    real = nx.DiGraph((stage(need), stage(name)) for name in graph for need in graph[name])
    drawn = nx.DiGraph(re.findall(r"^ *(\w+) --> (\w+)$", PIPELINE, re.M))
    assert set(drawn) == set(NAMES)
    assert set(drawn.edges) <= set(real.edges)
    assert set(nx.transitive_closure(drawn).edges) == set(nx.transitive_closure(real).edges)


def test_the_packages_have_the_order_that_import_linter_holds_them_to():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = {c["containers"][0]: c["layers"] for c in config["contracts"] if c["type"] == "layers"}
    drawn = {
        name: [label.replace(",", " |") for label in re.findall(r'\["(.*)"\]', chain)]
        for name, chain in re.findall(r"subgraph (\w+)[^\n]*\n(.*?)\n +end\n", PACKAGES, re.S)
    }
    library = layers["outlinevec"]
    shared = library.index("sources") + 1
    assert (
        drawn
        == {
            "outlinevec_flows": layers["outlinevec_flows"][1:],  # without __main__
            "outlinevec": [*library[:shared], "shared modules"],
        }
    )
    packages = {path.parent.name for path in ROOT.glob("components/outlinevec/*/__init__.py")}
    assert packages.isdisjoint(" | ".join(library[shared:]).split(" | "))
