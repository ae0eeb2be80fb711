"""Puts the blocks of several documents in a row, with their lists and tables still apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from outlinevec.document import Block, Document


def joined(documents: Iterable[Document]) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for document in documents:
        blocks += renumbered(document.blocks, next_id(blocks))
    return tuple(blocks)


def renumbered(blocks: Iterable[Block], first: int) -> Iterator[Block]:
    for block in blocks:
        item = block.item and replace(block.item, list_id=block.item.list_id + first)
        cell = block.cell and replace(block.cell, table_id=block.cell.table_id + first)
        yield replace(block, item=item, cell=cell) if item or cell else block


def next_id(blocks: Sequence[Block]) -> int:
    lists = (block.item.list_id for block in blocks if block.item)
    return 1 + max([-1, *lists, *(block.cell.table_id for block in blocks if block.cell)])
