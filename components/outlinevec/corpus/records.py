"""A shard's part of a step, as a dataclass of flat arrays, and its form as an Arrow table."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Column = NDArray[Any]


@dataclass(frozen=True)
class Record:
    """Each field is a `Column` of its own length, so the table is one row of lists."""

    def table(self) -> pa.Table:
        columns = {field.name: pa.array(getattr(self, field.name)) for field in fields(self)}
        return pa.table({n: pa.ListArray.from_arrays([0, len(c)], c) for n, c in columns.items()})

    @classmethod
    def of_table(cls, table: pa.Table) -> Self:
        columns = (table[field.name].chunk(0).values for field in fields(cls))
        return cls(*(column.to_numpy(zero_copy_only=False) for column in columns))


def numbers(values: Iterable[int]) -> Column:
    return np.fromiter(values, np.int32)


def flags(values: Iterable[object]) -> Column:
    return np.fromiter(map(bool, values), np.bool_)


def objects(values: Iterable[str | bytes | None]) -> Column:
    return np.fromiter(values, object)


def spans(starts: Column, lengths: Column) -> Column:
    """The places of these runs, one after the other."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum()))
