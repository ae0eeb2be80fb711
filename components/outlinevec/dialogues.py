"""One line of a file of dialogues, as DailyDialog or JSON Lines writes it."""

import json

_END_OF_TURN = "__eou__"
_TURN_LISTS = ("messages", "turns", "dialog", "dialogue", "utterances", "conversations")
_TURN_TEXTS = ("content", "text", "utterance", "value")


def turns_of(line: str) -> list[str]:
    """Empty if the line is not a dialogue."""
    line = line.strip()
    turns: list[object] = []
    if line.endswith(_END_OF_TURN) or (line.count(_END_OF_TURN) > 1 and line[0] not in "{<"):
        turns = [*line.split(_END_OF_TURN)]
    elif line.startswith("{"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            return []
        turns = next((record[k] for k in _TURN_LISTS if isinstance(record.get(k), list)), [])
    texts = (
        next((turn[k] for k in _TURN_TEXTS if k in turn), None) if isinstance(turn, dict) else turn
        for turn in turns
    )
    # JSON can spell half a surrogate pair, which no store accepts.
    whole = (text.encode(errors="replace").decode() for text in texts if isinstance(text, str))
    return [" ".join(text.split()) for text in whole if text.strip()]
