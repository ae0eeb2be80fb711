"""Dialogues, one on each line as DailyDialog or JSON Lines writes them, or in a JSON array."""

import json
from collections.abc import Iterable

from outlinevec.decoding import tidy_text
from outlinevec.document import Block, Document
from outlinevec.errors import UnreadableDocument

_END_OF_TURN = "__eou__"
_TURN_LISTS = ("messages", "turns", "dialog", "dialogue", "utterances", "conversations")
_TURN_TEXTS = ("content", "text", "utterance", "value")


def turns_of(line: str) -> list[str]:
    """Empty if the line is not a dialogue."""
    line = line.strip()
    if line.endswith(_END_OF_TURN) or (line.count(_END_OF_TURN) > 1 and line[0] not in "{<"):
        return _texts([*line.split(_END_OF_TURN)])
    try:
        return turns_in(json.loads(line)) if line.startswith("{") else []
    except (ValueError, RecursionError):
        return []


def turns_in(record: object) -> list[str]:
    """Empty if the JSON value is not a dialogue."""
    fields = record if isinstance(record, dict) else {}
    return _texts(next((fields[k] for k in _TURN_LISTS if isinstance(fields.get(k), list)), []))


def read_dialogue(text: str) -> Document:
    dialogues = []
    for number, line in enumerate(text.split("\n"), start=1):
        dialogues.append(turns := turns_of(line))
        if line.strip() and not turns:
            raise UnreadableDocument("damaged", f"line {number} is not a dialogue; mend it")
    return as_document(dialogues)


def as_document(dialogues: Iterable[list[str]]) -> Document:
    """Each is a page of its own."""
    turns = (Block(turn, page=n) for n, one in enumerate(dialogues, 1) for turn in one)
    return Document(tuple(turns), turns=True)


def _texts(turns: list[object]) -> list[str]:
    texts = (
        next((turn[k] for k in _TURN_TEXTS if k in turn), None) if isinstance(turn, dict) else turn
        for turn in turns
    )
    whole = (tidy_text(text) for text in texts if isinstance(text, str))
    return [" ".join(text.split()) for text in whole if text.strip()]
