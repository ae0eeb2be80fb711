"""The one adapter around unstructured: a source in, plain elements out, and no spaCy model.

unstructured asks a spaCy model whether a paragraph is narrative, and downloads the model if it is
missing. Nothing here needs that answer. The internals that ask are replaced for the length of a
call only, so other users of unstructured in the same process find it as it was.
"""

import importlib
import inspect
import io
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from outlinevec.telemetry import unreported

_TOKENIZER = "unstructured.nlp.tokenize"
_TOKENIZER_FUNCTIONS = ("pos_tag", "sent_tokenize", "word_tokenize")
_LOCK = threading.RLock()
# Left to itself, unstructured drops these with their text, or fuses a table into one element.
_CONTAINERS = (
    *("html", "head", "nav", "form", "fieldset", "legend", "figure", "figcaption", "details"),
    *("summary", "dialog", "menu", "dir", "xmp", "table", "caption", "tr", "td", "th"),
)
_WITHIN_A_SENTENCE = ("img", "input", "math")


class Element(NamedTuple):
    """One of unstructured's elements.

    `category` is its name for the kind (Title, ListItem, CodeSnippet, NarrativeText...). `depth`
    counts from 0 for a Title; for a ListItem it counts from 1 in HTML and from 0 in DOCX and PPTX.
    """

    category: str
    text: str
    depth: int | None


@cache
def html_classes() -> Any:
    """For an lxml parser. They make a tree that `partition_html` takes."""
    from lxml import etree

    parser = _load("html.parser")
    lookup = etree.ElementNamespaceClassLookup(parser.element_class_lookup)
    lookup.get_namespace(None).update(
        dict.fromkeys(_CONTAINERS, parser.Flow) | dict.fromkeys(_WITHIN_A_SENTENCE, parser.Phrasing)
    )
    return lookup


def is_inline(node: Any) -> bool:
    """Whether unstructured lets a paragraph run through this element of such a tree."""
    return bool(node.is_phrasing)


def partition_html(root: Any) -> list[Element]:
    """Cut a parsed page into elements."""
    parser = _load("html.parser")
    # Its classification would also drop a paragraph of one character, and eat a leading dash.
    with _replaced(parser, derive_element_type_from_text=lambda _: parser.NarrativeText):
        return _partition(root.iter_elements)


def partition_docx(data: bytes) -> list[Element]:
    """Cut a Word document into elements, with its page headers and footers."""
    return _partition_file("docx", data)


def partition_pptx(data: bytes) -> list[Element]:
    """Cut a presentation into elements, with the speaker's notes."""
    return _partition_file("pptx", data, include_slide_notes=True)


def _partition_file(kind: str, data: bytes, **options: object) -> list[Element]:
    module = _load(kind)
    # The decorators add telemetry, language detection, hashed ids and chunking: none is used.
    entry_point = inspect.unwrap(getattr(module, f"partition_{kind}"))
    with _replaced(module, is_possible_narrative_text=lambda _: True):
        return _partition(entry_point, file=io.BytesIO(data), **options)


def _partition(entry_point: Callable[..., Iterable[Any]], **source: object) -> list[Element]:
    with _replaced(_load("text_type"), **dict.fromkeys(_TOKENIZER_FUNCTIONS, _refuse_model)):
        return [
            Element(element.category, element.text, element.metadata.category_depth)
            for element in entry_point(**source)
            if element.category != "PageBreak"
        ]


def _refuse_model(text: str) -> NoReturn:
    raise RuntimeError(
        "unstructured asked for its spaCy model: install the version that outlinevec pins"
    )


@contextmanager
def _replaced(module: ModuleType, **replacements: object) -> Iterator[None]:
    with _LOCK:
        originals = {name: getattr(module, name) for name in replacements}
        vars(module).update(replacements)
        try:
            yield
        finally:
            vars(module).update(originals)


@cache
@unreported
def _load(name: str) -> ModuleType:
    """Import a module of `unstructured.partition` without spaCy, which would bring in torch."""
    stand_in = ModuleType(_TOKENIZER)
    vars(stand_in).update({function: _deferred(function) for function in _TOKENIZER_FUNCTIONS})
    with _LOCK:
        tokenizer = sys.modules.setdefault(_TOKENIZER, stand_in)
        try:
            return importlib.import_module(f"unstructured.partition.{name}")
        finally:
            if tokenizer is stand_in:
                del sys.modules[_TOKENIZER]


def _deferred(function: str) -> Callable[[str], Any]:
    return lambda text: getattr(importlib.import_module(_TOKENIZER), function)(text)
