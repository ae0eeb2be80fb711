"""Word documents: partitioned by unstructured, with what it loses restored from the XML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from outlinevec.document import Block, Document, RunningText, TocEntry
from outlinevec.reading.contents import is_contents_caption, leader_entry
from outlinevec.reading.docx.blocks import build_blocks
from outlinevec.reading.docx.story import Paragraph, Story
from outlinevec.reading.docx.styles import CONTENTS_LINE, StyleSheet, W
from outlinevec.reading.package import RELATIONSHIP_ID, Package
from outlinevec.reading.runs import Run, join_runs

PAGE_WORDS = re.compile(r"\b(?:page|p a g e|seite)\s*(?:of\b|von\b|/|(?=\W*$)|(?=\s[|–-]))", re.I)


def read_docx(data: bytes) -> Document:
    package = Package(data)
    name, root = package.main_part("word/document.xml")
    sheet = StyleSheet(
        package.related_part(name, "styles"), package.related_part(name, "numbering")
    )
    story = Story(root, sheet, package.relationships(name))
    paragraphs, toc = _split_contents(story.paragraphs)
    blocks = build_blocks(paragraphs, sheet)
    running = _running(package, name, story, sheet)
    if not any(text.pages for text in running):
        # Word lays pages out when it opens a file. They are counted only to tell sections apart.
        blocks = [replace(block, page=None) for block in blocks]
    cited = {link.href[1:] for block in blocks for link in block.links}
    blocks += [note for note in _notes(package, name, sheet) if note.anchors[0] in cited]
    document = Document(tuple(blocks), package.title(), toc=tuple(toc), running=running)
    return replace(document, marking=package.marking(), unread=package.unread())


def _split_contents(paragraphs: list[Paragraph]) -> tuple[list[Paragraph], list[TocEntry]]:
    """Part the body from the lines of its table of contents, whether made by Word or typed."""
    body: list[Paragraph] = []
    toc: list[TocEntry] = []
    announced = False
    for paragraph in paragraphs:
        text, style = paragraph.text.strip(), paragraph.format
        styled = CONTENTS_LINE.fullmatch(style.names[0])
        typed = leader_entry(text, announced=True)
        hrefs = [run.href[1:] for run in paragraph.runs if run.href.startswith("#")]
        linked = hrefs and all(run.href[:1] == "#" for run in paragraph.runs if run.text.strip())
        found = (paragraph.listed or announced) and (typed or linked) and not style.level
        if text and (styled or found or style.names[0] == "table of figures"):
            entry = typed or TocEntry(" ".join(text.split()))
            level = int(styled[1]) if styled else entry.level
            if style.names[0] != "table of figures":
                toc.append(replace(entry, level=level, anchor=next(iter(hrefs), None)))
        else:
            body.append(paragraph)
            announced = is_contents_caption(text) if text else announced
    return body, toc


def _notes(package: Package, name: str, sheet: StyleSheet) -> Iterator[Block]:
    for kind in ("footnote", "endnote"):
        part = package.related(name, f"{kind}s")
        root = package.part(part) if part else None
        if part is None or root is None:
            continue
        relationships = package.relationships(part)
        for note in root.iter(W + kind):
            paragraphs = Story(note, sheet, relationships).paragraphs
            runs = [run for p in paragraphs for run in (*p.runs, Run(" "))]
            block = join_runs(runs)
            if block.text:
                anchors = (
                    f"{kind}-{note.get(W + 'id')}",
                    *(a for p in paragraphs for a in p.anchors),
                )
                yield replace(block, role="footnote", anchors=anchors)


def _running(
    package: Package, name: str, story: Story, sheet: StyleSheet
) -> tuple[RunningText, ...]:
    """A section shows the headers and footers of the one before, unless it names its own."""
    relationships = package.relationships(name)
    shown: dict[tuple[object, str], list[str]] = {}
    pages: dict[str, set[int]] = defaultdict(set)
    first = 1
    for section, last in story.sections:
        for reference in section.iter(f"{W}headerReference", f"{W}footerReference"):
            relationship = relationships.get(reference.get(RELATIONSHIP_ID, ""))
            root = package.part(relationship.target) if relationship else None
            kind = reference.get(f"{W}type", "default")
            if root is not None and kind != "first":
                paragraphs = Story(root, sheet, {}).paragraphs
                shown[reference.tag, kind] = [t for p in paragraphs for t in _running_texts(p.text)]
        for text in (text for texts in shown.values() for text in texts):
            pages[text].update(range(first, last + 1))
        first = last + 1
    return tuple(
        RunningText(text, frozenset(() if len(numbers) == first - 1 else numbers))
        for text, numbers in pages.items()
    )


def _running_texts(line: str) -> Iterator[str]:
    for part in re.split(r"[\t\n]", line):
        text = " ".join(PAGE_WORDS.sub("", part).split()).strip(" -–—|·•/,:")
        if any(map(str.isalpha, text)):
            yield text
