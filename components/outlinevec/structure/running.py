"""`header_footer`: text repeated at the top or bottom of pages."""

from collections import defaultdict
from collections.abc import Iterator

from outlinevec.document import Dependency
from outlinevec.structure.outline import Outline

_MOST_PER_PAGE = 6


def headers_and_footers(outline: Outline) -> Iterator[Dependency]:
    """Running text governs the sentences on the pages that carry it."""
    everywhere: list[str] = []
    by_page: defaultdict[int | None, list[str]] = defaultdict(list)
    for running in outline.document.running:
        if not any(map(str.isalpha, running.text)):
            continue
        if not running.pages:
            everywhere.append(running.text)
        for page in running.pages:
            by_page[page].append(running.text)
    if not everywhere and not by_page:
        return
    for passage in outline.passages:
        texts = everywhere[:_MOST_PER_PAGE] + by_page[passage.block.page][:_MOST_PER_PAGE]
        for sentence in passage.sentences:
            if sentence.role != "title":
                yield from (Dependency(sentence.index, "header_footer", text) for text in texts)
