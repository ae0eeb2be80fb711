"""Tags one report at a time, and stops when its request is given up."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from outlinevec.document import Annotation, Sentence
from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.serving.batching import slices
from outlinevec.taggers import built, decided_at, kept, pipelines_tagger
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.results import TaggedReport
from outlinevec.tagging.tagger import Tagger
from outlinevec.workspace import Workspace

_KEPT = 4


class Taggers:
    def __init__(self, workspace: Workspace | None) -> None:
        self._workspace, self._thread = workspace, ThreadPoolExecutor(1)
        self._taggers, self._given_up = dict[tuple[str, str, int], Tagger](), threading.Event()

    async def tag(self, model: Embedder, catalog: Catalog, texts: Sequence[str]) -> TaggedReport:
        def work() -> TaggedReport:
            self._given_up = given_up
            key = model.version, catalog.digest, decided_at(self._workspace)
            tagger = self._taggers.pop(key, None) or self._open(model, catalog)
            self._taggers = dict([*self._taggers.items(), (key, tagger)][-_KEPT:])
            sentences = tuple(Sentence(n, text, "body") for n, text in enumerate(texts))
            return tagger.tag("", Annotation("", sentences, ()))

        given_up = threading.Event()
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            given_up.set()

    def _open(self, model: Embedder, catalog: Catalog) -> Tagger:
        """A catalog that came in a request is not stored."""
        encode, workspace = partial(self._encode, model), self._workspace
        if own := pipelines_tagger(workspace, catalog.digest, model, any_model=False):
            return replace(own, encode=encode)
        store = workspace if catalog.file_hash else None
        build = partial(built, catalog, encode, model.version, store)
        return Tagger(kept(store, catalog.digest, model.version, build), encode, model.version)

    def _encode(self, model: Embedder, texts: Sequence[str]) -> Vectors:
        rows = [model.encode([])]
        for part in slices(texts):
            if self._given_up.is_set():
                raise CancelledError
            rows.append(model.encode(part, truncate=True))
        return np.concatenate(rows)
