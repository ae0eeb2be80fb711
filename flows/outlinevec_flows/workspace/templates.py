"""The files that outlinevec writes into a workspace, as this release has them."""

from pathlib import Path

from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning.graph import graph_file

_PACKAGE = Path(__file__).parents[1]
# A wheel carries copies; a checkout's root is the original.
_ROOT = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
_PROFILES = _ROOT / "configs" / "profiles"


def profiles() -> dict[str, Path]:
    return {path.stem: path for path in _PROFILES.glob("*.yaml")}


def papers_addition() -> Path:
    return _PROFILES / "additions" / "papers.yaml"


def generated_files() -> dict[str, str]:
    """Each one's text, by its path in the workspace. params.yaml is the user's, and is not here."""
    configs = (
        path for path in (_ROOT / "configs").rglob("*.yaml") if _PROFILES not in path.parents
    )
    copied = [*sorted(configs), _ROOT / ".dvc/config", _ROOT / ".dvcignore"]
    return {
        "dvc.yaml": graph_file(all_stages()),
        **{path.relative_to(_ROOT).as_posix(): path.read_text("utf-8") for path in copied},
    }
