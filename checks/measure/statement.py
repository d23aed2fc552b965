"""A statement under construction: its select list, and how each request is read from a row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.grouping import grouped
from checks.base.numbers import exact
from checks.engines.connection import Row
from checks.measure.metrics import Reading
from checks.measure.scan import Request, Scan
from checks.measure.segments import MAX_SEGMENTS, by_segment
from checks.sql import build
from checks.sql.build import Sql

Reader = Callable[[Row], Reading]
Count = Callable[[Row], int]

# Makes one total of the totals of several segments: sum, min or max, as SQL also calls them.
Combine = Callable[[list[Any]], Any]

_ROWS = "weir_rows"


@dataclass
class Statement:
    """Each row of its result holds the select list, and then the scan's `groups`."""

    scan: Scan
    relation: Sql
    where: Sql | None
    groups: Sequence[Sql]
    # How many of the table's rows each row of the relation stands for. None is one.
    weight: Sql | None = None
    # If set, the totals are taken for each value of this, and then combined.
    split_by: Sql | None = None
    readers: dict[Request, Reader] = field(default_factory=dict)
    _items: dict[Sql, int] = field(default_factory=dict)
    _combines: dict[int, Combine] = field(default_factory=dict)

    @classmethod
    def over_rows(cls, scan: Scan, only: Sql | None) -> Self:
        return cls(scan, scan.table.relation, build.all_of(scan.where, only), scan.groups)

    @classmethod
    def over_groups(
        cls, scan: Scan, only: Sql | None, keys: Mapping[str, Sql], totals: Mapping[str, Sql]
    ) -> Self:
        """Over one row for each group and key. It goes by the table's alias and these names."""
        alias = scan.table.alias
        groups = {f"weir_group{number}": each for number, each in enumerate(scan.groups)}
        keys = {**keys, **groups}
        named = {**keys, **totals, _ROWS: build.count()}
        items = [build.alias(item, name) for name, item in named.items()]
        where = build.all_of(scan.where, only)
        inner = build.select(items, scan.table.relation, where, dict.fromkeys(keys.values()))
        outer = [build.column(alias, name) for name in groups]
        return cls(scan, build.subquery(inner, alias), None, outer, build.column(alias, _ROWS))

    def place(self, aggregate: Sql, combine: Combine | None = None) -> int:
        """Its position in the select list. What two rules both need is computed once."""
        position = self._items.setdefault(aggregate, len(self._items))
        if combine:
            self._combines[position] = combine
        return position

    def whole(self, aggregate: Sql) -> Count:
        position = self.place(aggregate, sum)
        return lambda row: int(row[position] or 0)

    def count(self, condition: Sql | None = None) -> Count:
        """The table's rows that meet the condition."""
        if self.weight is not None:
            return self.whole(exp.Sum(this=build.only(self.weight, condition)))
        # count(x) is cheaper than a test, and serves both a NULL test and its opposite.
        if isinstance(condition, exp.Not) and (
            value := self._tested_for_null(condition.this.unnest())
        ):
            return self.whole(exp.Count(this=value))
        if value := self._tested_for_null(condition):
            rows, filled = self.count(), self.whole(exp.Count(this=value))
            return lambda row: rows(row) - filled(row)
        dialect = self.scan.table.engine.dialect
        return self.whole(build.count() if condition is None else dialect.count(condition))

    def sql(self) -> str:
        if self.split_by is None:
            items = [*self._items, *self.groups]
            query = build.select(items, self.relation, self.where, self.groups)
        else:
            query = self._combined(self.split_by)
        if self.scan.group_by:  # If it cuts anything off, some period has too many segments.
            query.limit(MAX_SEGMENTS * len(self.scan.periods) + 1, copy=False)
        return self.scan.table.engine.dialect.render(query)

    def read(self, request: Request, rows: Sequence[Row]) -> list[Reading]:
        """One reading for each period. One with no rows is absent, and reads as all NULL."""
        read, periods = self.readers[request], range(len(self.scan.periods))
        by_period = grouped(rows, lambda row: row[-1] if periods[1:] else 0)
        if self.scan.group_by:
            return [self._with_segments(request, by_period.get(n, [])) for n in periods]
        return [read(by_period.get(n, [[None] * len(self._items)])[0]) for n in periods]

    def _combined(self, split_by: Sql) -> exp.Select:
        alias = self.scan.table.alias
        named = {f"weir_item{n}": item for n, item in enumerate([*self._items, *self.groups])}
        items = [build.alias(item, name) for name, item in named.items()]
        inner = build.select(items, self.relation, self.where, [split_by, *self.groups])
        cells = [build.column(alias, name) for name in named]
        totals = [build.call(self._combines[n].__name__, cells[n]) for n in self._items.values()]
        groups = cells[len(totals) :]
        return build.select([*totals, *groups], build.subquery(inner, alias), None, groups)

    def _with_segments(self, request: Request, rows: Sequence[Row]) -> Reading:
        """Unless the request adds up, only the segments are read."""
        read, found = self.readers[request], by_segment(self.scan.group_by, rows, len(self._items))
        segments = {key: reading for key, row in found.items() if (reading := read(row)).rows}
        if not request.adds_up:
            return Reading(None, 0, segments=segments)
        totals: list[Any] = [None] * len(self._items)
        for position, combine in self._combines.items():
            # Text stands in for a total that the reader of another request refuses.
            cells = [row[position] for row in rows if not isinstance(row[position], str | None)]
            totals[position] = combine(list(map(exact, cells))) if cells else None
        return replace(read(totals), segments=segments)

    def _tested_for_null(self, condition: Sql | None) -> Sql | None:
        """The column, if the condition says only that it is NULL."""
        if not (isinstance(condition, exp.Is) and isinstance(condition.expression, exp.Null)):
            return None
        value = condition.this
        column = self.scan.table.columns.get(value.name) if isinstance(value, exp.Column) else None
        # In PostgreSQL a record whose fields are all NULL is NULL, and is counted all the same.
        # In Snowflake JSON's null is not NULL, and is not counted.
        return value if column and column.kind not in (Kind.STRUCT, Kind.JSON) else None
