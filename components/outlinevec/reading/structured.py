"""JSON, whose shape tells what it is. What no reader knows is refused, and never read as prose."""

import json
from typing import Any

from outlinevec.decoding import tidy_text
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import dialogues, misp, notebooks, records, stix
from outlinevec.reading.elements import elements_in, read_elements
from outlinevec.reading.stix.objects import read_objects

_ADVICE = (
    "JSON that no reader knows; give STIX, a MISP event, a notebook, or rows with a `text` field "
    "(`text_column` names another)"
)


def read_json(text: str) -> Document:
    try:
        value, end = json.JSONDecoder().raw_decode(text.strip())
        value, elements = _tidied(value), elements_in(text.strip())
    except RecursionError as error:
        raise UnreadableDocument("too deep", "its JSON is nested too deep") from error
    except ValueError as error:
        raise UnreadableDocument("damaged", f"it is not well-formed JSON ({error})") from error
    try:
        if elements:
            return read_elements(elements)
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
    if records.is_record(keyed):
        return records.read_record(keyed)
    if notebooks.is_notebook(keyed):
        return notebooks.read_notebook(keyed)
    if objects := stix.objects_in(value):
        return read_objects(objects, keyed)
    if len(events := misp.events_in(value)) == 1:
        return misp.read_event(events[0])
    turns = list(map(dialogues.turns_in, value if isinstance(value, list) else [value]))
    return dialogues.as_document(turns) if turns and all(turns) else None
