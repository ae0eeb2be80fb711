"""`title`: the document's title governs all of it."""

import re
from collections.abc import Collection, Iterator, Sequence

from outlinevec.document import Block, Dependency, Document
from outlinevec.structure.headings import marked_level
from outlinevec.structure.outline import Outline, match_key
from outlinevec.structure.site_names import without_site_name
from outlinevec.structure.slugs import file_title
from outlinevec.structure.styles import is_label

_PRINTED_FROM = re.compile(r"Microsoft (?:Office )?(?:Word|PowerPoint|Excel) - ", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"\.(?:docx?|dotx?|rtf|odt|pdf|pptx?|xlsx?|indd|qxd|tex|dvi|ps|fm|pages|html?|md|txt)$",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:untitled|unknown|none|null|(?:no|document|page|insert)?title(?:here)?|nosubject|index|"
    r"home|(?:untitled|new|word)?(?:document|doc|page)|(?:powerpoint|untitled)?presentation|slide|"
    r"layout|book|aboutblank|)\d{0,3}"
)
_LONGEST_TITLE = 300
_TOP = 12  # a headline may follow a few lines of dates, bylines and breadcrumbs


def document_title(outline: Outline) -> Iterator[Dependency]:
    if outline.sentences and (title := outline.sentences[0]).role == "title":
        for sentence in outline.sentences[1:]:
            yield Dependency(sentence.index, "title", title.text, 0)


def choose_title(document: Document, name: str, styled: Collection[int]) -> tuple[str, int | None]:
    """The title, perhaps empty, and the block that shows it, if one does.

    The metadata title comes first, then a headline, then the file's name.
    """
    blocks = document.blocks
    headline = _headline(blocks, styled, named=bool(file_title(name)))
    stored = " ".join(document.title[:_LONGEST_TITLE].split())
    is_file = _PRINTED_FROM.match(stored) or (_FILE_NAME.search(stored) and stored.count(" ") < 4)
    if is_file and not document.exact_title:
        shown = headline is not None and blocks[headline].text == stored
        if not shown:
            stem = _FILE_NAME.sub("", _PRINTED_FROM.sub("", stored))
            name = name if _is_placeholder(stem) else max(name, stem, key=_word_count)
            stored = ""
    lines = {at: block.text for at, block in enumerate(blocks[:_TOP]) if _may_be_title(block)}
    if headline is not None:
        lines = {headline: blocks[headline].text} | lines
    headings = [text for at, text in lines.items() if at == headline or marked_level(blocks[at])]
    title = stored
    if not document.exact_title:
        title = without_site_name(stored, document.site, document.url, headings)

    if not _is_placeholder(title):
        key = match_key(title)
        for at, text in lines.items():
            if match_key(text) == key:
                return text, at
        return title, None
    if headline is not None:
        return blocks[headline].text, headline
    return (file_title(name) if blocks else ""), None


def _is_placeholder(title: str) -> bool:
    return _PLACEHOLDER.fullmatch(match_key(title)) is not None


def _word_count(name: str) -> int:
    return sum(word.isalpha() for word in file_title(name).split())


def _may_be_title(block: Block) -> bool:
    return block.role in ("title", "heading", "body") and len(block.text) <= _LONGEST_TITLE


def _headline(blocks: Sequence[Block], styled: Collection[int], named: bool) -> int | None:
    """The block that heads the whole document."""
    levels = {at: level for at, level in enumerate(map(marked_level, blocks)) if level}
    top = [at for at, block in enumerate(blocks[:_TOP]) if _may_be_title(block)]
    for at in top:
        if blocks[at].role == "title":
            return at
    first_level = [at for at, level in levels.items() if level == 1 and _may_be_title(blocks[at])]
    if len(first_level) == 1 and first_level[0] == min(levels) < _TOP:
        return first_level[0]

    cover = [
        at
        for at in top
        if at in styled and at < min(levels, default=_TOP) and blocks[at].page == blocks[0].page
    ]
    largest = max(cover, key=lambda at: blocks[at].style.size or 0, default=None)
    if largest is not None and _is_largest(blocks, largest):
        return largest
    if first_level:
        # One of several h1s, below the opening paragraphs, heads only a section.
        is_section = len(first_level) > 1 and any(
            len(block.text) > 80 for block in blocks[: first_level[0]]
        )
        return None if is_section and named else first_level[0]
    if not top or top[0] != 0:
        return None
    if 0 in levels:
        is_alone = all(level > levels[0] for at, level in levels.items() if at)
        return 0 if (is_alone and len(levels) > 1) or not named else None
    return 0 if 0 in styled or _is_opening_line(blocks) else None


def _is_largest(blocks: Sequence[Block], at: int) -> bool:
    """Whether the block is set larger than the others that open the document."""
    size = blocks[at].style.size
    others = [block.style.size or 0 for block in blocks[:_TOP] if block.style.size != size]
    return bool(size and others and size > max(others))


def _is_opening_line(blocks: Sequence[Block]) -> bool:
    """Plain text has no way to mark a title but to put it on the first line."""
    text = blocks[0].text
    return (
        len(blocks) > 1
        and not blocks[0].links
        and 1 <= text.count(" ") <= 16
        and not text.partition(" ")[0].islower()
        and text[-1] not in '.,;:!"”'
        and not is_label(text)
    )
