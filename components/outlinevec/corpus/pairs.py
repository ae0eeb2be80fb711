"""(sentence, governor) pairs, on which the pretrained families train.

A governor is a list of texts. A page is its title and then its lead sentences, so that it says
what the page is about; a heading is the title and the heading; any other is one sentence.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from outlinevec.corpus.examples import Ints
from outlinevec.corpus.splits import Split
from outlinevec.storage import check_format, read_json, replacing, write_json

FORMAT = 1
KINDS = ("link", "table", "title", "heading", "list", "window")
EDGE_COLUMNS = ("sentence", "governor", "kind", "document")


@dataclass(frozen=True)
class Edges:
    """Weighted pairs. Sentences are numbers of texts."""

    sentences: Ints
    governors: Ints
    documents: Ints
    weights: NDArray[np.floating[Any]]

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class Pairs:
    texts: list[str]
    governors: list[list[int]]
    governor_documents: list[int]
    documents: list[tuple[str, str, Split]]  # identity, source and split
    edges: Ints  # (pairs, EDGE_COLUMNS)

    def written(self, governor: int, lead: int) -> str:
        """A governor's text, with at most `lead` sentences after its first."""
        parts = (self.texts[text] for text in self.governors[governor][: 1 + lead])
        return " ".join(
            part if part.endswith((".", "!", "?", ":")) else f"{part}." for part in parts
        )

    def select(
        self, split: Split, kinds: Mapping[Any, float], without_sources: Collection[str] = ()
    ) -> Edges:
        """A split's pairs with their kind's weight; one that is of two kinds has the larger."""
        sentence, governor, kind, document = self.edges.T
        allowed = np.array([source not in without_sources for _, source, _ in self.documents])
        in_split = np.array([place == split for _, _, place in self.documents])
        weight = np.array([float(kinds.get(name, 0)) for name in KINDS])[kind]
        kept = (allowed & in_split)[document] & allowed[self.governor_documents][governor]
        rows = np.flatnonzero(kept & (weight > 0))
        rows = rows[np.argsort(-weight[rows], kind="stable")]
        pair = sentence[rows].astype(np.int64) * len(self.governors) + governor[rows]
        rows = rows[np.unique(pair, return_index=True)[1]]
        return Edges(sentence[rows], governor[rows], document[rows], weight[rows])

    def save(self, folder: Path) -> None:
        tables = {
            "texts": {"text": self.texts},
            "governors": {"texts": self.governors, "document": self.governor_documents},
            "edges": dict(zip(EDGE_COLUMNS, self.edges.T, strict=True)),
        }
        with replacing(folder) as draft:
            write_json(draft / "pairs.json", {"format": FORMAT, "documents": self.documents})
            for name, columns in tables.items():
                pq.write_table(pa.table(columns), draft / f"{name}.parquet", compression="zstd")

    @classmethod
    def open(cls, folder: Path) -> "Pairs":
        header = read_json(folder / "pairs.json")
        check_format(folder, header["format"], FORMAT)
        texts, governors, edges = (
            pq.ParquetFile(folder / f"{name}.parquet").read()
            for name in ("texts", "governors", "edges")
        )
        return cls(
            texts["text"].to_pylist(),
            governors["texts"].to_pylist(),
            governors["document"].to_pylist(),
            [tuple(row) for row in header["documents"]],
            np.stack([edges[name].to_numpy() for name in EDGE_COLUMNS], axis=1),
        )
