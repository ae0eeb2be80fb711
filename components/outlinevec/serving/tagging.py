"""Tags one report at a time, and stops when its request is given up."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import cast

import numpy as np

from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.serving.batching import Encode, slices
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.tagger import TaggedSentence, Tagger, open_tagger
from outlinevec.workspace import Workspace


class Taggers:
    def __init__(self, workspace: Workspace | None) -> None:
        self._workspace, self._thread = workspace, ThreadPoolExecutor(1)
        self._tagger, self._given_up = lru_cache(8)(self._open), threading.Event()

    async def tag(
        self, model: Embedder, catalog: Catalog, texts: Sequence[str]
    ) -> list[TaggedSentence]:
        def work() -> list[TaggedSentence]:
            self._given_up = given_up
            return self._tagger(model, catalog).tag(texts)

        given_up = threading.Event()
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            given_up.set()

    def _open(self, model: Embedder, catalog: Catalog) -> Tagger:
        stoppable = SimpleNamespace(  # with all that a tagger uses of a model
            version=model.version,
            encode=partial(self._encode, model.encode),
            encode_query=partial(self._encode, model.encode_query),
        )
        return open_tagger(cast(Embedder, stoppable), catalog, self._workspace)

    def _encode(self, encode: Encode, texts: Sequence[str]) -> Vectors:
        rows = [encode([])]
        for part in slices(texts):
            if self._given_up.is_set():
                raise CancelledError
            rows.append(encode(part))
        return np.concatenate(rows)
