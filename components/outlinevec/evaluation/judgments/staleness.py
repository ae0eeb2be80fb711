"""Finds the judgments that no longer count. It reads the corpus, and needs no index or model."""

from collections import defaultdict
from dataclasses import replace

import pyarrow.parquet as pq

from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Judgment
from outlinevec.evaluation.judgments.resolving import Pieces
from outlinevec.workspace import Workspace

QUOTE_GONE, DOCUMENT_GONE = "its quote is not in the document", "its document is not in the corpus"


def with_staleness(workspace: Workspace) -> list[tuple[Judgment, str | None]]:
    """Each judgment, with why it is stale. One of a document that is not served loses its quote."""
    judgments = store.read_whole(workspace).judgments
    served = store.served(workspace)
    quoted = served.intersection(one.document for one in judgments if one.quote)
    texts = defaultdict[str, list[str]](list)
    if quoted and (folder := workspace.corpus / "sentences").is_dir():
        table = pq.read_table(folder, filters=[("document", "in", quoted)])
        for row in table.select(["document", "text"]).to_pylist():
            texts[row["document"]].append(row["text"])
    pieces = {document: Pieces(own) for document, own in texts.items()}

    def checked(one: Judgment) -> tuple[Judgment, str | None]:
        if one.document not in served:
            return replace(one, quote=""), DOCUMENT_GONE
        read = pieces.get(one.document)  # one that no run has read yet may well have it
        return one, QUOTE_GONE if one.quote and read and not read.holding(one.quote) else None

    return list(map(checked, judgments))
