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
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from outlinevec.telemetry import unreported

_TOKENIZER = "unstructured.nlp.tokenize"
_TOKENIZER_FUNCTIONS = ("pos_tag", "sent_tokenize", "word_tokenize")
_LOCK = threading.RLock()


@dataclass(slots=True)
class Element:
    """One of unstructured's elements.

    `category` is its name for the kind (Title, ListItem, CodeSnippet, Table, Header, Footer,
    NarrativeText...). `depth` counts from 0 for a Title; for a ListItem it counts from 1 in HTML
    and from 0 in DOCX and PPTX.
    """

    category: str
    text: str
    depth: int | None
    page: int | None
    table_html: str | None


def partition_html(html: str) -> list[Element]:
    """Split HTML into elements. `page` is the nearest `data-page-number` attribute."""
    with _LOCK:
        entry, parser = _load("html.partition"), _load("html.parser")
        narrative = parser.NarrativeText
        # Stock classification also drops a paragraph of one character and eats a leading dash,
        # and stock metadata costs more to build than the rest of an element.
        with (
            _replaced(
                parser, derive_element_type_from_text=lambda _: narrative, ElementMetadata=_Metadata
            ),
            _replaced(parser.Flow, _element_from_text_or_tail=_unless_empty(parser.Flow)),
        ):
            return _partition(entry.partition_html, text=html)


@cache
def _unless_empty(flow: Any) -> Callable[..., Any]:
    """Stock, the nothing between two elements costs as much as an element."""
    stock = flow._element_from_text_or_tail

    def from_text(self: Any, text: str, queue: Any, kind: Any = None) -> Any:
        return stock(self, text, queue, kind) if text or (queue and queue[0].is_phrasing) else ()

    return from_text


def partition_docx(data: bytes) -> list[Element]:
    """Split a Word document into elements, with its page headers and footers."""
    with _LOCK:
        module = _load("docx")
        with _replaced(module, is_possible_narrative_text=lambda _: True):
            return _partition(module.partition_docx, file=io.BytesIO(data))


def partition_pptx(data: bytes, *, notes: bool = False) -> list[Element]:
    """Split a presentation into elements. `page` is the slide; `notes` adds speaker's notes."""
    with _LOCK:
        module = _load("pptx")
        with _replaced(module, is_possible_narrative_text=lambda _: True):
            return _partition(
                module.partition_pptx, file=io.BytesIO(data), include_slide_notes=notes
            )


class _Metadata(SimpleNamespace):
    category_depth = page_number = text_as_html = None
    link_texts = link_urls = None


def _partition(entry_point: Callable[..., Any], **source: object) -> list[Element]:
    # The decorators add telemetry, language detection, hashed ids and chunking: none is used.
    with _replaced(_load("text_type"), **dict.fromkeys(_TOKENIZER_FUNCTIONS, _refuse_model)):
        elements = inspect.unwrap(entry_point)(**source)
    return [
        Element(
            element.category,
            element.text,
            element.metadata.category_depth,
            element.metadata.page_number,
            element.metadata.text_as_html,
        )
        for element in elements
        if element.category != "PageBreak"
    ]


def _refuse_model(text: str) -> NoReturn:
    raise RuntimeError(
        "unstructured asked for its spaCy model: install the version that outlinevec pins"
    )


@contextmanager
def _replaced(owner: object, **replacements: object) -> Iterator[None]:
    originals = {name: getattr(owner, name) for name in replacements}
    for name, value in replacements.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name, value in originals.items():
            setattr(owner, name, value)


@cache
@unreported
def _load(name: str) -> ModuleType:
    """Import a module of `unstructured.partition` without spaCy, which would bring in torch."""
    if _TOKENIZER in sys.modules:
        return importlib.import_module(f"unstructured.partition.{name}")
    stand_in = ModuleType(_TOKENIZER)
    vars(stand_in).update({function: _deferred(function) for function in _TOKENIZER_FUNCTIONS})
    sys.modules[_TOKENIZER] = stand_in
    try:
        return importlib.import_module(f"unstructured.partition.{name}")
    finally:
        del sys.modules[_TOKENIZER]


def _deferred(function: str) -> Callable[[str], Any]:
    return lambda text: getattr(importlib.import_module(_TOKENIZER), function)(text)
