"""The corpus's own terms, as tokens that are added to a base model's tokenizer.

A term is written as the tokenizer's model writes its tokens: `qakbot`, `ĠQakBot` or `▁QakBot`.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any

from tokenizers import Tokenizer

from outlinevec.models.static import counts_of

_WORD = re.compile(r"\b[^\W\d_][^\W_]{1,23}\b")


def find_terms(tokenizer: Tokenizer, texts: Iterable[tuple[str, int]], fewest: int) -> set[str]:
    """The words that `fewest` documents have. Each text comes with its document."""

    @cache
    def as_token(word: str) -> str:
        text = f" {word}"
        if tokenizer.normalizer is not None:
            text = tokenizer.normalizer.normalize_str(text)
        if tokenizer.pre_tokenizer is None:
            return text
        parts = tokenizer.pre_tokenizer.pre_tokenize_str(text)
        return parts[0][0] if parts else ""

    @cache
    def terms_in(piece: str) -> tuple[str, ...]:
        return tuple(map(as_token, _WORD.findall(piece)))

    # No word has a space in it, so only a document's distinct pieces need be searched.
    documents: defaultdict[int, list[str]] = defaultdict(list)
    for text, document in texts:
        documents[document].append(text)
    counts: Counter[str] = Counter()
    for own in documents.values():
        counts.update(set(chain.from_iterable(map(terms_in, set(" ".join(own).split())))))
    return {term for term, found in counts.items() if term and found >= fewest}


def add_terms(tokenizer: Tokenizer, terms: Iterable[str]) -> tuple[Tokenizer, Any]:
    """Make each term one token. The matrix counts each new token's former pieces.

    A term's vector is then its pieces' plus a row of its own, so what training teaches the term
    also reaches the rare words that share its pieces.
    """
    known = tokenizer.get_vocab()
    new = sorted(term for term in terms if term not in known)
    pieces = pieces_of(tokenizer, new)
    spec = json.loads(tokenizer.to_str())
    model, listed = spec["model"], sorted(known, key=known.__getitem__)
    # Added tokens are numbered after the model's own, so they go into the model to keep their ids.
    if model["type"] == "Unigram":
        model["vocab"] += [[token, 0.0] for token in listed[len(model["vocab"]) :]]
        scores = pieces @ [score for _, score in model["vocab"]]
        model["vocab"] += [[t, min(0, s + 1)] for t, s in zip(new, scores.tolist(), strict=True)]
    else:
        model["vocab"] = known | {term: n for n, term in enumerate(new, start=len(known))}
        if model["type"] == "BPE":
            model["ignore_merges"] = True  # a word that is in the vocabulary is taken whole
    return Tokenizer.from_str(json.dumps(spec)), pieces


def pieces_of(tokenizer: Tokenizer, terms: Sequence[str]) -> Any:
    """A sparse (terms, tokens) matrix."""
    rows = [[piece.id for piece in tokenizer.model.tokenize(term)] for term in terms]
    return counts_of(rows, tokenizer.get_vocab_size())
