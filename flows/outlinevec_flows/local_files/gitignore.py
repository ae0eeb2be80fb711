"""The part of a workspace's .gitignore that keeps documents, models and secrets out of git."""

import re
from collections.abc import Iterable
from pathlib import Path

from outlinevec.storage import write_bytes
from outlinevec.workspace import Workspace
from outlinevec_flows.config.sources import LISTED
from outlinevec_flows.local_files.privacy import CONTENTS

_BEGIN = "# outlinevec keeps these lines up to date, so that git takes no document and no secret."
_END = "# End of outlinevec's lines."
_BLOCK = re.compile(f"{re.escape(_BEGIN)}.*?{re.escape(_END)}\r?\n", re.S)
_SETTINGS = (
    *("params.yaml", "configs", "dvc.yaml", "dvc.lock"),
    *(".dvc", ".dvcignore", ".gitignore", ".outlinevec"),
)
_ALWAYS = (
    *(f"/{name}/" for name in (*CONTENTS, "dvc_plots") if name != "reports"),
    *("!/reports/", "/reports/*", "!/reports/metrics/"),  # the scores, and no report
    *("/.dvc/*", "!/.dvc/config", "!/.dvc/.gitignore", f"/{LISTED}", "/prefect.toml"),
    *("*.npy", "*.onnx", "*.parquet", "*.safetensors"),  # what commands export
    *(".*.tmp", ".*.old"),  # what a killed one leaves
)


def write_gitignore(workspace: Workspace, sources: Iterable[Path]) -> bool:
    """Whether it changed. Of `sources`, those inside the workspace are ignored too."""
    root, file = workspace.root, workspace.root / ".gitignore"
    inside = {path.relative_to(root) for path in sources if path.is_relative_to(root)}
    lines = [
        "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.as_posix())
        for path in sorted(inside)
        if path.parts and path.parts[0] not in CONTENTS
    ]
    if Path() in inside:  # the root is itself a source
        lines = ["/*", *(f"!/{name}" for name in _SETTINGS)]
    block = "\n".join([_BEGIN, *lines, *_ALWAYS, _END, ""])
    old = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    new, found = _BLOCK.subn(lambda _: block, old)
    if not found:
        new = f"{old.rstrip()}\n\n{block}".lstrip("\n")
    if new != old:
        write_bytes(file, new.encode(errors="surrogateescape"))
    return new != old
