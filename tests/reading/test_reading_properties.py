"""No text is invented and no body text is lost, whatever shape a document takes."""

import re
import textwrap
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document

INLINE = [
    *(f"<{tag}>%s</{tag}>" for tag in ("b", "i", "code", "span", "sub", "font", "x-y")),
    "<a href='/page'>%s</a> @",
    "%s<br>",
]
BLOCK = [
    *(f"<{tag}>%s</{tag}>" for tag in ("p", "div", "h2", "pre", "blockquote", "form", "section")),
    "<ul>@<li>%s</li><li>@</li></ul>",
    "<ol><li>@<ul><li>%s</ul></ol>",
    "<dl><dt>@</dt><dd>%s</dd></dl>",
    "<table><tr><th>@<th>@<tr><td colspan=2>%s</table>",
    "<table><tr><td>%s</table>",
    "<details><summary>@</summary>%s</details>",
    "<figure>%s<figcaption>@</figcaption></figure>",
    "<p>%s",
    "<li>%s",
]
MARKDOWN = [
    *("# @", "@\n---", "@ **@** `@` [@](a.md)", "- @\n  1. @\n- @", "> @\n> @", "```\n@\n```"),
    *("| @ | @ |\n|---|---|\n| @ | @ |", "**@**\n@", "<div>@</div>", "@\n: @", "    @"),
]
TEXT = [
    *("@\n=====", "- @\n  * @\n- @", "1. @\n2. @", "2.1 @", "    @ = @;", "[1] @", "@ [1] @."),
    *("@ " * 30, "|@|@|", "@\f@", "-----\n@\n-----"),
]
FRAGMENTS = [
    *("<", ">", "</", "<p>", "<a href='#n'>", "</a>", "<sup>", "<li id=n>", "<td rowspan=0>"),
    *(
        "<table>",
        "<pre>",
        "<h1>",
        "<dd>",
        "[1]",
        "[^1]",
        ": ",
        "\n",
        "\n\n",
        "\f",
        "---",
        "# ",
        "|",
    ),
    *("1. ", "- ", "....", "7", " ", "word", "&#xfdd0;", "&#1;", "\xad", "\xa0", "\u2028", "```"),
]

trees = st.recursive(
    st.just("@"),
    lambda inner: st.builds(
        lambda shape, children: shape % " ".join(children),
        st.sampled_from(INLINE + BLOCK),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=15,
)


def assert_same_words(template, name, wrap=str):
    """Each @ becomes a word of its own, which must come out once and in order."""
    numbers = count()
    source = re.sub("@", lambda _: f" Word{next(numbers)}x ".lstrip(), template)
    blocks = read_document(wrap(source).encode(), name).blocks
    text = " ".join(block.text for block in blocks)
    assert re.findall(r"[^\W\d]\w*", text) == re.findall(r"Word\d+x", source)


@settings(max_examples=200)
@given(st.lists(trees, min_size=1, max_size=4))
def test_html(parts):
    assert_same_words(f"<html><body>{' '.join(parts)}</body></html>", "a.html")


@given(st.lists(st.sampled_from(MARKDOWN), min_size=1, max_size=10))
def test_markdown(parts):
    assert_same_words("\n\n".join(parts), "a.md", lambda text: text.replace("x **", "x**"))


@settings(max_examples=100)
@given(st.lists(st.sampled_from(TEXT), min_size=1, max_size=10), st.integers(40, 100))
def test_plain_text(parts, width):
    def wrap(text):
        lines = text.split("\n")
        return "\n".join(textwrap.fill(line, width) if len(line) > 99 else line for line in lines)

    assert_same_words("\n\n".join(parts), "a.txt", wrap)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30), st.sampled_from([".html", ".md", ".txt"]))
def test_any_soup_gives_sound_blocks_or_a_reason(parts, suffix):
    try:
        blocks = read_document("".join(parts).encode(), f"a{suffix}").blocks
    except UnreadableDocument as refusal:
        assert refusal.reason == "empty"
        return
    for block in blocks:
        assert block.text.strip() and not re.search("[\ufdd0\ufdd1]", block.text)
        assert block.role == "code" or block.text == " ".join(block.text.split())
        assert (block.role == "heading") == (1 <= block.level <= 6)
        assert all(0 <= link.start <= link.end <= len(block.text) for link in block.links)
