"""Trains a classifier on a catalog's examples and descriptions, over a frozen model's vectors."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from outlinevec.models.embedder import Vectors, unit, version_name
from outlinevec.models.vector_cache import Encode
from outlinevec.progress import counted
from outlinevec.tagging.classifier import PROBE, Classifier, softmax
from outlinevec.tagging.entries import Catalog, Example
from outlinevec.tagging.statements import name_shares
from outlinevec.tagging.words import Bags, Places, Vocabulary, sentences_of, terms_of

FEWEST_HELD_OUT = 30
_ONE_HELD_OUT_IN = 20
_DESCRIBING_SENTENCES, _MOST_ASIDES, _MOST_PROFILES = 3, 2000, 2000
_MOST_WEIGHTS, _MOST_LOGITS = 2**25, 10**8  # which bound a huge catalog's memory and time
_EPOCHS, _BATCH, _RATE, _START = 3, 128, 0.5, 8
_MIXED, _WITH_NOTHING = 0.7, 0.5


class _Text(NamedTuple):
    place: int  # of its entry; one past the last for "nothing"
    shown: str
    encoded: str
    worded: str
    is_example: bool = False


def train(catalog: Catalog, encode: Encode, base: str) -> Classifier:
    """The same catalog and vectors give the same classifier."""
    held_out = [example for example in catalog.examples if _is_held_out(example)]
    if len(held_out) >= FEWEST_HELD_OUT:
        kept = tuple(example for example in catalog.examples if not _is_held_out(example))
    else:
        held_out, kept = [], catalog.examples
    built_in = (files("outlinevec.tagging") / "assets" / "nothing.txt").read_text("utf-8")
    asides = _sample(catalog.asides, _MOST_ASIDES)
    nothing = [*built_in.splitlines() * (3 if asides else 1), *asides]
    own = sorted(_texts(catalog, kept), key=lambda text: catalog.groups[text.place])
    texts = [*own, *(_Text(len(catalog.entries), text, text, text) for text in nothing)]
    labels, classes = np.array([text.place for text in texts]), len(catalog.entries) + 1

    raw = unit(encode([text.encoded for text in texts]))
    centre, whitening = _whitening(raw)
    vectors = unit((raw - centre) @ whitening)
    terms = [terms_of(text.worded) for text in texts]
    vocabulary = Vocabulary.of(terms, _MOST_WEIGHTS // classes)
    bias = np.log(np.bincount(labels)).astype(np.float32)
    of_vectors, of_terms = _fitted(vectors, vocabulary, vocabulary.bags(terms), labels, bias)
    profile_vocabulary, of_profiles = _from_profiles(catalog)
    classifier = Classifier(
        catalog=replace(catalog, examples=(), profiles=(), asides=(), file_hash=catalog.digest),
        version=version_name("tagger", hashlib.sha256(of_vectors.tobytes()).hexdigest()),
        base=base,
        probe=unit(encode([PROBE]))[0],
        centre=centre,
        whitening=whitening,
        vocabulary=vocabulary,
        of_vectors=of_vectors,
        of_terms=of_terms.astype(np.float16),
        bias=bias,
        texts=[text.shown for text in own],
        text_vectors=vectors[: len(own)],
        text_entries=labels[: len(own)],
        is_example=np.array([text.is_example for text in own]),
        profile_vocabulary=profile_vocabulary,
        of_profiles=of_profiles,
        name_shares=name_shares(catalog, built_in.splitlines()),
        held_out=[],
    )
    asked = [(example.entry, example.general) for example in held_out]
    ranks = reciprocal_ranks(classifier, asked, encode)
    return replace(classifier, held_out=[(*a, rank) for a, rank in zip(asked, ranks, strict=True)])


def reciprocal_ranks(
    classifier: Classifier, asked: Sequence[tuple[str, str]], encode: Encode
) -> list[float]:
    """Of each entry's group, for the text beside it."""
    if not asked:
        return []
    catalog, read = classifier.catalog, classifier.read([text for _, text in asked], encode)
    scores = classifier.by_group(classifier.probabilities(read))
    right = scores[range(len(asked)), [catalog.groups[catalog.places[name]] for name, _ in asked]]
    return [1 / int(rank) for rank in (scores >= right[:, None]).sum(axis=1)]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _is_held_out(example: Example) -> bool:
    """By the report that it cites, so it stays held out in the catalog's next release."""
    return _hash(example.source or example.text) % _ONE_HELD_OUT_IN == 0


def _sample(texts: Iterable[str], most: int) -> list[str]:
    return sorted(set(texts), key=lambda text: (_hash(text), text))[:most]


def _texts(catalog: Catalog, examples: Sequence[Example]) -> Iterator[_Text]:
    """The base reads only the start of a description, since long texts take most of its time."""
    for place, entry in enumerate(catalog.entries):
        first = sentences_of(entry.description)[:_DESCRIBING_SENTENCES]
        opening = ". ".join(filter(None, [entry.name, *first[:1]]))
        yield _Text(place, opening, opening, entry.text)
        for text in filter(None, [entry.name, *first]):
            yield _Text(place, text if text in first else opening, text, text)
    for one in examples:
        yield _Text(catalog.places[one.entry], one.text, one.general, one.general, True)


def _whitening(vectors: Vectors) -> tuple[Vectors, Vectors]:
    """Half of the way, and less where there are few texts to show the spread."""
    centre = vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((vectors - centre).T @ (vectors - centre))
    floor = variances.mean() * (0.05 + len(centre) / len(vectors)) + 1e-6
    return centre, (axes * (variances + floor) ** -0.25).astype(np.float32)


def _fitted(
    vectors: Vectors, vocabulary: Vocabulary, bags: Bags, labels: Places, bias: Vectors
) -> tuple[Vectors, Vectors]:
    """SGD from each class's mean. A report's sentence says more than an example does, so most
    texts have a second one mixed in at a lower weight."""
    of_vectors = np.zeros((len(bias), vectors.shape[1]), np.float32)
    np.add.at(of_vectors, labels, vectors)
    of_terms = np.zeros((len(vocabulary.terms), len(bias)), np.float32)
    for bag, label in zip(bags, labels, strict=True):
        of_terms[bag, label] += unit(vocabulary.idf[None, bag])[0]
    of_vectors = _START * unit(of_vectors).T
    of_terms *= _START / np.maximum(np.linalg.norm(of_terms, axis=0), 1e-6)

    random, is_nothing = np.random.default_rng(0), labels == len(bias) - 1
    order = np.concatenate([random.permutation(len(labels)) for _ in range(_EPOCHS)])
    order = order[: _MOST_LOGITS // len(bias)]
    batches = np.array_split(order, -(-len(order) // _BATCH))
    for step, first in enumerate(counted(batches, len(batches), "steps of the tagger")):
        size = len(first)
        second = np.where(
            random.random(size) < _WITH_NOTHING,
            random.choice(np.flatnonzero(is_nothing), size),
            random.integers(len(labels), size=size),
        )
        mixed = (random.random(size) < _MIXED) & (is_nothing[second] | ~is_nothing[first])
        weight = random.random(size, np.float32) * mixed
        both, places = vocabulary.matrix([bags[n] for n in (*first, *second)])
        words = unit(both[:size] + weight[:, None] * both[size:])
        meaning = unit(vectors[first] + weight[:, None] * vectors[second])
        rows = of_terms[places]
        error = softmax(meaning @ of_vectors + words @ rows + bias)
        seconds_part = np.where(is_nothing[second], 0, 0.7 * weight / (1 + weight))
        error[range(size), labels[first]] -= 1 - seconds_part
        error[range(size), labels[second]] -= seconds_part
        error *= _RATE * (1 - step / len(batches))
        of_vectors -= meaning.T @ error
        rows -= words.T @ error
        of_terms[places] = rows
    return np.ascontiguousarray(of_vectors), of_terms


def _from_profiles(catalog: Catalog) -> tuple[Vocabulary, Vectors]:
    """Ridge regression from what an actor is ("ransomware") to what it uses more than others do."""
    profiles = sorted(catalog.profiles, key=lambda one: _hash(one.text))[:_MOST_PROFILES]
    terms = [terms_of(profile.text) for profile in profiles]
    vocabulary = Vocabulary.of(terms, _MOST_WEIGHTS // 4 // len(catalog.heads), pairs=False)
    if not vocabulary.terms:
        return vocabulary, np.zeros((0, len(catalog.heads)), np.float32)
    used = np.zeros((len(profiles), len(catalog.heads)), np.float32)
    for row, profile in zip(used, profiles, strict=True):
        row[[catalog.groups[catalog.places[name]] for name in profile.entries]] = 1
    surplus = used - used.sum(axis=1, keepdims=True) * used.sum(axis=0) / used.sum()
    words, _ = vocabulary.matrix(vocabulary.bags(terms))
    weights = words.T @ np.linalg.solve(words @ words.T + 2 * np.eye(len(words)), surplus)
    return vocabulary, weights.astype(np.float32)
