"""From a Document to its sentences and what governs each of them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter

from outlinevec.document import Annotation, Dependency, Document
from outlinevec.structure.footnotes import footnotes
from outlinevec.structure.headings import headings
from outlinevec.structure.hyperlinks import hyperlinks
from outlinevec.structure.lists import formatted_lists, inline_lists
from outlinevec.structure.outline import Outline
from outlinevec.structure.running import headers_and_footers
from outlinevec.structure.segmentation import segment
from outlinevec.structure.styles import styled_headings
from outlinevec.structure.tables import tables
from outlinevec.structure.titles import document_title
from outlinevec.structure.toc import table_of_contents
from outlinevec.structure.windows import neighbours

Rule = Callable[[Outline], Iterable[Dependency]]

RULES: tuple[Rule, ...] = (
    document_title,
    headings,
    table_of_contents,
    headers_and_footers,
    styled_headings,
    formatted_lists,
    inline_lists,
    hyperlinks,
    footnotes,
    tables,
)


def annotate_document(document: Document, name: str, windows: Sequence[int] = (-1,)) -> Annotation:
    """Apply every rule. `name` is the file's name, a title of last resort.

    Dependencies are ordered by target, then by rule. Those on other documents are left for
    `links.LinkIndex` to resolve, so the result depends on the arguments alone.
    """
    outline = segment(document, name)
    sentences = outline.sentences
    code = {sentence.index for sentence in sentences if sentence.role == "code"}
    kept: dict[tuple[int, str, str, str | None], Dependency] = {}
    for edge in chain(*(rule(outline) for rule in RULES), neighbours(outline, windows)):
        target, governor = edge.target, edge.governor
        if target != governor and not (code and (target in code or governor in code)):
            kept.setdefault((target, edge.kind, edge.text, edge.href), edge)
    return Annotation(
        title=sentences[0].text if sentences and sentences[0].role == "title" else "",
        sentences=tuple(sentences),
        dependencies=tuple(sorted(kept.values(), key=attrgetter("target"))),
        url=document.url,
        aliases=document.aliases,
        marking=document.marking,
        unread=document.unread,
        date=document.date,
    )
