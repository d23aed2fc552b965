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
from pandas.api import types
from sqlglot import exp

_DECIMALS_SAMPLED, _DECIMAL_DIGITS = 1000, 18


def add(connection: duckdb.DuckDBPyConnection, table: str, frame: Any, alias: str) -> None:
    arrays = {str(name): _as_arrow(values) for name, values in frame.items()}
    rest = frame.loc[:, [each is None for each in arrays.values()]]
    converted = pa.table({name: each for name, each in arrays.items() if each is not None})
    parts = {alias: rest, f"{alias}_arrow": converted}
    # DuckDB gives its own name to a column that has none.
    names = {
        view: iter(connection.register(view, part).table(view).columns)
        for view, part in parts.items()
        if part.shape[1] or (part is rest and not arrays)
    }
    views = [alias if each is None else f"{alias}_arrow" for each in arrays.values()]
    columns = (exp.column(next(names[view]), view, quoted=True).sql("duckdb") for view in views)
    definition = f"{table} AS SELECT {', '.join(columns)} FROM {' POSITIONAL JOIN '.join(names)}"
    # Each statement on a view works out the type of every Python object anew, unless it is text.
    if any(_objects_in(values) not in ("string", "empty") for _name, values in rest.items()):
        # A value that cannot be converted should fail only the rules that read it.
        with suppress(duckdb.Error):
            connection.execute(f"CREATE TABLE {definition}")
            return
    connection.execute(f"CREATE VIEW {definition}")


def _as_arrow(values: Any) -> Any:
    """None unless it is Arrow's already, or Arrow converts it exactly and several times as fast."""
    if isinstance(values.dtype, pd.ArrowDtype):
        return pa.array(values)
    held = _objects_in(values)
    with suppress(ValueError, TypeError):
        if held == "date" and set(map(type, values.dropna().to_numpy())) == {date}:
            return pa.array(values, pa.date32())
        if held == "decimal":  # Arrow refuses one that it would have to round.
            sample = values.iloc[:: len(values) // _DECIMALS_SAMPLED + 1].dropna()
            scale = max([0, *(-each.as_tuple().exponent for each in sample)])
            if scale <= _DECIMAL_DIGITS:
                return pa.array(values, pa.decimal128(_DECIMAL_DIGITS, scale))
    return None


def _objects_in(values: Any) -> str:
    return str(types.infer_dtype(values)) if types.is_object_dtype(values) else "empty"
