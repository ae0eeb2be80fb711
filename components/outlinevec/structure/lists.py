"""`list` and `inline_list`: the sentence that introduces a list governs its items."""

import re
from collections.abc import Iterator

from outlinevec.document import Dependency, Sentence
from outlinevec.structure.outline import Outline, Passage, governs

_FIRST = re.compile(
    r"(?:First(?:ly\b|,|:| of all\b| off\b| (?:the|an?|it|we|they|you)\b)|The first\b|\(?[1a]\) )"
)
_LATER = re.compile(
    r"(?:And |But )?(?i:(?P<ordinal>(?:second|third|fourth|fifth|sixth|seventh|eighth|ninth)"
    r"(?:ly\b|,|:| (?:the|an?|it|we|they|you)\b)|(?:the|a) (?:second|third|fourth|fifth)\b"
    r"|\(?[2-9b-h]\) )"
    r"|(?P<last>finally\b|lastly\b|last(?:,|:| but not least\b| of all\b)|the (?:last|final)\b)"
    r"|next,|then\b|after that\b)"
)
_FURTHEST_CUE = 10  # sentences from one item to the next


def formatted_lists(outline: Outline) -> Iterator[Dependency]:
    """A list's introduction is the sentence before it; a nested list's is in its parent item."""
    introductions: dict[int, Sentence | None] = {}
    before: dict[int, Passage] = {}  # the latest passage at each depth, 0 being outside any list
    for passage in outline.passages:
        item = passage.block.item
        if passage.block.role in ("code", "footnote"):
            continue
        if item is None:
            if passage.block.role != "caption" or not before:
                before = {0: passage}
            continue
        while before and next(reversed(before)) >= item.depth:
            before.popitem()
        if item.list_id not in introductions:
            parent = next(reversed(before.values()), None)
            is_beside = parent is not None and parent.block.cell == passage.block.cell
            introductions[item.list_id] = parent.sentences[-1] if parent and is_beside else None
        before[item.depth] = passage
        if introduction := introductions[item.list_id]:
            for sentence in passage.sentences:
                yield governs(introduction, sentence, "list")


def inline_lists(outline: Outline) -> Iterator[Dependency]:
    """The sentence before "First, ..." governs it, and "Second, ..." and "Finally, ..." after."""
    prose = [sentence for sentence in outline.sentences if sentence.role != "code"]
    for at in range(1, len(prose)):
        if prose[at].role != "heading" and _FIRST.match(prose[at].text):
            for item in _enumeration(prose, at):
                yield governs(prose[at - 1], item, "inline_list")


def _enumeration(prose: list[Sentence], first: int) -> list[Sentence]:
    """The items that `first` begins, or none where no later cue confirms that it is a list."""
    items = [prose[first]]
    confirmed = False
    # "The first sample dates from May" is followed by "Then" or "Finally" in any narrative.
    needs_ordinal = prose[first].text.startswith("The ")
    at = latest = first
    while (at := at + 1) < len(prose) and at - latest <= _FURTHEST_CUE:
        sentence = prose[at]
        if sentence.role == "heading" or _FIRST.match(sentence.text):
            break
        cue = _LATER.match(sentence.text)
        if cue is None or (cue.lastgroup is None and at - latest > 3):
            continue
        items.append(sentence)
        latest = at
        confirmed |= cue.lastgroup == "ordinal" or (
            not needs_ordinal and (cue.lastgroup == "last" or len(items) > 2)
        )
        if cue.lastgroup == "last":
            break
    return items if confirmed else []
