"""Opens a model folder: one that training wrote, or an MLflow model that holds one."""

from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import HEADER, Embedder


def load_folder(folder: Path) -> Embedder:
    for header in (folder / HEADER, *folder.glob(f"artifacts/*/{HEADER}")):
        if header.is_file():
            return Embedder.load(header.parent)
    raise OutlinevecError(
        f"{folder} is not a model (it has no {HEADER}); name a folder such as models/ours"
    )
