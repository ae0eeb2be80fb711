"""A sentence-transformers model: an unadapted base, `transformer`, or an earlier `hybrid`."""

import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer, normalizers

from outlinevec.errors import OutlinevecError
from outlinevec.models.base_cache import Files, made_once, read_entry, user_cache
from outlinevec.models.bases import BaseModel, Prompts, max_length, refuse_pickles
from outlinevec.models.embedder import GRAPH, Batch, Cluster, Embedder, Vectors
from outlinevec.models.families import BASE
from outlinevec.models.vector_cache import VectorCache
from outlinevec.models.windows import Limit, as_encoded
from outlinevec.storage import read_json, write_json
from outlinevec.telemetry import Shared
from outlinevec.training.devices import avoids_gpu, has_bf16

if TYPE_CHECKING:
    from outlinevec.models.transformer.graph import Graph

log = logging.getLogger(__name__)

_WORTH_TRACING = 30_000  # characters, which take torch as long as a trace takes
_TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}  # a CPU is fastest while a batch fits its caches
_CHARACTERS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Frozen:
    """A network's first `modules` are the model `revision`, whose vectors others have too."""

    revision: str
    modules: int


class TransformerEmbedder(Embedder):
    def __init__(
        self, key: str, network: SentenceTransformer, base: str, frozen: Frozen | None = None
    ) -> None:
        self.key, self.network, self.base, self.frozen = key, network.eval(), base, frozen
        passage = network.prompts.get(network.default_prompt_name or "") or ""
        self.prompts = Prompts(network.prompts.get("query") or passage, passage)
        self._cache: VectorCache | None = None
        self._cluster: Cluster | None = None
        self._worth_tracing = False
        self.dimension = self._encode([""]).shape[1]

    @classmethod
    def of_base(cls, base: BaseModel) -> Self:
        network = open_base(base)
        return cls(BASE, network, base.name, Frozen(base.revision, len(network)))

    def for_bulk(self, cache: VectorCache, cluster: Cluster | None = None) -> Self:
        self._cache, self._cluster = cache.bases, cluster
        return self

    def encode_ahead(self, shards: Iterable[Sequence[str]]) -> None:
        if not (self._cache and self.frozen and (cluster := self._cluster)):
            return
        prompt = self.prompts.passage
        if limit := self._limit(query=False):
            shards = (call for texts in shards for call in as_encoded(texts, limit))

        def encode(batches: Iterable[list[str]]) -> Iterator[Vectors]:
            return cluster(self, (self._batch(texts, prompt) for texts in batches))

        self._cache.fill(self.frozen.revision, encode, prompt, shards)

    def _encode(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self.prompts.passage)

    def _encode_query(self, texts: list[str]) -> Vectors:
        return self._prompted(texts, self.prompts.query)

    def _prompted(self, texts: list[str], prompt: str) -> Vectors:
        if self._cache is None or self.frozen is None:
            vectors = self.network.encode(texts, prompt=prompt, show_progress_bar=False)
            return np.asarray(vectors, np.float32)
        shared = self._cache.wrap(
            self.frozen.revision, lambda new: self.through_frozen(self._batch(new, prompt)), prompt
        )(texts)
        rest = list(self.network)[self.frozen.modules :]
        whole = self._through(rest, texts, prompt, shared) if rest else shared
        return np.ascontiguousarray(whole[:, : self.network.truncate_dim])

    def _limit(self, query: bool) -> Limit | None:
        return self._limits[query]

    @cached_property
    def _limits(self) -> Sequence[Limit | None]:
        """For passages and for queries."""
        network = self.network
        if not (_has_transformer(network) and (most := network.max_seq_length)):
            return None, None
        tokenizer = deepcopy(network.tokenizer)  # the network's own is set to truncate

        def count(text: str) -> int:
            return len(tokenizer(text, verbose=False)["input_ids"])

        def limit(prompt: str) -> Limit:
            # A chat template adds tokens that the tokenizer alone does not.
            read = network.preprocess(["a"], prompt=prompt)["attention_mask"].sum()
            return Limit(most - int(read) + count(f"{prompt}a"), count, prompt)

        return limit(self.prompts.passage), limit(self.prompts.query)

    def _batch(self, texts: Sequence[str], prompt: str) -> Batch:
        self._worth_tracing |= sum(map(len, texts)) >= _WORTH_TRACING
        return Batch(texts, prompt, self._worth_tracing)

    def through_frozen(self, batch: Batch) -> Vectors:
        """In whichever way is fastest on this machine."""
        device = self.network.device
        plain_cpu = device.type == "cpu" and bulk_dtype(device) == torch.float32
        if plain_cpu and batch.worth_tracing and self._graph:
            return self._graph.run(batch.texts, batch.prompt)
        return self._through(self._fast, batch.texts, batch.prompt, None)

    @cached_property
    def _graph(self) -> "Graph | None":
        assert self.frozen is not None
        traced = self._traced(list(self.network)[: self.frozen.modules])
        return traced[1] if traced else None

    def _traced(self, modules: Sequence[Any] | None) -> "tuple[bytes, Graph] | None":
        """`modules` are the frozen ones, or None for the whole model."""
        from outlinevec.models.transformer.tracing import Untraceable, trace

        def checked(files: Files) -> "tuple[bytes, Graph]":
            return trace(self.network, modules, self.prompts, earlier=files[GRAPH])

        anew = partial(trace, self.network, modules, self.prompts)
        whole_base = self.key == BASE and not self.network.truncate_dim
        try:
            if not (self.frozen and (modules or whole_base)):
                return anew()
            name = f"traced-{self.frozen.revision}"
            if self.key == BASE:
                return made_once(name, lambda: {GRAPH: anew()[0]}, checked)
            # Its frozen modules may have learned from a corpus, so it adds nothing to the cache.
            return read_entry(user_cache() / name, checked) or anew()
        except Untraceable as error:
            log.warning("%s has no ONNX form (%s), so it runs with torch", self.base, error)
            return None

    @cached_property
    def _fast(self) -> list[Any]:
        """The frozen modules, at the precision of bulk work."""
        assert self.frozen is not None
        modules, dtype = list(self.network)[: self.frozen.modules], bulk_dtype(self.network.device)
        return modules if dtype == torch.float32 else [deepcopy(m).to(dtype) for m in modules]

    @torch.inference_mode()
    def _through(
        self, modules: Sequence[Any], texts: Sequence[str], prompt: str, given: Vectors | None
    ) -> Vectors:
        """`given` is what the modules before these made of the texts."""
        device, rows = self.network.device, dict[int, torch.Tensor]()
        if given is None:
            # Characters are a poor guide to tokens, and padding would take a third of the time.
            ids = self.network.tokenizer(list(texts), truncation=True)["input_ids"]
            lengths = list(map(len, ids))
            most = _TOKENS_AT_ONCE.get(device.type, _TOKENS_AT_ONCE["cuda"])
        else:  # the later modules take less time than tokenising a second time would
            lengths, most = list(map(len, texts)), _CHARACTERS_AT_ONCE
        waiting = sorted(range(len(texts)), key=lambda place: -lengths[place])
        while waiting:
            size = max(1, most // max(1, lengths[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            features = self.network.preprocess([texts[place] for place in batch], prompt=prompt)
            if given is not None:
                features["sentence_embedding"] = torch.from_numpy(given[batch])
            features = batch_to_device(features, device)
            for module in modules:
                features = module(features)
            rows.update(zip(batch, features["sentence_embedding"].float().cpu(), strict=True))
        return torch.stack([rows[place] for place in range(len(texts))]).numpy()

    def _write(self, folder: Path) -> Mapping[str, object]:
        """From the CPU, where the ONNX graph will run: a card's kernels round otherwise."""
        device = self.network.device
        try:
            self.network.cpu()
            return self._write_network(folder)
        finally:
            self.network.to(device)

    def _write_network(self, folder: Path) -> Mapping[str, object]:
        from outlinevec.models.transformer.tracing import write_graph

        with no_progress_bars:
            self.network.save(str(folder), create_model_card=False)
        if getattr(self.network[0], "do_lower_case", False):  # which `save` leaves out
            path = folder / "sentence_bert_config.json"
            write_json(path, {**read_json(path), "do_lower_case": True})
        for weights in folder.rglob("*.safetensors"):  # which only their owner could read
            shutil.copymode(folder / "modules.json", weights)
        if traced := self._traced(None):
            write_graph(traced[0], folder / GRAPH)
        return {"base": self.base, **({"frozen": asdict(self.frozen)} if self.frozen else {})}

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        frozen = Frozen(**header["frozen"]) if "frozen" in header else None
        network = open_network(folder)
        _lower_case_as_saved(network, folder / "tokenizer.json")
        return cls(header["key"], network, header["base"], frozen)


def _has_transformer(network: SentenceTransformer) -> bool:
    return isinstance(getattr(network, "tokenizer", None), transformers.PreTrainedTokenizerBase)


def _lower_case_as_saved(network: SentenceTransformer, path: Path) -> None:
    """In some stored models only this file tells of `do_lower_case`, and transformers skips it."""
    if _has_transformer(network) and path.exists():
        saved = Tokenizer.from_buffer(path.read_bytes()).normalizer
        steps: Any = saved if isinstance(saved, normalizers.Sequence) else ()
        if any(isinstance(step, normalizers.Lowercase) for step in steps):
            first: Any = network[0]
            first.do_lower_case, first.tokenizer.backend_tokenizer.normalizer = True, saved


def bulk_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: over twice as fast, and the scores are the same."""
    return torch.bfloat16 if has_bf16(device) else torch.float32


def open_base(base: BaseModel) -> SentenceTransformer:
    """Its prompts get the names that sentence-transformers' own methods look for."""
    network = open_network(base.folder)
    if base.prompts != Prompts():
        network.prompts = {"query": base.prompts.query, "document": base.prompts.passage}
        network.default_prompt_name = "document" if base.prompts.passage else None
    encoder: Any = getattr(network[0], "auto_model", None)
    if encoder is not None and (rows := encoder.config.vocab_size) < len(network.tokenizer):
        # A text that held one of the tokens beyond the table would stop the model.
        table = encoder.resize_token_embeddings(len(network.tokenizer), mean_resizing=False)
        table.weight.data[rows:] = table.weight.data[:rows].mean(dim=0)
    return network


@Shared
@contextmanager
def no_progress_bars() -> Iterator[None]:
    earlier = transformers.logging.set_tqdm_hook(
        lambda make, given, named: make(*given, **{**named, "disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(earlier)


@no_progress_bars
def open_network(folder: Path) -> SentenceTransformer:
    """Load safetensors weights from a folder, running no code that the folder holds."""
    refuse_pickles(folder, str(folder))
    try:
        options = {"use_safetensors": True, "dtype": "float32"}
        network = SentenceTransformer(
            str(folder),
            device="cpu" if avoids_gpu() else None,
            local_files_only=True,
            model_kwargs=options,
        )
    except (OSError, ValueError, TypeError) as error:
        raise OutlinevecError(
            f"{folder} is not a sentence-transformers model with safetensors weights "
            f"({error!s:.200}); name another"
        ) from error
    first: Any = network[0]
    if _has_transformer(network) and getattr(first, "transformer_task", "") == "feature-extraction":
        # Padding on the left would move a text's positions with the length of its batch.
        first.tokenizer.padding_side = "right"
        first.max_seq_length = max_length(folder) or first.max_seq_length
    return network
