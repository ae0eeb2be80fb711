"""The words that `static` has learned anew, each with the words that it puts nearest."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from outlinevec.corpus.vocabulary import Vocabulary
from outlinevec.errors import OutlinevecError
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import unit
from outlinevec.models.loading import load_folder
from outlinevec.models.static import StaticEmbedder
from outlinevec.registry.versions import load_uri, versions
from outlinevec_flows.report.finished import FinishedRun

_TERMS, _NEIGHBOURS = 24, 5


@dataclass(frozen=True)
class NewTerms:
    since: str  # the model that lacks them
    count: int
    neighbours: dict[str, list[str]]


def new_terms(run: FinishedRun) -> NewTerms | str:
    """New since the family's previous version or, failing that, since its base model."""
    if "static" not in run.registered:
        return "Only static adds terms to its vocabulary, and this run did not train it."
    model = load_folder(run.workspace.models / "static")
    assert isinstance(model, StaticEmbedder)
    tokens, own = model.tokenizer.get_vocab().keys(), run.registered["static"]
    new: set[str] = set()
    if earlier := [v for v in versions(run.store, own.name) if v.number < own.number]:
        since = f"version {earlier[-1].number}"
        with suppress(OutlinevecError):  # an old version may have been damaged or deleted
            if isinstance(previous := load_uri(run.store.uri, earlier[-1].uri), StaticEmbedder):
                new = tokens - previous.tokenizer.get_vocab().keys()
    if not new:
        try:
            base = find_base(model.base, run.workspace.root)
        except OutlinevecError:
            return f"The base model {model.base} is not here to say which terms are new."
        if not (file := next(base.folder.rglob("tokenizer.json"), None)):
            return f"{base.label} has no tokenizer.json to say which terms are new."
        since, new = base.label, tokens - Tokenizer.from_file(str(file)).get_vocab().keys()
    if not new:
        return f"No term was added: none that {since} lacks is in enough documents."
    by_frequency = Vocabulary.load(run.workspace.prepared / "vocabulary.json").words
    return NewTerms(since, len(new), neighbours(model, new, by_frequency))


def neighbours(
    model: StaticEmbedder, terms: Collection[str], by_frequency: Sequence[str]
) -> dict[str, list[str]]:
    """For the most frequent terms. A word of like spelling is near by its pieces, so is skipped."""
    tokens = model.tokenizer.get_vocab()
    listed = dict.fromkeys([*by_frequency, *sorted(terms)])
    words = [w for w in listed if w in tokens and len(w) > 2 and w[0].isalpha()]
    vectors = unit(model.table[[tokens[word] for word in words]])
    found = {}
    for place in [place for place, word in enumerate(words) if word in terms][:_TERMS]:
        chosen = [words[place]]
        for near in np.argsort(-(vectors @ vectors[place])):
            if not any(_alike(words[near], word) for word in chosen):
                chosen.append(words[near])
            if len(chosen) > _NEIGHBOURS:
                break
        found[words[place]] = chosen[1:]
    return found


def _alike(word: str, other: str) -> bool:
    return word[:3] == other[:3] or word[-4:] == other[-4:] or word in other or other in word
