"""A migration: the settings that earlier profiles gave `static` do not suit its table of words."""

import json
from datetime import UTC, datetime
from typing import Any

from ruamel.yaml import YAML

from outlinevec.workspace import Workspace
from outlinevec_flows.config.credentials import strip_secrets
from outlinevec_flows.config.strict_yaml import read_yaml
from outlinevec_flows.workspace.templates import profiles
from outlinevec_flows.workspace.upgrades import update_file

# What the profiles of releases ef76ae5 and 6cce996 had. Any other value is the user's, and stays.
_SHIPPED: dict[tuple[str, str], dict[str, tuple[object, ...]]] = {
    ("models", "static"): {
        "kinds": ({"link": 1, "table": 1, "title": 0.02, "heading": 0.002},),
        "learning_rate": (30, 80, 100),
        "batch_size": (512, 1024, 2048),
        "blend": (0.65, 0.7),
    },
    ("tune", "static"): {"trials": (0, 3), "steps": (1, 50, 100)},
    ("train", "static"): {"steps": (40, 250, 400, 500)},
    ("join", "hybrid"): {"static_share": (0.45, 0.5)},
}


def suit_word_table(workspace: Workspace) -> list[str]:
    """`boosts`, which it adds, tells that params.yaml was written for this table."""
    own = read_yaml(workspace.params, dict[str, Any])
    if "boosts" in own.get("models", {}).get("static", {"boosts": None}):
        return []
    files = profiles()
    profile = YAML(typ="safe").load(files.get(own["profile"], files["own"]))
    old: dict[str, Any] = {}
    new: dict[str, Any] = {}
    for (section, key), shipped in _SHIPPED.items():
        given, now = own.get(section, {}).get(key), profile[section].get(key)
        if given is not None and now is not None:
            kept = {name: given[name] for name in shipped if given.get(name, ...) in shipped[name]}
            old[section] = {key: kept}
            new[section] = {key: {n: v for n, v in now.items() if n in kept or n not in given}}
    backup = workspace.state / "upgrades" / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}" / "params.yaml"
    update_file(workspace.params, json.dumps(old), json.dumps(new), backup)
    if (earlier := backup.with_name("params.yaml.old")).exists():
        strip_secrets(earlier)  # which leave params.yaml itself only after the migrations
    return [f"params.yaml: `static` has this release's defaults; the earlier file is {earlier}"]
