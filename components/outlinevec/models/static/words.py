"""`static`: a text's vector is the direction of the sum of its stems' rows. It needs no torch."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from outlinevec.models.embedder import WORD_TABLE_FORMAT, Embedder, Vectors
from outlinevec.models.static.table import WordTable
from outlinevec.storage import write_json

_MODULE = "models/static/outlinevec_module.py"
_CODE = (_MODULE, "models/static/table.py", "stems.py", "spelling.py")
_OWN_IMPORT = re.compile(r"^from outlinevec[\w.]*(\.\w+) import", re.MULTILINE)


class WordEmbedder(Embedder):
    """`base` names the model that it is joined with, and compared with."""

    key = "static"
    batch_size = 50_000

    def __init__(self, table: WordTable, base: str) -> None:
        self.table, self.base, self.dimension = table, base, table.width

    def _encode(self, texts: list[str]) -> Vectors:
        return self.table.vectors(texts)

    def half(self, texts: Sequence[str]) -> Vectors:
        """What `hybrid` joins."""
        return self.table.vectors(texts, as_half=True)

    def _write(self, folder: Path) -> Mapping[str, object]:
        self.table.write(folder)
        write_module(folder)
        return {"format": WORD_TABLE_FORMAT, "base": self.base}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        return cls(WordTable.read(folder), header["base"])


def write_module(folder: Path) -> None:
    """The code with which sentence-transformers opens the folder. outlinevec never runs it."""
    for name in _CODE:
        code = (Path(__file__).parents[2] / name).read_text("utf-8")
        (folder / Path(name).name).write_text(_OWN_IMPORT.sub(r"from \1 import", code), "utf-8")
    module = {"idx": 0, "name": "0", "path": "", "type": f"{Path(_MODULE).stem}.Outlinevec"}
    write_json(folder / "modules.json", [module])
