"""Guessing from a file's first rows how its values are spread."""

from collections.abc import Sequence

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.files import sql
from checks.engines.statistics import Spread, Statistics
from checks.sql import build
from checks.sql.build import Sql

_SAMPLE_ROWS = 20_000
# With fewer rows, a better plan would not repay the sample.
MIN_ROWS = 10 * _SAMPLE_ROWS
_HAS_ENDS = (Kind.INTEGER, Kind.DATE)


def sampled(
    relation: Sql, columns: Sequence[ColumnInfo], rows: int, fetch: sql.Fetch, *, is_text: bool
) -> Statistics:
    kinds = _HAS_ENDS if is_text else (*_HAS_ENDS, Kind.TEXT)
    known = [column for column in columns if column.kind in kinds]
    if rows < MIN_ROWS or not known:
        return Statistics()
    values = [sql.column(column.name) for column in known]
    first = build.subquery(build.select(values, relation).limit(_SAMPLE_ROWS), "first")
    items = [
        build.call(function, value) if is_wanted else exp.Null()
        for column, value in zip(known, values, strict=True)
        for function, is_wanted in {
            "approx_count_distinct": True,
            "min": column.kind in _HAS_ENDS,
            "max": column.kind in _HAS_ENDS,
        }.items()
    ]
    (found,) = fetch(build.select(items, first))
    spreads = {}
    for n, column in enumerate(known):
        distinct, *ends = found[3 * n : 3 * n + 3]
        has_few = 2 * distinct < _SAMPLE_ROWS
        # A date that Python cannot hold arrives as text.
        ends = [] if any(isinstance(end, str) for end in ends) else ends
        spreads[column.name] = Spread(distinct if has_few else rows, *ends)
    return Statistics(rows, spreads, is_text)
