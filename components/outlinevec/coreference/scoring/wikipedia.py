"""WikiCoref, with the two Stanford outputs that come with it, and GAP."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from outlinevec.coreference.discourse import WINDOWS
from outlinevec.coreference.mentions import Tokens
from outlinevec.coreference.references import find_references
from outlinevec.coreference.scoring.labelled import Answer, Labelled, Place
from outlinevec.document import Annotation, Block, Dependency, Document, Sentence, window_kind
from outlinevec.evaluation.benchmarks.files import lines, table, text
from outlinevec.structure import annotate_document

STANFORD = ("dcoref", "scoref")
_GAP_FILES = {"dev": "gap-validation.tsv", "test": "gap-test.tsv"}
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}
_NAME = re.compile(
    r"(?:[Tt]he )?([A-Z][\w.'&-]*(?: (?:(?:of|the|and|for|de|von) )*[A-Z][\w.'&-]*)*)(?:'s)?"
)
_NOT_A_NAME = re.compile(r"(?i:it|its|he|his|him|she|her|they|their|them|this|that|i|we|these)")


class _Article(NamedTuple):
    sentences: list[str]  # the title first
    chains: list[list[Place]]


def _articles(conll: str) -> dict[str, _Article]:
    articles = {}
    for title, body in re.findall(r"(?ms)^#begin document ([^\r\n]*)(.*?)^#end document", conll):
        sentences = [title]
        opened: defaultdict[str, list[int]] = defaultdict(list)
        chains: defaultdict[str, list[Place]] = defaultdict(list)
        for *_, number, word, marks in (line.split("\t") for line in lines(body)):
            if number == "1":
                sentences.append("")
            elif word != "'s":
                sentences[-1] += " "
            start = len(sentences[-1])
            sentences[-1] += _BRACKETS.get(word, word)
            for opens, chain, closes in re.findall(r"(\(?)(\d+)(\)?)", marks):
                if opens:
                    opened[chain].append(start)
                if closes and opened[chain]:
                    chains[chain].append(
                        Place(len(sentences) - 1, opened[chain].pop(), len(sentences[-1]))
                    )
        articles[title] = _Article(sentences, [sorted(chain) for chain in chains.values()])
    return articles


def _annotation(texts: list[str]) -> Annotation:
    """The sentences as WikiCoref cuts them. It keeps no structure but the title."""
    sentences = [Sentence(n, text, "body" if n else "title") for n, text in enumerate(texts)]
    edges = [
        Dependency(n, kind, texts[governor], governor)
        for n in range(1, len(texts))
        for kind, governor in (("title", 0), *((window_kind(w), n + w) for w in WINDOWS))
        if 0 <= governor < len(texts)
    ]
    return Annotation(texts[0], tuple(sentences), tuple(edges))


def _named_chains(
    article: _Article, references: dict[tuple[int, int], Place]
) -> Iterator[tuple[list[str], list[Place]]]:
    """Each chain's proper names, and those of its mentions that are among `references`."""
    for chain in article.chains:
        names, found = [], []
        for sentence, start, end in chain:
            words = article.sentences[sentence][start:end]
            reference = references.get((sentence, end - 2 * words.endswith("'s")))
            if reference and reference.start == start:
                found.append(reference)
            elif (name := _NAME.fullmatch(words.split(" , ")[0])) and not _NOT_A_NAME.fullmatch(
                name[1]
            ):
                names.append(name[1].removesuffix("'s"))
        if names and found:
            yield names, found


def wikicoref(benchmarks: Path) -> Iterator[tuple[Labelled, dict[str, list[Answer]]]]:
    """The key and the outputs keep the same mentions: our kinds of reference, and proper names.

    WikiCoref has no entity types. A chain is a `person` if it has "he" or "she", and else `other`.
    """
    key, *outputs = (
        _articles(text(benchmarks / "wikicoref", f"{name}-OntoNotesScheme"))
        for name in ("key", *STANFORD)
    )
    for title, article in key.items():
        annotation = _annotation(article.sentences)
        references, personal = {}, set()
        for tokens in map(Tokens, annotation.sentences[1:]):
            for reference in find_references(tokens, ()):
                place = Place(tokens.sentence.index, *tokens.characters(reference.span))
                references[place.sentence, place.end] = place
                personal.update([place] if reference.form in ("he", "she") else [])
        document = Labelled(annotation, scored=list(references.values()))
        for number, (names, found) in enumerate(_named_chains(article, references)):
            document.names.append(names)
            document.types.append("other" if personal.isdisjoint(found) else "person")
            document.references.update(dict.fromkeys(found, number))
        given: dict[str, list[Answer]] = {system: [] for system in STANFORD}
        for system, output in zip(STANFORD, outputs, strict=True):
            if output[title].sentences != article.sentences:
                raise ValueError(f"{system} does not have the words of {title}")
            for names, found in _named_chains(output[title], references):
                kind = "other" if personal.isdisjoint(found) else "person"
                given[system] += [Answer(place, names[0], kind) for place in found]
        yield document, given


class Snippet(NamedTuple):
    """A pronoun, and two names that each are or are not what it stands for."""

    annotation: Annotation
    pronoun: Place
    names: list[tuple[Place, bool]]


def gap(benchmarks: Path, split: str) -> Iterator[Snippet]:
    """The page's name is the title, which makes this GAP's page-context setting."""
    for row in table(benchmarks / "gap", _GAP_FILES[split])[1:]:
        title, passage = unquote(row[10].rpartition("/wiki/")[2]).replace("_", " "), row[1]
        blocks = (Block(title, "title"), Block(passage))
        annotation = annotate_document(Document(blocks, title), title, WINDOWS)
        pronoun, a, b = (_place(annotation, passage, int(row[n + 1]), row[n]) for n in (2, 4, 7))
        yield Snippet(annotation, pronoun, [(a, row[6] == "TRUE"), (b, row[9] == "TRUE")])


def _place(annotation: Annotation, passage: str, offset: int, words: str) -> Place:
    start = 0
    for sentence in annotation.sentences:
        if sentence.role != "title" and (found := passage.find(sentence.text, start)) >= 0:
            start = found + len(sentence.text)
            if offset < start:
                return Place(sentence.index, offset - found, offset - found + len(words))
    return Place(-1, offset, offset + len(words))
