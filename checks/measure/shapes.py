"""The shapes of statement. The choice of shape may change the time, and never a value."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from sqlglot import exp

from checks.base.numbers import exact
from checks.engines.connection import Row
from checks.measure.keys import Bitmap, read_lone_key, sort_key
from checks.measure.metrics import (
    Aggregate,
    DistinctCount,
    Expression,
    Reading,
    Share,
    Surplus,
    Unreadable,
)
from checks.measure.scan import Request, Scan
from checks.measure.statement import Reader, Statement
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.amounts import not_numbers

Shape = Callable[[Scan, Sequence[Request]], Statement]

_COUNTED = "weir_counted"


def one_pass(scan: Scan, requests: Sequence[Request]) -> Statement:
    """Aggregates side by side. A filter that all share narrows the scan itself."""
    first = requests[0].only
    shared = first if all(request.only is first for request in requests) else None
    statement = Statement.over_rows(scan, shared)
    for request in requests:
        statement.readers[request] = _reader(statement, request, None if shared else request.only)
    return statement


def by_where(scan: Scan, requests: Sequence[Request]) -> Statement:
    """For one share whose conditions can stand only in a WHERE: a query for each of its counts."""
    (request,), alias = requests, scan.table.alias
    share = request.metric
    assert isinstance(share, Share)
    groups = {f"weir_group{n}": each for n, each in enumerate(scan.groups)}
    # No row is in both of the first two, so that each is drawn for a sample only once.
    verdicts = (build.negate(build.is_true(share.breaks)), share.breaks)
    counted = [build.all_of(share.judged, each) for each in verdicts]
    counted.append(share.is_null or exp.false())
    queries = [
        build.select(
            [build.alias(build.number(n), _COUNTED), *map(build.alias, groups.values(), groups)],
            scan.table.relation,
            build.all_of(scan.where, request.only, condition),
        )
        for n, condition in enumerate(counted)
    ]
    union = build.subquery(exp.union(*queries, distinct=False, copy=False), alias)
    statement = Statement(scan, union, None, [build.column(alias, name) for name in groups])
    sound, broken, nulls = (statement.count(build.column(alias, _COUNTED).eq(n)) for n in range(3))
    statement.readers[request] = lambda row: Reading(
        Fraction(broken(row)), sound(row) + broken(row), nulls=nulls(row) if share.is_null else None
    )
    return statement


def by_value(scan: Scan, requests: Sequence[Request]) -> Statement:
    """Tests each value once, not each row. Every request reads one column, and has no filter."""
    columns = {r.column.info.name: r.column.sql for r in requests if r.column}
    statement = Statement.over_groups(scan, None, columns, {})
    for request in requests:
        statement.readers[request] = _reader(statement, request, None)
    return statement


def with_bitmap(bitmap: Bitmap, scan: Scan, requests: Sequence[Request]) -> Statement:
    """One pass for a lone key that has no filter, and for aggregates that add up."""
    statement, (words, distinct) = Statement.over_rows(scan, None), bitmap.parts()
    (statement.split_by,) = words.values()
    for request in requests:
        if isinstance(metric := request.metric, Surplus | DistinctCount):
            reader = read_lone_key(statement, metric, bitmap.column.sql, distinct)
        else:
            reader = _reader(statement, request, request.only)
        statement.readers[request] = reader
    return statement


def _reader(statement: Statement, request: Request, only: Sql | None) -> Reader:
    match request.metric:
        case Share() as metric:
            return _guarded(statement, _share(statement, metric, only), metric.unreadable, only)
        case Aggregate() as metric:
            return _guarded(statement, _aggregate(statement, metric, only), metric.unreadable, only)
        case Expression(sql, read):
            rows, cell = statement.count(), statement.place(sql)
            return lambda row: read(row[cell], rows(row))
        case Surplus() | DistinctCount() as metric:
            return read_lone_key(statement, metric, sort_key(metric.key[0]))
    raise TypeError(request.metric)


def _guarded(
    statement: Statement, reader: Reader, unreadable: Unreadable | None, only: Sql | None
) -> Reader:
    if unreadable is None:
        return reader
    return unreadable.guarding(reader, statement.count(build.all_of(only, unreadable.condition)))


def _share(statement: Statement, metric: Share, only: Sql | None) -> Reader:
    judged = build.all_of(only, metric.judged)
    rows, broken = statement.count(judged), statement.count(build.all_of(judged, metric.breaks))
    nulls = None if metric.is_null is None else statement.count(build.all_of(only, metric.is_null))
    return lambda row: Reading(
        Fraction(broken(row)), rows(row), nulls=nulls(row) if nulls else None
    )


def _aggregate(statement: Statement, metric: Aggregate, only: Sql | None) -> Reader:
    rows = statement.count(only)
    if not metric.columns:
        return lambda row: Reading(Fraction(rows(row)), rows(row))
    parts = [(column, build.only(column.sql, only)) for column in metric.columns]
    is_counted = metric.function in ("count", "avg")
    counts = [statement.whole(column.count(values)) for column, values in parts if is_counted]
    if metric.function == "count":
        return lambda row: Reading(Fraction(sum(count(row) for count in counts)), rows(row))
    # Engines round an average, each in its own way. A sum over a count is exact.
    combine = {"min": min, "max": max}.get(metric.function)
    cells = [
        (statement.place(aggregate, combine or sum), factor)
        for column, values in parts
        for aggregate, factor in (
            [(column.dialect.aggregate(metric.function, values, column.info), 1)]
            if combine
            else column.dialect.sums(values, column.info)
        )
    ]

    def read(row: Row) -> Reading:
        if any(isinstance(row[cell], str) for cell, _factor in cells):
            raise not_numbers(metric.columns[0])
        found = [(exact(row[cell]), factor) for cell, factor in cells]
        numbers = [number * factor for number, factor in found if number is not None]
        if not numbers:
            return Reading(None, rows(row))
        value = combine(numbers) if combine else sum(numbers, Fraction(0))
        return Reading(value / (sum(count(row) for count in counts) or 1), rows(row))

    return read
