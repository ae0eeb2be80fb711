"""Takes `search.units` out of params.yaml. Releases had an index for each unit."""

import shutil

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace


def drop_units(workspace: Workspace) -> list[str]:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        params = yaml.load(workspace.params.read_bytes())
        if "units" not in (params.get("search") or ()):
            return []
        del params["search"]["units"]
    except (YAMLError, TypeError, AttributeError) as error:
        raise OutlinevecError(
            f"{workspace.params}: its `search` cannot be read; `outlinevec doctor` says why"
        ) from error
    with replacing(workspace.params) as draft:
        yaml.dump(params, draft)
        shutil.copymode(workspace.params, draft)
    return ["search.units is gone from params.yaml, since one index serves every unit"]
