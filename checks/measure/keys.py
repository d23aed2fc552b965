"""Shapes that count distinct keys, exactly. Their requests all have the same filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction

from sqlglot import exp

from checks.base.columns import Kind
from checks.engines.connection import Row
from checks.measure.metrics import DistinctCount, Reading, Surplus
from checks.measure.scan import Request, Scan
from checks.measure.statement import Count, Reader, Statement
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column

_FILLED, _DISTINCT, _WORD = "weir_filled", "weir_distinct", "weir_word"


@dataclass(frozen=True)
class Sorted:
    """Counts a column's values in each group with count(distinct)."""

    column: Column

    def parts(self) -> tuple[dict[str, Sql], Sql]:
        """What else to group by, and the aggregate that counts distinct values."""
        return {}, count_distinct(sort_key(self.column))


@dataclass(frozen=True)
class Bitmap:
    """Counts whole numbers or dates as bits: 64 neighbours share a group, and have a bit each."""

    column: Column
    # The day that takes a word's first bit. Any day gives the same count.
    first_day: date = date(2000, 1, 1)

    def parts(self) -> tuple[dict[str, Sql], Sql]:
        engine, number = self.column.engine, self.column.sql
        if self.column.info.kind is Kind.DATE:
            start = engine.dialect.literal(self.first_day, self.column.info)
            number = engine.dialect.days_between(start, number)
        word = exp.BitwiseRightShift(this=number, expression=build.number(6))
        position = exp.BitwiseAnd(this=number, expression=build.number(63))
        return {_WORD: word}, engine.dialect.distinct_bits(position)


@dataclass(frozen=True)
class ByKey:
    """One row for each value of the grouped columns, then totals over those rows.

    The key is the grouped columns and the last one, which makes fewer groups by being counted
    inside each. A request is on the whole key, or on one grouped column.
    """

    grouped: Sequence[Column]
    last: Sorted | Bitmap | None = None

    def __call__(self, scan: Scan, requests: Sequence[Request]) -> Statement:
        keys = {f"key{n}": sort_key(column) for n, column in enumerate(self.grouped)}
        values = {
            column.info.name: build.column(scan.table.alias, name)
            for column, name in zip(self.grouped, keys, strict=True)
        }
        totals: dict[str, Sql] = {}
        if self.last:
            words, distinct = self.last.parts()
            keys, totals = keys | words, {_FILLED: self.last.column.count()}
            totals[_DISTINCT] = distinct
        statement = Statement.over_groups(scan, requests[0].only, keys, totals)
        for request in requests:
            metric = request.metric
            assert isinstance(metric, Surplus | DistinctCount)
            if request.column and (value := values.get(request.column.info.name)):
                counting = exp.Count(this=value) if len(keys) == 1 else None
                reader = read_lone_key(statement, metric, value, counting)
            else:
                reader = self._read_whole_key(statement, metric, list(values.values()))
            statement.readers[request] = reader
        return statement

    def _read_whole_key(
        self, statement: Statement, metric: Surplus | DistinctCount, values: list[Sql]
    ) -> Reader:
        is_filled = build.all_of(*(build.negate(build.is_null(value)) for value in values))
        if not self.last:
            keys, filled_keys = (statement.whole(build.count(c)) for c in (None, is_filled))
            return _reader(metric, statement.count(), statement.count(is_filled), keys, filled_keys)
        alias = statement.scan.table.alias
        filled, distinct = build.column(alias, _FILLED), build.column(alias, _DISTINCT)
        assert statement.weight is not None
        with_last = statement.whole(exp.Sum(this=distinct))
        # In a group, the rows whose last column is NULL are one more key.
        without_last = statement.whole(build.count(build.compare(filled, "<", statement.weight)))
        return _reader(
            metric,
            statement.count(),
            statement.whole(exp.Sum(this=build.only(filled, is_filled))),
            lambda row: with_last(row) + without_last(row),
            statement.whole(exp.Sum(this=build.only(distinct, is_filled))),
        )


def by_hash(scan: Scan, requests: Sequence[Request]) -> Statement:
    """For a text that should be unique. If no two hashes are equal, no two texts are.

    Otherwise the same statement counts the texts themselves.
    """
    column, statement = requests[0].key[0], Statement.over_rows(scan, requests[0].only)
    value, is_filled = sort_key(column), build.negate(column.is_null())
    hashed = column.dialect.text_hash(value)
    assert hashed is not None
    texts = build.select(
        [value], scan.table.relation, build.both(is_filled, statement.where), [value]
    )
    exact = exp.Subquery(this=build.select([build.count()], build.subquery(texts, _DISTINCT)))
    count = exp.Count(this=column.sql)
    distinct = build.when(build.compare(count_distinct(hashed), "=", count), count, exact)
    for request in requests:
        assert isinstance(request.metric, Surplus | DistinctCount)
        statement.readers[request] = read_lone_key(statement, request.metric, column.sql, distinct)
    return statement


def sort_key(column: Column) -> Sql:
    """Text sorts several times faster by its bytes than by a language's rules."""
    return column.dialect.ordered(column.sql, column.info)


def read_lone_key(
    statement: Statement, metric: Surplus | DistinctCount, value: Sql, counting: Sql | None = None
) -> Reader:
    """For a key of one column. `counting` is a cheaper way to count its distinct values."""
    rows, filled = statement.count(), statement.count(build.negate(build.is_null(value)))
    distinct = statement.whole(counting or count_distinct(value))
    return _reader(
        metric, rows, filled, lambda row: distinct(row) + (filled(row) < rows(row)), distinct
    )


def _reader(
    metric: Surplus | DistinctCount, rows: Count, filled: Count, keys: Count, filled_keys: Count
) -> Reader:
    """Filled rows and keys are those with no NULL in the key."""

    def read(row: Row) -> Reading:
        nulls = rows(row) - filled(row)
        if isinstance(metric, DistinctCount):
            return Reading(Fraction(filled_keys(row)), rows(row), nulls=nulls)
        judged, distinct = (filled, filled_keys) if metric.ignore_nulls else (rows, keys)
        return Reading(Fraction(judged(row) - distinct(row)), judged(row), nulls=nulls)

    return read


def count_distinct(value: Sql) -> Sql:
    return exp.Count(this=exp.Distinct(expressions=[value]))
