"""Markdown as site generators extend it, rendered by markdown-it-py and read as HTML."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from html import escape
from itertools import pairwise, takewhile
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.front_matter import find_front_matter
from outlinevec.reading.html import read_markup
from outlinevec.reading.text import opening_title

# markdown-it recurses, and silently drops whatever lies deeper than its limit.
MAX_NESTING = 100

_ALIASES = ("permalink", "url", "slug", "alias", "aliases", "redirect_from")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_LISTING = re.compile(r"\s*\{(?:%-?|\{[<%])\s*(?:end|/)?highlight\b[^{}]*\}\}?\s*")
_TEMPLATE = re.compile(
    r"(?P<code>``.{1,300}?``|`[^`]{1,300}`)"
    r"|\{\{[<%]\s*(?:rel)?ref\s+(?:path=)?[\"'`]?(?P<page>[^\"'`{}<>]{1,300}?)[\"'`]?"
    r"(?:\s+\w+=\S+)*\s*[>%]\}\}"
    r"|\{\{\s*[\"'](?P<path>[^\"']{1,300})[\"']\s*\|\s*(?:\w+_url|prepend)[^{}]{0,80}\}\}"
    r"|\{%-?\s*(?:link|post_url)\s+(?P<post>[^\s%]{1,300})\s*-?%\}"
    r"|(?P<wiki>!?\[\[(?=[^\W\d]|#|\d+[^\d\]])[^\[\]]{1,300}\]\](?!\())"
    r"|\{\{[<%].{0,1000}?[>%]\}\}|\{%.{0,500}?%\}|\{\{\s*(?:site|page)\.[^{}]{0,100}\}\}"
    r"|\{:[^{}]{0,200}\}|(?<=\))\{ ?(?:\.|\w+=)[^{}]{0,200}\}"
    r"|^:{3,}.{0,80}$|^/{3}(?: \w.{0,80})?$|^\[TOC\]$|(?<=^> )\[![A-Z]+\]$"
    r"|(?<=^> )\[!\w+\][+-]? ?(?P<callout>.{0,200})$"
    r"|(?<!\S)%%[^%]{1,500}%%(?!\S)|(?<=[.!?]) \^[\w-]{3,20}$"
    r"|^import .{1,200} from ['\"].{1,200}$"
)
_HEADING_ID = re.compile(r"\{ ?#([\w:.-]+) ?\}$")
_TAG = re.compile(r"<([a-zA-Z][\w-]*)")
# Left open in a block of raw HTML, any of these would swallow the rest of the document.
_UNENDED = re.compile(
    r"<!--.*?(?:-->|\Z)|<(iframe|title|textarea|video|audio|object|svg|select)\b[^<>]*>", re.S
)
_DELIMITER_ROW = re.compile(r"[ |:]*-[-|: ]*")
_IMAGE_BEFORE_HEADING = re.compile(r"^!\[[^\]]*\]\([^()]*\)(?=#{1,6} )")
_HARMLESS_TAGS = {"a", "b", "i", "u", "br", "hr", "img", "p", "li", "ul", "ol", "input", "wbr"}


def read_markdown(text: str) -> Document:
    """Read Markdown. The title and the addresses come from its front matter."""
    generated = find_front_matter(text) is not None
    return _read(text, partial(render_markdown, generated=generated))


def read_template(text: str) -> Document:
    """Read a site generator's HTML, which has front matter and template tags too."""
    return _read(text, partial(_TEMPLATE.sub, _replaced))


def _read(text: str, render: Callable[[str], str]) -> Document:
    matter = find_front_matter(text)
    fields = matter.fields() if matter else {}
    body = text[matter.end if matter else 0 :]
    document = read_markup(render(body))
    title = stated = " ".join(_first(fields, "title").split())
    if not title and _is_unspaced(body.split("\n")):
        title = opening_title(document.blocks)
    url = _first(fields, "canonical_url", "canonical", "url")
    aliases = tuple(alias for key in _ALIASES for alias in fields.get(key, ()))
    url = url if re.match("https?://", url) else ""
    document = replace(document, marking=tlp.strictest([document.marking, tlp.of_fields(fields)]))
    return replace(document, title=title, exact_title=bool(stated), url=url, aliases=aliases)


def render_markdown(text: str, *, generated: bool = False) -> str:
    """Only a site generator would run a template tag in a sentence. Elsewhere that is text."""
    # Some keyboards put a no-break space after a marker, where CommonMark wants a plain one.
    text = re.sub(r"(?m)^( *(?:#{1,6}|[-*+]|\d{1,9}[.)]))\xa0", r"\1 ", text)
    lines = text.split("\n")
    unspaced = _is_unspaced(lines)
    parser, environment = _parser(), dict[str, object]()
    tokens = parser.parse(_prepare(lines, unspaced, generated), environment)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise UnreadableDocument("too deep", f"blocks are nested more than {MAX_NESTING} deep")
    _name_headings(tokens)
    ended = set(re.findall(r"</(\w+)", text))
    for token in tokens:
        if token.children:
            _adjust_inline(token.children, token.content)
        elif token.type == "html_block":
            token.content = _UNENDED.sub(lambda m: m[0] if m[1] in ended else "", token.content)
    return str(parser.renderer.render(tokens, parser.options, environment))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    # A caret before a bracket is far more often a regular expression than an inline note.
    parser.use(footnote_plugin, inline=False)
    return parser.use(deflist_plugin).use(admon_plugin).use(tasklists_plugin)


def _first(fields: dict[str, list[str]], *keys: str) -> str:
    return next((text for key in keys for text in fields.get(key, ()) if text), "")


def _is_unspaced(lines: Sequence[str]) -> bool:
    """Whether paragraphs are a line each with no blank lines between, as converters write them."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    gaps = sum(after > before + 1 for before, after in pairwise(filled))
    return gaps * 10 < len(filled) < sum(len(line) > 120 for line in lines) * 10


def _prepare(lines: Sequence[str], unspaced: bool, generated: bool) -> str:
    """Take template syntax out, and give each paragraph its blank line. Listings are left alone."""
    prepared: list[str] = []
    fence = ""
    for number, line in enumerate(lines):
        if fence in {"", "````"} and "{" in line and _LISTING.fullmatch(line):
            line = "````"
        marker = _FENCE.match(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) else fence
        elif marker:
            fence = marker[1]
        else:
            if not line.startswith(("    ", "\t")):
                as_text = not generated and "{%" in line and _TEMPLATE.sub("", line).strip()
                line = _TEMPLATE.sub(_with_tags_kept if as_text else _replaced, line)
                line = _IMAGE_BEFORE_HEADING.sub("", line)
            if unspaced and prepared and _opens_paragraph(prepared[-1], line):
                prepared.append("")
            if line.startswith("|") and not (number and "|" in lines[number - 1]):
                prepared += _missing_header(lines[number : number + 100])
        prepared.append(line)
    return "\n".join(prepared)


def _with_tags_kept(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith("{%") and not found.lastgroup else _replaced(found)


def _replaced(found: re.Match[str]) -> str:
    if found.lastgroup in ("page", "post"):
        return found[found.lastgroup].replace(" ", "%20")
    if found.lastgroup == "callout":
        return f"{found['callout']}<br>" if found["callout"] else ""
    if found.lastgroup != "wiki":
        return found[found.lastgroup] if found.lastgroup else ""
    target, _, label = found[0].strip("![]").replace("\\|", "|").partition("|")
    page, _, heading = target.partition("#")
    if found[0].startswith("!") and re.search(r"\.(?!md$)\w{3,4}$", page):
        return ""  # an embedded picture
    shown = label or page.rpartition("/")[2].removesuffix(".md") or heading
    anchor = f"#{_slug(heading)}" if heading else ""
    return f"[{shown.strip()}]({quote(page.strip())}{anchor})"


def _slug(words: str) -> str:
    return re.sub(r"[^\w\- ]", "", words.strip().lower()).replace(" ", "-")


def _missing_header(lines: Sequence[str]) -> list[str]:
    """An empty header for rows that have none, without which they would not be a table."""
    rows = list(takewhile(lambda line: line.startswith("|"), lines))
    if len(rows) < 2 or _DELIMITER_ROW.fullmatch(rows[1]):
        return []
    columns = max(row.strip().strip("|").count("|") + 1 for row in rows)
    return ["", "|" + " |" * columns, "|" + "-|" * columns]


def _opens_paragraph(previous: str, line: str) -> bool:
    in_table = "|" in line and "|" in previous
    return not (in_table or line[:1].islower() or line[:1].isspace() or not line.strip("=-"))


def _name_headings(tokens: Sequence[Token]) -> None:
    """Give each heading the id that its author wrote, or else the one that hosting sites derive."""
    seen: dict[str, int] = {}
    for heading, inline in pairwise(tokens):
        if heading.type != "heading_open" or not inline.children:
            continue
        last = inline.children[-1]
        if last.type == "text" and (stated := _HEADING_ID.search(last.content)):
            last.content = last.content[: stated.start()]
            heading.attrSet("id", stated[1])
            continue
        words = "".join(t.content for t in inline.children if t.type in {"text", "code_inline"})
        slug = _slug(words)
        heading.attrSet("id", f"{slug}-{seen[slug]}" if slug in seen else slug)
        seen[slug] = seen.get(slug, 0) + 1


def _adjust_inline(tokens: Sequence[Token], source: str) -> None:
    line: list[str] = []
    for token in tokens:
        if token.type == "softbreak":
            if line[:1] == ["strong_open"] and line[-1] == "strong_close":
                token.type = "hardbreak"  # a bold line above its paragraph may be a heading
            line = []
        elif token.type != "text" or token.content:
            line.append(token.type)
        if token.type == "html_inline" and (tag := _TAG.match(token.content)):
            # "<username>" is a placeholder, and a lone "<script>" would swallow what follows.
            closed = token.content.endswith("/>") or f"</{tag[1]}" in source
            if not closed and tag[1].lower() not in _HARMLESS_TAGS:
                token.content = escape(token.content)
