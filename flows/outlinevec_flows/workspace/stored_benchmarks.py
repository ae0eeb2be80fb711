"""Names as answer lists the files of queries and answers that releases took as benchmarks."""

import shutil
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import own
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace


def name_answer_lists(workspace: Workspace) -> list[str]:
    yaml, changes = YAML(), []
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        params = yaml.load(workspace.params.read_bytes())
        names = params["benchmarks"]
        files = [n for n, name in enumerate(names) if own.is_file_name(name)]
    except (YAMLError, LookupError, TypeError, AttributeError) as error:
        raise OutlinevecError(
            f"{workspace.params}: its `benchmarks` cannot be read; `outlinevec doctor` says why"
        ) from error
    for place in files:
        if not (name := names[place]).startswith(own.ANSWER_LIST):
            with suppress(OutlinevecError):  # as it is if the file has no scores, or is elsewhere
                own.read_named(workspace.benchmarks, name)
                continue
            names[place] = own.ANSWER_LIST + name
            changes.append(f"the benchmark {name} is now named {names[place]} in params.yaml")
    if changes:
        with replacing(workspace.params) as draft:
            yaml.dump(params, draft)
            shutil.copymode(workspace.params, draft)
    return changes
