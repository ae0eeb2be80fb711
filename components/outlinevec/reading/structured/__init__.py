"""JSON, whose shape tells what it is. What no reader knows is refused, and never read as prose."""

import json
from dataclasses import replace
from typing import Any

from outlinevec import tlp
from outlinevec.decoding import tidy_text
from outlinevec.document import Block, Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import misp, stix
from outlinevec.reading.dialogues import turns_in
from outlinevec.reading.structured.events import read_event
from outlinevec.reading.structured.notebooks import read_notebook
from outlinevec.reading.structured.objects import read_objects
from outlinevec.reading.structured.records import read_record

_ADVICE = (
    "JSON that no reader knows; give STIX, a MISP event, a notebook, or rows with a `text` field "
    "(`text_column` names another)"
)


def read_json(text: str) -> Document:
    try:
        value, end = json.JSONDecoder().raw_decode(text.strip())
        value = _tidied(value)
    except RecursionError as error:
        raise UnreadableDocument("too deep", "its JSON is nested too deep") from error
    except ValueError as error:
        raise UnreadableDocument("damaged", f"it is not well-formed JSON ({error})") from error
    try:
        document = _read(value) if end == len(text.strip()) else None
    except (LookupError, TypeError, AttributeError) as error:
        raise UnreadableDocument(
            "damaged", f"an object has the wrong form ({error!r:.100})"
        ) from error
    if document is None:
        raise UnreadableDocument("unsupported", _ADVICE)
    return document


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidied(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_tidied, value))
    return tidy_text(value) if isinstance(value, str) else value


def _read(value: Any) -> Document | None:
    keyed = value if isinstance(value, dict) else {}
    if keyed.get("outlinevec") == "record":
        return read_record(keyed)
    if "nbformat" in keyed:
        return read_notebook(keyed)
    if objects := stix.objects_in(value):
        stated = tlp.of_label(keyed.get(stix.MARKING))
        marking = tlp.strictest([stated, *map(stix.Markings(objects).of, objects)])
        return replace(read_objects(objects, keyed.get(stix.NAMES, {})), marking=marking)
    if len(events := misp.events_in(value)) == 1:
        return read_event(events[0])
    dialogues = (
        [turns_in(value)] if turns_in(value) or keyed else list(map(turns_in, _items(value)))
    )
    if dialogues and all(dialogues):
        turns = (Block(turn, page=n) for n, one in enumerate(dialogues, 1) for turn in one)
        return Document(tuple(turns), turns=True)
    return None


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
