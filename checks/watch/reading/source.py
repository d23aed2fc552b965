"""A table's rows by day, and a sample of their values with one cell to a row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from sqlglot import exp

from checks.engines.connection import Row
from checks.engines.dialect import Dialect
from checks.measure.metrics import Trace
from checks.measure.sampling import is_drawn
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.watch.reading.days import Days
from checks.watch.reading.totals import Figure, Floats, Grid
from checks.watch.reading.values import Watched

Grids = dict[Figure, Grid]
# An engine tries the branches of a CASE in turn, so a longer one is halved.
_MOST_BRANCHES = 12


class Statement(NamedTuple):
    # Its first item is the day.
    query: Sql
    # It is given rows that begin with the place of their day.
    read: Callable[[list[Row]], Grids]


@dataclass(frozen=True)
class Source:
    rows: Rows
    days: Days
    trace: Trace

    @property
    def dialect(self) -> Dialect:
        return self.rows.table.engine.dialect

    def select(
        self, items: Mapping[str, Sql], days: Sequence[date], percent: Decimal | None = None
    ) -> Sql:
        """A subquery `picked` of those days' rows, or a share of them, with their `day`."""
        named = [build.alias(sql, name) for name, sql in {"day": self.days.key, **items}.items()]
        where = build.all_of(self.days.among(days), is_drawn(self.rows.table, percent))
        return build.subquery(self.rows.select(*named, where=where), "picked")

    def fetch(self, query: Sql) -> list[Row]:
        return self.trace.fetch(self.rows.table.engine, query)

    def count(self, days: Sequence[date]) -> tuple[dict[date, int], int]:
        """The rows of each day, and those whose time is NULL."""
        day, times = picked("day"), self.days.times
        query: Sql = build.select([day, build.count()], self.select({}, days), None, [day])
        if times:  # Apart, as an OR would keep the engine from counting in an index.
            keys = self.rows.select(build.alias(self.days.key, "day"), where=times.column.is_null())
            undated = build.select(
                [day, build.count()], build.subquery(keys, "picked"), None, [day]
            )
            query = exp.union(query, undated, distinct=False, copy=False)
        found = {
            None if cell is None else self.days.read(cell): int(n) for cell, n in self.fetch(query)
        }
        return {each: found.get(each, 0) for each in days}, found.get(None, 0) if times else 0


@dataclass(frozen=True)
class Sample:
    source: Source
    columns: Sequence[Watched]
    days: Sequence[date]
    # None for all the rows.
    percent: Decimal | None

    def share_of(self, rows: int) -> float:
        return rows * float(self.percent or 100) / 100

    def cell(self, column: Watched) -> Sql:
        return picked(self._name(column))

    def select(self, columns: Sequence[Watched]) -> Sql:
        items = {self._name(each): each.value for each in columns}
        return self.source.select(items, self.days, self.percent)

    def cells(self) -> Sql:
        """A subquery `cells`: the `day`, the column's `place`, and its `text` or its `number`."""
        dialect = self.source.dialect
        query = build.select([picked("day")], self.select(self.columns))
        places = range(len(self.columns))
        kinds = [
            ({n: self.cell(c) for n, c in enumerate(self.columns) if c.is_text is is_text}, null)
            for is_text, null in (
                (True, dialect.as_text(exp.Null())),
                (False, dialect.as_double(exp.Null())),
            )
        ]
        lists = [[cells.get(n, null) for n in places] for cells, null in kinds]
        items = dialect.unnest(query, [list(map(build.number, places)), *lists])
        if items is None:
            place = dialect.repeat_rows(query, len(places))
            items = [place, *(choose(place, [*of.items()]) if of else null for of, null in kinds)]
        query.select(*map(build.alias, items, ("place", "text", "number")), copy=False)
        return build.subquery(query, "cells")

    def _name(self, column: Watched) -> str:
        return f"c{[each.name for each in self.columns].index(column.name)}"


def picked(name: str) -> Sql:
    return build.column("picked", name)


def choose(place: Sql, options: Sequence[tuple[int, Sql]]) -> Sql:
    """The option of that number, or NULL. The options are in order."""
    if len(options) <= _MOST_BRANCHES:
        branches = [exp.If(this=build.number(number), true=sql) for number, sql in options]
        return exp.Case(this=place, ifs=branches)
    half = len(options) // 2
    is_early = build.compare(place, "<", build.number(options[half][0]))
    return build.when(is_early, choose(place, options[:half]), choose(place, options[half:]))


def as_floats(rows: Sequence[Sequence[Any]]) -> Floats:
    """NULL, which is the sum of no values, is 0."""
    return np.asarray(np.nan_to_num(np.array(rows, dtype=float)))
