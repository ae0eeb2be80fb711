"""Dialogues, one on each line."""

from outlinevec.document import Block, Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.dialogues import turns_of


def read_dialogue(text: str) -> Document:
    blocks = []
    for number, line in enumerate(text.split("\n"), start=1):
        turns = turns_of(line)
        if line.strip() and not turns:
            raise UnreadableDocument("damaged", f"line {number} is not a dialogue; mend it")
        blocks += [Block(turn, page=number) for turn in turns]
    return Document(tuple(blocks), turns=True)
