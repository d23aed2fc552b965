"""The statement for what is counted in every row: nulls, repeated keys and a few checksums."""

import zlib
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from sqlglot import exp

from checks.base.columns import NUMERIC, TEMPORAL, Kind
from checks.engines.connection import Row
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.times import Times
from checks.watch.reading import budget
from checks.watch.reading.source import Grids, Source, Statement, picked
from checks.watch.reading.totals import Figure, Grid
from checks.watch.reading.values import Watched

_FIGURES = ["rows", "digest", "first minute", "last minute", "keyed", "repeats"]


def statement(
    source: Source, columns: Sequence[Watched], counts: Mapping[date, int], key: Sequence[str]
) -> Statement:
    times, days, day = source.days.times, sorted(counts), picked("day")
    items = {f"c{place}": each.column.sql for place, each in enumerate(columns)}
    filled = [each.column.count(picked(name)) for name, each in zip(items, columns, strict=True)]
    items |= {"time": times.value} if times else {}
    ends = [end(this=picked("time")) for end in (exp.Min, exp.Max)] if times else []
    aggregates = [*filled, *ends, *_checksums(source, columns)]
    named = [build.alias(sql, f"a{n}") for n, sql in enumerate([day, build.count(), *aggregates])]
    by_day = build.select(named, source.select(items, days), None, [day])
    outer = [build.column("exact", f"a{place}") for place in range(len(named))]
    query = build.select(outer, build.subquery(by_day, "exact"))
    if key and (keyed_days := budget.days_with_keys(counts)):
        query.select(build.column("keyed", "n"), build.column("keyed", "keys"), copy=False)
        on = build.compare(outer[0], "=", build.column("keyed", "day"))
        query.append("joins", exp.Join(this=_keys(source, key, keyed_days), side="LEFT", on=on))

    def read(rows: list[Row]) -> Grids:
        table, nulls = np.zeros((len(_FIGURES), len(days))), np.zeros((len(columns), len(days)))
        for place, count, *cells in rows:
            values, others = cells[: len(filled)], cells[len(filled) : len(aggregates)]
            nulls[:, place] = [count - each for each in values]
            minutes = [_minute(times, cell) for cell in others[:2]] if times else [0, 0]
            keyed, keys = [cell or 0 for cell in cells[len(aggregates) :]] or [0, 0]
            digest = _digest([count, *values, *others[len(ends) :]])
            table[:, place] = [count, digest, *minutes, keyed, keyed - keys]
        return {Figure("table"): Grid(_FIGURES, table)} | {
            Figure("exact", column.name): Grid(["rows", "nulls"], np.array([table[0], each]))
            for column, each in zip(columns, nulls, strict=True)
        }

    return Statement(query, read)


def _checksums(source: Source, columns: Sequence[Watched]) -> list[Sql]:
    """Aggregates that stay the same if a table is not refreshed, or a day is copied."""
    found: list[Sql] = []
    is_whole = source.days.is_whole
    for place, each in enumerate(columns):
        cell, info = picked(f"c{place}"), each.column.info
        if info.kind is Kind.DECIMAL:  # An exact sum of wide ones can overflow.
            found.append(exp.Sum(this=source.dialect.as_double(cell)))
        elif info.kind in NUMERIC:
            found += [sql for sql, _factor in source.dialect.sums(cell, info)]
        elif is_whole and info.kind in TEMPORAL:
            found.append(source.dialect.as_text(exp.Max(this=cell)))
        elif is_whole and info.kind is Kind.TEXT:
            found.append(exp.Sum(this=exp.Length(this=cell)))
    return found[: budget.MOST_COLUMNS if is_whole else budget.SUMS_OF_A_DAY]


def _keys(source: Source, key: Sequence[str], days: Sequence[date]) -> Sql:
    """Rows with a key, and distinct keys. A row whose only key column is NULL has none."""
    items = {f"k{place}": source.rows[name].key for place, name in enumerate(key)}
    cells, day = [picked(name) for name in items], picked("day")
    has_key = build.negate(build.is_null(cells[0])) if len(cells) == 1 else None
    counted = [day, build.alias(build.count(), "n")]
    groups = build.select(counted, source.select(items, days), has_key, [day, *cells])
    day, rows = build.column("groups", "day"), build.column("groups", "n")
    totals = [day, build.alias(exp.Sum(this=rows), "n"), build.alias(build.count(), "keys")]
    query = build.select(totals, build.subquery(groups, "groups"), None, [day])
    return build.subquery(query, "keyed")


def _minute(times: Times, cell: Any) -> int:
    moment = times.read(cell).astimezone(times.column.zone)
    return moment.hour * 60 + moment.minute


def _digest(cells: Sequence[Any]) -> int:
    """A sum of floats may differ in its last digits. It has 24 bits, as totals are kept so."""
    texts = [f"{cell:.9g}" if isinstance(cell, float) else str(cell) for cell in cells]
    return zlib.crc32("|".join(texts).encode()) >> 8
