"""A trained network of either paper, with its vocabulary. It reads `max_words` at once."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch

from outlinevec.corpus.vocabulary import HashedVocabulary, Vocabulary
from outlinevec.models.embedder import Embedder, Vectors
from outlinevec.models.families import build_network
from outlinevec.models.recurrent.inputs import Sentences, framed, laid_out, to_device
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.windows import Limit
from outlinevec.tokens import tokenize
from outlinevec.training.devices import best_device

_WEIGHTS, _HASHES = "weights.safetensors", "word_hashes.json"
_WORDS = "vocabulary.json"  # which the models of releases ef76ae5 and 6cce996 have instead
_BATCH = 512


class RecurrentEmbedder(Embedder):
    def __init__(self, network: Network[Any], vocabulary: Vocabulary) -> None:
        self.network = network.eval()
        self.vocabulary = vocabulary
        self.key, self.dimension = network.shape.key, network.shape.hidden_size

    def _limit(self, query: bool) -> Limit:
        return Limit(self.network.shape.max_words, lambda text: len(tokenize(text)))

    def _sentences(self, texts: list[str]) -> Sentences:
        most = self.network.shape.max_words
        tokens = np.full((len(texts), most), -1)
        for row, text in zip(tokens, texts, strict=True):
            words = tokenize(text)[:most]
            row[: len(words)] = [self.vocabulary.id_of(word) for word in words]
        return to_device(laid_out(*framed(tokens, len(self.vocabulary))), self.network.device)

    @torch.inference_mode()
    def _encode(self, texts: list[str]) -> Vectors:
        parts = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return torch.cat([self.network.embed(self._sentences(p)).cpu() for p in parts]).numpy()

    @torch.inference_mode()
    def _encode_sequences(self, runs: list[list[str]]) -> Vectors | None:
        if type(self.network).embed_sequence is Network.embed_sequence:
            return None
        rows = [self.network.embed_sequence(self._sentences(run)).cpu() for run in runs]
        return torch.cat(rows).numpy()

    def _write(self, folder: Path) -> Mapping[str, object]:
        # Cloned, because cuDNN keeps a recurrent layer's weights in one shared buffer.
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        (folder / _WEIGHTS).write_bytes(safetensors.torch.save(weights))
        self.vocabulary.hashed().save(folder / _HASHES)
        return asdict(self.network.shape)

    @classmethod
    def read(cls, folder: Path, header: dict[str, Any]) -> Self:
        shape = Architecture(**{**header, "kinds": tuple(header["kinds"])})
        with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
            network = build_network(shape)
        network.load_state_dict(safetensors.torch.load_file(folder / _WEIGHTS))
        network = network.to(best_device())
        if not (folder / _WORDS).exists():
            return cls(network, HashedVocabulary.load(folder / _HASHES))
        model = cls(network, Vocabulary.load(folder / _WORDS))
        model.lists_words = True
        return model
