"""Settles a document's title and headings, and cuts its blocks into sentences."""

import re
from dataclasses import replace

from outlinevec.document import Block, Document, Role, Sentence
from outlinevec.structure.outline import Outline, Passage
from outlinevec.structure.sentences import Span, split_sentences
from outlinevec.structure.styles import find_styled_headings, is_caption
from outlinevec.structure.titles import choose_title
from outlinevec.structure.toc import locate_entries, names_block

_CITATION = re.compile(
    r"\((?:(?:\w{1,9},? ){0,2}(?:1[6-9]|20)\d\d[a-z]?[,)]|n\.d\.)"
    r"|\b(?:Retrieved|Accessed|ISBN|doi:|pp?\. ?\d)"
)
_LONGEST_CITATION = 500


def segment(document: Document, name: str) -> Outline:
    """Sentence 0 is the title, if there is one. A headline that repeats it is that sentence."""
    blocks = tuple([block for block in document.blocks if block.text.strip()])
    document = replace(document, blocks=blocks)
    if document.turns:  # a dialogue has no title, and the papers take a turn as one sentence
        turns = [Sentence(index, block.text, "body") for index, block in enumerate(blocks)]
        whole = [Passage(block, [turn], (0,)) for block, turn in zip(blocks, turns, strict=True)]
        return Outline(document, name, turns, whole, {}, {})
    styled = find_styled_headings(blocks)
    listed = locate_entries(document)
    title, headline = choose_title(document, name, styled)
    # A headline set like no other line is the title and no more; else it heads a section too.
    if headline in styled and list(styled.values()).count(styled[headline]) == 1:
        del styled[headline]
    promoted = styled.keys() | {
        at for entry, at in listed.items() if names_block(document.toc[entry], blocks[at])
    }

    sentences = [Sentence(0, title, "title")] if title else []
    passages = []
    for at, block in enumerate(blocks):
        if at == headline:
            passages.append(Passage(block, sentences[:1], (0,)))
            continue
        role = "heading" if at in promoted else _role(block)
        spans = _spans(block.text, role)
        first, starts = len(sentences), []
        for start, end in spans:
            sentences.append(Sentence(len(sentences), block.text[start:end], role))
            starts.append(start)
        passages.append(Passage(block, sentences[first:], starts))
    return Outline(document, name, sentences, passages, styled, listed)


def _role(block: Block) -> Role:
    if block.role == "title":
        return "heading"
    return "caption" if block.role == "body" and is_caption(block.text) else block.role


def _spans(text: str, role: Role) -> list[Span]:
    if role in ("heading", "code"):
        return [(0, len(text))]
    # Cut at its full stops, a reference would govern by its authors' names or "Retrieved May 3".
    if role == "footnote" and len(text) <= _LONGEST_CITATION and _CITATION.search(text):
        return [(0, len(text))]
    return split_sentences(text)
