"""Totals for every value of every low-cardinality column, in one grouped scan."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel
from sqlglot import exp

from checks.base.columns import TEMPORAL, Kind
from checks.measure.keys import count_distinct
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.cells import excerpt
from checks.tables.column import Column
from checks.tables.table import Table

MOST_VALUES, MOST_COLUMNS = 100, 60

_KINDS = frozenset(Kind) - TEMPORAL - {Kind.FLOAT, Kind.TIME}
_ROWS_LOOKED_AT, _MOST_GROUPS, _LONGEST_VALUE = 10_000, 50_000, 200
_NUMBER, _VALUE, _AMOUNT = "weir_number", "weir_value", "weir_amount"


@dataclass(frozen=True)
class Total:
    """Of rows, or of a column's values. The sum of their squares says how much chance moves it."""

    amount: float = 0
    squares: float = 0

    def __add__(self, other: "Total") -> "Total":
        return Total(self.amount + other.amount, self.squares + other.squares)

    def __sub__(self, other: "Total") -> "Total":
        return Total(self.amount - other.amount, max(0, self.squares - other.squares))


class Named(BaseModel):
    """A segment, as an explanation names it."""

    column: str
    value: str | None


# By column, then by value.
Totals = dict[str, dict[str | None, Total]]


def holds(column: Column, value: str | None) -> Sql:
    """True for the rows that `totals` counts under this value."""
    if value is None:
        return build.is_null(column.start_as_text(_LONGEST_VALUE))
    is_cut = len(value) > _LONGEST_VALUE
    text = column.start_as_text(_LONGEST_VALUE if is_cut else _LONGEST_VALUE + 1)
    return build.compare(text, "=", build.text(value[:_LONGEST_VALUE]))


def low_cardinality(
    table: Table, query: exp.Select, columns: Sequence[Column], left_out: Collection[str]
) -> list[Column]:
    """Those with the fewest values first, going by the query's first rows."""
    fitting = [c for c in columns if c.info.kind in _KINDS and c.info.name not in left_out]
    most = table.engine.dialect.max_select_items
    fitting = [c for c in fitting if c.dialect.has_text(c.info)][:most]
    if not fitting:
        return []
    first = build.subquery(query.limit(_ROWS_LOOKED_AT), table.alias)
    items = [count_distinct(column.key) for column in fitting]
    (counts,) = table.engine.fetch(build.select(items, first))
    ranked = sorted(zip(counts, fitting, strict=True), key=lambda pair: (pair[0] < 2, pair[0]))
    return [column for count, column in ranked if count <= MOST_VALUES][:MOST_COLUMNS]


def totals(table: Table, query: Sql, columns: Sequence[Column], amount: Sql | None) -> Totals:
    """Of the query's rows, or of an amount in them. Each row is paired with each column's number.

    A column that proves to have too many values is left out, with those after it.
    """
    engine, paired = table.engine, build.select([], build.subquery(query, table.alias))
    number = engine.dialect.repeat_rows(paired, len(columns))
    texts = [column.start_as_text(_LONGEST_VALUE + 1) for column in columns]
    branches = [exp.If(this=build.number(n), true=text) for n, text in enumerate(texts)]
    named = {_NUMBER: number, _VALUE: exp.Case(this=number, ifs=branches)}
    if amount is not None:
        named[_AMOUNT] = amount
    paired.set("expressions", list(map(build.alias, named.values(), named)))
    keys, each = [build.column("p", _NUMBER), build.column("p", _VALUE)], build.column("p", _AMOUNT)
    sums = [exp.Sum(this=each), exp.Sum(this=exp.Mul(this=each, expression=each))]
    items = [build.alias(keys[0], "n"), keys[1], *([build.count()] * 2 if amount is None else sums)]
    grouped = build.select(items, build.subquery(paired, "p"), group=keys)
    rows = engine.fetch(grouped.order_by(build.order("n")).limit(_MOST_GROUPS))
    complete = rows[-1][0] if len(rows) == _MOST_GROUPS else len(columns)
    found: Totals = {column.info.name: {} for column in columns[:complete]}
    for n, value, total, squares in rows:
        if n < complete:
            text = None if value is None else excerpt(value, _LONGEST_VALUE)
            values = found[columns[n].info.name]  # Long values may read alike, once they are cut.
            values[text] = values.get(text, Total()) + Total(float(total or 0), float(squares or 0))
    return found
