"""A trained model: three plain files in a folder, and raw text in, vectors out."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from outlinevec.corpus.vocabulary import Vocabulary
from outlinevec.errors import OutlinevecError
from outlinevec.models.families import FAMILIES
from outlinevec.models.inputs import bucketed, framed, to_device
from outlinevec.models.network import Network
from outlinevec.models.settings import Architecture
from outlinevec.storage import check_format, read_json, replacing, write_json
from outlinevec.tokens import tokenize

FORMAT = 1
HEADER, WEIGHTS, VOCABULARY = "model.json", "weights.safetensors", "vocabulary.json"
_BATCH = 512


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Embedder:
    def __init__(self, network: Network[Any], vocabulary: Vocabulary) -> None:
        self.network = network.eval()
        self.vocabulary = vocabulary

    @property
    def key(self) -> str:
        return self.network.shape.key

    @property
    def dimension(self) -> int:
        return self.network.shape.hidden_size

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """One row per text, in order. Words past the model's `max_words` are not read."""
        if isinstance(texts, str | bytes):
            raise TypeError("encode takes a list of texts; for one text, pass [text]")
        items = list(texts)
        for place, text in enumerate(items):
            if not isinstance(text, str):
                raise TypeError(f"text {place} is {type(text).__name__}, not str")
        vectors = np.empty((len(items), self.dimension), np.float32)
        for start in range(0, len(items), _BATCH):
            vectors[start : start + _BATCH] = self._encode_batch(items[start : start + _BATCH])
        return vectors

    @torch.inference_mode()
    def _encode_batch(self, texts: list[str]) -> NDArray[np.float32]:
        most = self.network.shape.max_words
        tokens = np.full((len(texts), most), -1)
        for row, text in zip(tokens, texts, strict=True):
            words = tokenize(text)[:most]
            row[: len(words)] = [self.vocabulary.id_of(word) for word in words]
        sentences = bucketed(*framed(tokens, len(self.vocabulary)))
        return self.network.embed(to_device(sentences, self.network.device)).cpu().numpy()

    def save(self, folder: Path) -> None:
        # Cloned, because cuDNN keeps a recurrent layer's weights in one shared buffer.
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        with replacing(folder) as draft:
            write_json(draft / HEADER, {"format": FORMAT, **asdict(self.network.shape)})
            self.vocabulary.save(draft / VOCABULARY)
            (draft / WEIGHTS).write_bytes(safetensors.torch.save(weights))

    @classmethod
    def load(cls, folder: Path) -> "Embedder":
        header = read_json(folder / HEADER)
        check_format(folder, header.pop("format", None), FORMAT)
        try:
            shape = Architecture(**{**header, "kinds": tuple(header["kinds"])})
            with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
                network = FAMILIES[shape.key](shape)
            network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        except (KeyError, TypeError, OSError, RuntimeError, safetensors.SafetensorError) as error:
            raise OutlinevecError(
                f"the model in {folder} is damaged ({error!r:.200}); copy or train it again"
            ) from error
        return cls(network.to(best_device()), Vocabulary.load(folder / VOCABULARY))


def model_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (HEADER, VOCABULARY, WEIGHTS):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()
