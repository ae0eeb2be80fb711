"""PDF: structure recovered from where each character stands and how it is set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from outlinevec import tlp
from outlinevec.document import Document, TocEntry
from outlinevec.reading import banners
from outlinevec.reading.pdf.blocks import anchor_of, build_blocks
from outlinevec.reading.pdf.boxes import lift_titles, mark_boxed
from outlinevec.reading.pdf.contents import take_contents
from outlinevec.reading.pdf.covers import set_banners_apart
from outlinevec.reading.pdf.footnotes import link_endnotes, take_footnotes
from outlinevec.reading.pdf.hashes import join_hashes
from outlinevec.reading.pdf.headings import mark_headings
from outlinevec.reading.pdf.layout import page_regions
from outlinevec.reading.pdf.lists import mark_lists
from outlinevec.reading.pdf.page import Column, Font, Page, whole_lines
from outlinevec.reading.pdf.papers import mark_paper_heads
from outlinevec.reading.pdf.paragraphs import build_paragraphs, measure
from outlinevec.reading.pdf.printed import drop_fixed, is_printed, set_article_apart, take_sidebars
from outlinevec.reading.pdf.run_in import split_run_in_headings
from outlinevec.reading.pdf.running import take_running
from outlinevec.reading.pdf.source import open_pdf
from outlinevec.reading.pdf.watermarks import drop_watermarks


def read_pdf(data: bytes, *, use_bookmarks: bool = True) -> Document:
    """Read a PDF. Without its bookmarks, headings come from the printed pages alone."""
    source = open_pdf(data)
    body = _body_font(source.pages)
    stamps = drop_watermarks(source.pages, body)
    margins = take_running(source.pages, body)
    running = tuple(one for one in margins if not banners.is_banner(one.text))
    stamps += [one.text for one in margins if one not in running]
    if printed := is_printed(source.maker, source.title, running):
        stamps += drop_fixed(source.pages)
    join_hashes(source.pages)
    sidebars = take_sidebars(source.pages, body, printed)
    pages = [page_regions(page) for page in source.pages]
    notes = take_footnotes(pages, body)
    for page, sidebar in zip(pages, sidebars, strict=True):
        page += [Column(whole_lines(sidebar), beside=True, aside=True)] if sidebar else []
    regions = [region for page in pages for region in page]
    entries = take_contents(regions)
    bookmarks = source.bookmarks if use_bookmarks else []
    titles = [mark.text for mark in bookmarks] + [entry.text for entry in entries]
    regions = lift_titles(regions, titles, body)
    paragraphs = build_paragraphs(regions, measure(regions, body))
    set_banners_apart(paragraphs, body)
    headline = set_article_apart(paragraphs, source.title, body) if printed else None
    mark_boxed(paragraphs, source.pages, body)
    paragraphs = mark_paper_heads(split_run_in_headings(paragraphs, titles), body)
    named = mark_headings(paragraphs, bookmarks, entries, body, source.title)
    link_endnotes(paragraphs)
    mark_lists(paragraphs)
    toc = tuple(
        TocEntry(entry.text, entry.level or 1, anchor_of(heading) if heading else None, entry.page)
        for entry, heading in zip(entries, named, strict=True)
    )
    blocks, marking = build_blocks(paragraphs + notes), banners.of_margins(stamps)
    document = Document(
        blocks, source.title, toc=toc, running=running, marking=marking, unread=source.unread
    )
    if not headline:
        return document
    # A page's own title may be cut short, and has the site's name in it.
    title = next((block.text for block in blocks if block.role == "title"), source.title)
    marking = tlp.strictest([marking, banners.of_margins([source.title])])
    return replace(document, title=title, exact_title=True, marking=marking)


def _body_font(pages: Sequence[Page]) -> Font:
    """The font of most of the prose. Listings and the short lines of tables count for less."""
    weights: dict[Font, float] = defaultdict(float)
    for page in pages:
        for piece in page.lines:
            weight = (1.0 if piece.ems > 15 else 0.3) * (0.1 if piece.font.monospaced else 1.0)
            weights[piece.font] += weight * sum(map(str.isalpha, piece.text))
    return max(weights, key=weights.__getitem__)
