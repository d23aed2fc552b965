"""Quantiles and variances, from one row for each value and windows over those rows.

Engines' own functions are approximate, rounded or missing, each in its own way. These use only
counts, sums and minimums, and leave the divisions to exact fractions.
"""

import math
from collections.abc import Sequence
from decimal import Context
from fractions import Fraction

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.numbers import Number, exact
from checks.engines.connection import Row
from checks.measure.metrics import Quantile, Reading, Variance
from checks.measure.scan import Request, Scan
from checks.measure.statement import Reader, Statement
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.amounts import not_numbers
from checks.tables.column import Column

_VALUE, _FILLED, _UNREADABLE = "weir_value", "weir_filled", "weir_unreadable"
_RANK, _TOTAL, _LOWEST = "weir_rank", "weir_total", "weir_lowest"
_LARGEST_WHOLE_FLOAT = 2**53
# What a sum of floats gets right, and what a square root is taken to.
_FLOAT_DIGITS, _ROOT_DIGITS = Context(prec=14), Context(prec=24)


def ranked(scan: Scan, requests: Sequence[Request]) -> Statement:
    """Every request reads the same column, under the same filter."""
    metrics = {r: r.metric for r in requests if isinstance(r.metric, Quantile | Variance)}
    first, alias = metrics[requests[0]], scan.table.alias
    totals: dict[str, Sql] = {_FILLED: exp.Count(this=first.column.sql)}
    if first.unreadable:
        totals[_UNREADABLE] = build.count(first.unreadable.condition)
    statement = Statement.over_groups(scan, requests[0].only, {_VALUE: first.column.sql}, totals)
    kept = [build.column(alias, name) for name in statement.relation.this.named_selects]
    windows = _windows(statement, first.column, {type(metric) for metric in metrics.values()})
    items = [*kept, *map(build.alias, windows.values(), windows)]
    statement.relation = build.subquery(build.select(items, statement.relation), alias)
    for request, metric in metrics.items():
        read = (
            _quantile(statement, metric)
            if isinstance(metric, Quantile)
            else _variance(statement, metric)
        )
        if metric.unreadable:
            strays = statement.whole(exp.Sum(this=build.column(alias, _UNREADABLE)))
            read = metric.unreadable.guarding(read, strays)
        statement.readers[request] = read
    return statement


def _windows(statement: Statement, column: Column, kinds: set[type]) -> dict[str, Sql]:
    value, filled = (build.column(statement.scan.table.alias, name) for name in (_VALUE, _FILLED))
    groups, windows = list(statement.groups), dict[str, Sql]()
    for place, each in enumerate(statement.scan.group_by):
        if each.info.kind is Kind.FLOAT:  # Any other is a key already.
            groups[place] = each.dialect.float_key(groups[place])
    if Quantile in kinds:
        keys = [value]
        dialect = column.dialect
        if not dialect.nan_is_largest and (is_nan := dialect.not_a_number(value, column.info)):
            keys.insert(0, build.when(is_nan, build.number(1), build.number(0)))
        so_far = exp.Window(
            this=exp.Sum(this=filled),
            partition_by=groups,
            order=exp.Order(expressions=[exp.Ordered(this=key, nulls_first=True) for key in keys]),
            spec=exp.WindowSpec(
                kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end="CURRENT ROW"
            ),
        )
        # A value's rank is how many are that one or lower. A sum would be a slower decimal.
        sums = {_RANK: so_far, _TOTAL: exp.Window(this=exp.Sum(this=filled), partition_by=groups)}
        windows |= {name: build.cast(each, exp.DType.BIGINT) for name, each in sums.items()}
    if Variance in kinds:
        # Alone, as MariaDB loses digits of a window that stands inside a longer expression.
        windows[_LOWEST] = exp.Window(this=exp.Min(this=value), partition_by=groups)
    return windows


def _quantile(statement: Statement, metric: Quantile) -> Reader:
    """Of n values counted from 0, it lies at share * (n - 1): between two, or on one."""
    column, share = metric.column, metric.share
    value, filled, rank, total = (
        build.column(statement.scan.table.alias, name) for name in (_VALUE, _FILLED, _RANK, _TOTAL)
    )
    # Both sides are multiplied out, so that only whole numbers are compared.
    place = (total - 1) * share.numerator
    tests: list[Sql] = [rank * share.denominator >= total * share.numerator]
    if metric.interpolates:
        tests = [rank * share.denominator > place, (rank - 1) * share.denominator >= place]
    cells = [
        statement.place(column.dialect.aggregate("min", build.when(test, value), column.info))
        for test in tests
    ]
    rows, values = statement.count(), statement.whole(exp.Sum(this=filled))

    def read(row: Row) -> Reading:
        below, above = (_number(row[cells[end]], column) for end in (0, -1))
        if below is None or above is None or below == above:
            return Reading(below, rows(row))
        part = share * (values(row) - 1) % 1
        return Reading(below * (1 - part) + above * part, rows(row))

    return read


def _variance(statement: Statement, metric: Variance) -> Reader:
    """From distances to the lowest value. The squares of large values would lose digits."""
    column = metric.column
    value, filled, lowest = (
        build.column(statement.scan.table.alias, name) for name in (_VALUE, _FILLED, _LOWEST)
    )
    distance = exp.Paren(this=_distance(value, lowest, column))
    cells = [
        statement.place(aggregate)
        for aggregate in (
            column.dialect.aggregate("min", value, column.info),  # It refuses what is no number.
            exp.Sum(this=distance * filled),
            exp.Sum(this=distance * distance * filled),
        )
    ]
    rows, values = statement.count(), statement.whole(exp.Sum(this=filled))

    def read(row: Row) -> Reading:
        _lowest, total, squares = (_number(row[cell], column) for cell in cells)
        divisor = values(row) - metric.is_of_sample
        if divisor <= 0:
            return Reading(None, rows(row))
        if not (isinstance(total, Fraction) and isinstance(squares, Fraction)):
            return Reading(math.nan, rows(row))
        variance = max(squares - total * total / values(row), Fraction(0)) / divisor
        if max(total.denominator, squares.denominator) > 1 or squares > _LARGEST_WHOLE_FLOAT:
            variance = Fraction(_FLOAT_DIGITS.divide(*variance.as_integer_ratio()))
        if metric.takes_root:
            variance = Fraction(
                _ROOT_DIGITS.sqrt(_ROOT_DIGITS.divide(*variance.as_integer_ratio()))
            )
        return Reading(variance, rows(row))

    return read


def _distance(value: Sql, lowest: Sql, column: Column) -> Sql:
    """As a float. Exact numbers are subtracted first, unless that could overflow."""
    as_double = column.dialect.as_double
    of_floats = as_double(value) - as_double(lowest)
    if column.info.kind is Kind.FLOAT:
        return of_floats
    if column.info.kind is Kind.INTEGER:
        # ClickHouse's difference of two unsigned numbers is signed, and wraps around.
        is_near = exp.Paren(this=of_floats) < _LARGEST_WHOLE_FLOAT
        fits = build.both(build.any_of(value < 0, lowest >= 0), is_near)
        return build.when(fits, as_double(value - lowest), of_floats)
    return as_double(value - lowest)


def _number(cell: object, column: Column) -> Number | None:
    if isinstance(cell, str | bytes):
        raise not_numbers(column)
    return exact(cell)
