"""Frames as the tables of a source, without a copy of their columns."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from checks.base.errors import CheckError, InputError, raised_as
from checks.engines import FRAMES
from checks.engines.catalogue import TableName, split_name
from checks.engines.sources import Address, Source

# DuckDB would take such categories for text.
_NOT_WORDS = ("date", "decimal")


def source_of(frames: Mapping[Any, Any], timeout_seconds: float) -> Source:
    names = [_table(name) for name in frames]
    if twice := _repeated(names):
        raise InputError(f"Two frames are called '{twice}', but for letter case or a schema.")
    tables = dict(zip(names, (_readable(*each) for each in frames.items()), strict=True))
    address = Address(FRAMES, database="frames")
    return Source(address, timeout_seconds=timeout_seconds, frames=tables)


def _table(name: object) -> str:
    """Its full name."""
    try:
        parts = split_name(name) if isinstance(name, str) else []
    except CheckError:
        parts = []
    if len(parts) not in (1, 2):
        raise InputError(f"{name!r} is no table's name, such as 'orders' or 'sales.orders'.")
    return str(TableName(*["main", *parts][-2:]))


def _readable(name: str, frame: Any) -> object:
    """In a form that can be read many times. An Arrow table shares the memory of what made it."""
    import pyarrow as pa

    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        levels = [each for each in frame.index.names if each is not None and each not in frame]
        _require_distinct(name, [*frame.columns, *levels])
        return _plain(frame, levels, pandas)
    if not hasattr(frame, "__arrow_c_stream__"):
        hint = " Call its collect() first." if hasattr(frame, "collect") else ""
        raise InputError(f"'{name}' is not a pandas, Polars or Arrow frame, or a URL.{hint}")
    with raised_as(InputError, pa.ArrowException, start=f"The frame '{name}' cannot be read: "):
        table = pa.table(frame)
    _require_distinct(name, table.column_names)
    return table


def _plain(frame: Any, levels: list[Any], pandas: Any) -> Any:
    """With these levels of its index as columns, and only types that DuckDB reads."""
    plain = frame.copy(deep=False)
    for level in levels:
        plain[level] = frame.index.get_level_values(level)
    for column, dtype in plain.dtypes.items():
        held = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
        if isinstance(held, pandas.PeriodDtype | pandas.IntervalDtype) or held.kind == "c":
            plain[column] = plain[column].astype("string")
        elif isinstance(dtype, pandas.SparseDtype):
            plain[column] = plain[column].sparse.to_dense()
        elif held is not dtype and pandas.api.types.infer_dtype(dtype.categories) in _NOT_WORDS:
            plain[column] = plain[column].astype(object).where(plain[column].notna(), None)
        elif pandas.api.types.infer_dtype(plain[column]) == "decimal":
            # For one decimal NaN, DuckDB would read them all as floats.
            plain[column] = plain[column].where(plain[column].notna(), None)
    return plain


def _require_distinct(name: str, columns: Iterable[object]) -> None:
    """DuckDB would rename the second, and a rule that means it would check the first."""
    if twice := _repeated(map(str, columns)):
        raise InputError(f"The frame '{name}' has two columns called '{twice}' (in any case).")


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, times in Counter(map(str.lower, names)).items() if times > 1), None)
