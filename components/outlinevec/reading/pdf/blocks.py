"""Paragraphs become blocks: lines are joined, and links get their offsets and anchors."""

from collections import defaultdict
from collections.abc import Sequence

from outlinevec.document import Block, Link, Style
from outlinevec.reading.pdf.hyphenation import Hyphenation
from outlinevec.reading.pdf.page import Destination, Paragraph, main_font, share


def anchor_of(paragraph: Paragraph) -> str:
    if not paragraph.anchors:
        paragraph.anchors.append(f"page-{paragraph.page}-{paragraph.lines[0].order}")
    return paragraph.anchors[0]


def build_blocks(paragraphs: Sequence[Paragraph]) -> tuple[Block, ...]:
    _resolve_destinations(paragraphs)
    hyphenation = Hyphenation(paragraphs)
    blocks = []
    for paragraph in paragraphs:
        code = paragraph.role == "code"
        text, links = (_listing(paragraph), ()) if code else _prose(paragraph, hyphenation)
        if not text:
            continue
        spans = paragraph.spans
        blocks.append(
            Block(
                text,
                paragraph.role,
                paragraph.level,
                links,
                tuple(paragraph.anchors),
                Style(main_font(spans).size, share(spans, "bold"), share(spans, "italic")),
                paragraph.item,
                paragraph.cell,
                paragraph.page,
            )
        )
    return tuple(blocks)


def _resolve_destinations(paragraphs: Sequence[Paragraph]) -> None:
    """A link within the document leads to the nearest paragraph that starts below its place."""
    by_page: dict[int, list[Paragraph]] = defaultdict(list)
    for paragraph in paragraphs:
        by_page[paragraph.page].append(paragraph)
    for span in (span for paragraph in paragraphs for span in paragraph.spans):
        if isinstance(span.link, Destination):
            page, y = span.link
            below = by_page[page]
            if y is not None:
                below = [p for p in below if p.lines[0].bottom > y]
                below.sort(key=lambda p: p.lines[0].baseline // 4)
            below = below or by_page[page + 1]
            span.link = f"#{anchor_of(below[0])}" if below else None


def _listing(paragraph: Paragraph) -> str:
    left = min(line.left for line in paragraph.lines)
    return "\n".join(
        " " * round((line.left - left) / (0.6 * line.font.size)) + line.text.replace("\t", "  ")
        for line in paragraph.lines
    )


def _prose(paragraph: Paragraph, hyphenation: Hyphenation) -> tuple[str, tuple[Link, ...]]:
    text = ""
    links: list[Link] = []
    for index, line in enumerate(paragraph.lines):
        if index:
            text = text.rstrip()
            cut, joint = hyphenation.joint(text, paragraph.lines[index - 1], line)
            text = text[: len(text) - cut] + joint
        for span in line.spans:
            part = span.text.replace("\t", " ")
            start = len(text)
            text += part.lstrip() if not text or text[-1] == " " else part
            if not isinstance(span.link, str):
                continue
            end = len(text.rstrip()) if text.endswith(" ") else len(text)
            last = links[-1] if links else None
            if last and part and last.href == span.link and not text[last.end : start].strip():
                start = links.pop().start
            if part.strip() or not part:
                links.append(Link(min(start, end), end, span.link))
    text = text.rstrip()
    end = len(text)
    return text, tuple(Link(min(x.start, end), min(x.end, end), x.href) for x in links)
