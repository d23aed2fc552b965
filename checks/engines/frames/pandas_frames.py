"""A pandas frame as a table. Some of its columns reach DuckDB through Arrow, beside the rest.

Given a frame with one column of Arrow's, DuckDB would have Arrow convert them all, and Arrow cuts
the time off a datetime that is among dates.
"""

from contextlib import suppress
from datetime import date
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
from sqlglot import exp

# Arrow misreads a decimal of more than 38 digits, and does not say so.
_PLAIN_DECIMAL = r"^-?0?(?P<whole>\d{0,19})(?:\.(?P<fraction>\d{1,19}))?$"


def add(connection: duckdb.DuckDBPyConnection, table: str, frame: Any, alias: str) -> None:
    arrays = {str(name): _as_arrow(values) for name, values in frame.items()}
    rest = frame.loc[:, [each is None for each in arrays.values()]]
    converted = pa.table({name: each for name, each in arrays.items() if each is not None})
    # By view. They are asked for, since DuckDB gives its own name to a column that has none.
    columns_of = {
        view: iter(connection.register(view, part).table(view).columns)
        for view, part in {alias: rest, f"{alias}_arrow": converted}.items()
        if part.shape[1] or (part is rest and not arrays)
    }
    homes = [alias if each is None else f"{alias}_arrow" for each in arrays.values()]
    items = (exp.column(next(columns_of[view]), view, quoted=True).sql("duckdb") for view in homes)
    query = f"SELECT {', '.join(items)} FROM {' POSITIONAL JOIN '.join(columns_of)}"
    # Each statement on a view works out the type of every Python object anew, unless it is text.
    if any(_objects_in(values) not in (None, "string", "empty") for _name, values in rest.items()):
        # A value that cannot be converted should fail only the rules that read it.
        with suppress(duckdb.Error):
            connection.execute(f"CREATE TABLE {table} AS {query}")
            return
    connection.execute(f"CREATE VIEW {table} AS {query}")


def _as_arrow(values: Any) -> Any:
    """None unless it is Arrow's already, or Arrow converts it exactly and several times as fast."""
    if isinstance(values.dtype, pd.ArrowDtype):
        return pa.array(values)
    held = _objects_in(values)
    if held == "date" and set(map(type, values.dropna().to_numpy())) == {date}:
        return pa.array(values.where(values.notna(), None), pa.date32())
    return _as_decimals(pa.array(values.astype("string"))) if held == "decimal" else None


def _as_decimals(texts: Any) -> Any:
    parts = pc.extract_regex(texts, _PLAIN_DECIMAL)
    if parts.null_count > texts.null_count:
        return None
    whole, scale = (pc.max(pc.binary_length(pc.struct_field(parts, n))).as_py() for n in (0, 1))
    return texts.cast(pa.decimal128(max(whole + scale, 1), scale))


def _objects_in(values: Any) -> str | None:
    """What pandas calls the column's Python objects. None if it holds values of a fixed type."""
    return str(types.infer_dtype(values)) if types.is_object_dtype(values) else None
