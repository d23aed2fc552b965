"""A row's texts travel as one value, since ADBC spends longer on each value than on its bytes.

Two control characters mark where a text ends, and a NULL. Counting them shows if a text has one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from sqlglot import exp

from checks.engines.transfer import ReadAgainError
from checks.sql import build

END, NULL = "\x17", "\x15"
# With fewer, packing and unpacking take about as long as they save.
_FEWEST_TEXTS = 8
# A function takes at most 100 arguments.
_MOST_IN_A_PACK = 96
_ROWS = "weir_rows"


@dataclass(frozen=True)
class Packing:
    schema: pa.Schema
    # The names of the columns that travel together, and of those that travel alone.
    packs: Sequence[Sequence[str]]
    others: Sequence[str]

    @classmethod
    def of(cls, schema: pa.Schema) -> "Packing | None":
        """None if the query has too few texts to gain by it."""
        texts = [field.name for field in schema if field.type == pa.string()]
        if len(texts) < _FEWEST_TEXTS:
            return None
        packs = [texts[n : n + _MOST_IN_A_PACK] for n in range(0, len(texts), _MOST_IN_A_PACK)]
        return cls(schema, packs, [field.name for field in schema if field.type != pa.string()])

    def query(self, sql: str) -> exp.Select:
        """Its columns are the others, then each pack and the number of NULLs in it."""
        items = [build.column(_ROWS, name) for name in self.others]
        for pack in self.packs:
            texts = [build.column(_ROWS, name) for name in pack]
            marked = [exp.Coalesce(this=each, expressions=[build.text(NULL)]) for each in texts]
            items.append(build.call("concat_ws", build.text(END), *marked, build.text("")))
            items.append(build.call("num_nulls", *texts))
        # The offset keeps the server from working each text out twice.
        return build.select(items, build.subquery(exp.Var(this=f"({sql}) OFFSET 0"), _ROWS))

    def unpacked(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrived = iter(batch.columns)
        columns = {name: next(arrived) for name in self.others}
        for pack in self.packs:
            columns |= zip(pack, _split(next(arrived), next(arrived), len(pack)), strict=True)
        return pa.RecordBatch.from_arrays(
            [columns[name] for name in self.schema.names], self.schema.names
        )


def _split(packed: pa.Array, nulls: pa.Array, width: int) -> list[pa.Array]:
    """By way of buffers: Arrow's conversions from and to Python's values would import pandas."""
    rows, data = len(packed), packed.buffers()[2]
    letters = np.frombuffer(data, np.uint8, _whole_numbers(packed, rows + 1)[-1])
    ends = np.flatnonzero(letters == ord(END))
    is_there = letters[ends - 1] != ord(NULL)
    counted = len(ends), len(ends) - np.count_nonzero(is_there)
    if counted != (rows * width, _whole_numbers(nulls, rows).sum()):
        raise ReadAgainError
    # Every text, each followed by its end mark as a value of its own.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2], offsets[2::2] = ends, ends + 1
    pieces = pa.Array.from_buffers(pa.string(), 2 * len(ends), [None, pa.py_buffer(offsets), data])
    every_row = pa.py_buffer(np.arange(0, len(pieces), 2 * width, dtype=np.int32))
    places = pa.Array.from_buffers(pa.int32(), rows, [None, every_row])
    columns = []
    for n in range(width):
        filled = pa.py_buffer(np.packbits(is_there[n::width], bitorder="little"))
        texts = pieces.slice(2 * n).take(places).buffers()[1:]
        columns.append(pa.Array.from_buffers(pa.string(), rows, [filled, *texts]))
    return columns


def _whole_numbers(array: pa.Array, count: int) -> npt.NDArray[np.int32]:
    """The values of an array of 32-bit numbers, or the offsets of an array of texts."""
    return np.frombuffer(array.buffers()[1], np.int32, count)
