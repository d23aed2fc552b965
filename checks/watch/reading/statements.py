"""The statements that measure days of a table. Only totals and common values leave the source."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
from sqlglot import exp

from checks.base.columns import NUMERIC, TEMPORAL, ColumnInfo, Kind
from checks.base.grouping import grouped
from checks.base.language import _
from checks.engines.connection import Row
from checks.measure.concurrency import start_all
from checks.measure.metrics import Trace
from checks.measure.sampling import is_drawn
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.watch.reading import budget, json_keys, values
from checks.watch.reading.days import Days
from checks.watch.reading.totals import Figure, Floats, Grid, Totals, tabulate
from checks.watch.reading.values import Family, Precision, Watched

Grids = dict[Figure, Grid]
_MOST_NAMES = 400


@dataclass(frozen=True)
class Source:
    """A table's rows by day, and the statements that have been sent about them."""

    rows: Rows
    days: Days
    trace: Trace

    def select(
        self, items: Mapping[str, Sql], days: Sequence[date], percent: Decimal | None = None
    ) -> Sql:
        """A subquery `picked` of those days' rows, or a share of them, with their `day`."""
        named = [build.alias(sql, name) for name, sql in {"day": self.days.key, **items}.items()]
        where = build.all_of(self.days.among(days), is_drawn(self.rows.table, percent))
        return build.subquery(self.rows.select(*named, where=where), "picked")

    def fetch(self, query: Sql) -> list[Row]:
        return self.trace.fetch(self.rows.table.engine, query)

    def count(self, days: Sequence[date]) -> dict[date, int]:
        query = build.select([_DAY, build.count()], self.select({}, days), None, [_DAY])
        counts = {self.days.read(cell): int(count) for cell, count in self.fetch(query)}
        return {day: counts.get(day, 0) for day in days}


def picked(name: str) -> Sql:
    return build.column("picked", name)


_DAY = picked("day")


class Measurement:
    """Three statements: exact totals, and from a sample each column's values and the segments."""

    def __init__(
        self, source: Source, columns: Sequence[Watched], counts: Mapping[date, int]
    ) -> None:
        self._source, self._columns, self._counts = source, columns, counts
        self._days = sorted(counts)
        self._dialect = source.rows.table.engine.dialect
        self._valued = [each for each in columns if each.family is not Family.OTHER]
        self._percent = budget.sample_percent(list(counts.values()), len(self._valued))
        self._places: dict[Any, int] = {}

    def totals(self, listed: Sequence[str], key: Sequence[str], segments: Sequence[str]) -> Totals:
        if not any(self._counts.values()):
            return Totals(self._days)
        parts = [self._exact(key)]
        if self._valued:
            parts.insert(0, self._values(listed))
        if by := [each for each in self._valued if each.name in segments]:
            parts.append(self._segments(by))
        engine = self._source.rows.table.engine
        texts = [self._source.trace.note(engine, query) for query, _read in parts]
        fetches = start_all(engine.connection, texts, in_turn=False)
        grids: Grids = {}
        for (_query, read), fetch in zip(parts, fetches, strict=True):
            grids |= read([(at, *row[1:]) for row in fetch() if (at := self._place(row[0])) >= 0])
        return Totals(self._days, grids)

    def left_out(self, key: Sequence[str]) -> list[str]:
        found = []
        if self._percent:
            found.append(
                _(
                    "Values are judged by a random {percent:.2g}% of the rows. "
                    "Counts, nulls and keys are exact."
                ).format(percent=float(self._percent))
            )
        if key and self._days[-1] not in budget.days_with_keys(self._counts):
            found.append(_("The day has too many rows for its keys to be counted."))
        if len(self._valued) > budget.MOST_COLUMNS_BY_SEGMENT:
            found.append(
                _("Only the first {count} columns are judged by segment.").format(
                    count=budget.MOST_COLUMNS_BY_SEGMENT
                )
            )
        return found

    def _place(self, cell: Any) -> int:
        if cell not in self._places:
            day = self._source.days.read(cell)
            self._places[cell] = self._days.index(day) if day and day in self._counts else -1
        return self._places[cell]

    def _sample(self, columns: Sequence[Watched]) -> Sql:
        items = {f"c{self._valued.index(each)}": each.value for each in columns}
        return self._source.select(items, self._days, self._percent)

    def _cell(self, column: Watched) -> Sql:
        return picked(f"c{self._valued.index(column)}")

    def _sampled(self, rows: float) -> float:
        return rows * float(self._percent or 100) / 100

    def _exact(self, key: Sequence[str]) -> tuple[Sql, Callable[[list[Row]], Grids]]:
        times = self._source.days.times
        items = {f"c{place}": each.column.sql for place, each in enumerate(self._columns)}
        items |= {"time": times.value} if times else {}
        filled = [exp.Count(this=picked(f"c{place}")) for place in range(len(self._columns))]
        ends = [end(this=picked("time")) for end in (exp.Min, exp.Max)] if times else []
        aggregates = [build.count(), *filled, *ends, *self._checksums()]
        named = [build.alias(sql, f"a{place}") for place, sql in enumerate([_DAY, *aggregates])]
        by_day = build.select(named, self._source.select(items, self._days), None, [_DAY])
        outer = [build.column("exact", f"a{place}") for place in range(len(named))]
        query = build.select(outer, build.subquery(by_day, "exact"))
        keyed_days = budget.days_with_keys(self._counts) if key else []
        if keyed_days:
            query.select(build.column("keyed", "n"), build.column("keyed", "keys"), copy=False)
            on = build.compare(outer[0], "=", build.column("keyed", "day"))
            query.append("joins", exp.Join(this=self._keys(key, keyed_days), side="LEFT", on=on))

        def read(rows: list[Row]) -> Grids:
            table = np.zeros((6, len(self._days)))
            counts = np.zeros((len(filled), len(self._days)))
            for place, count, *cells in rows:
                counts[:, place] = cells[: len(filled)]
                others = cells[len(filled) : len(aggregates) - 1]
                minutes = [self._minute(cell) for cell in others[: len(ends)]] or [0, 0]
                keyed = [cell or 0 for cell in cells[len(aggregates) - 1 :]] or [0, 0]
                digest = _digest([count, *cells[: len(filled)], *others[len(ends) :]])
                table[:, place] = [count, digest, *minutes, keyed[0], keyed[0] - keyed[1]]
            labels = ["rows", "digest", "first minute", "last minute", "keyed", "repeats"]
            return {Figure("table"): Grid(labels, table)} | {
                Figure("exact", each.name): Grid(
                    ["rows", "nulls"], np.array([table[0], table[0] - n])
                )
                for each, n in zip(self._columns, counts, strict=True)
            }

        return query, read

    def _checksums(self) -> list[Sql]:
        """Aggregates that stay the same if a table is not refreshed, or a day is copied."""
        found: list[Sql] = []
        is_whole = not self._source.days.columns
        for place, each in enumerate(self._columns):
            cell, info = picked(f"c{place}"), each.column.info
            if info.kind in NUMERIC:
                found += [sql for sql, _factor in self._dialect.sums(cell, info)]
            elif is_whole and info.kind in TEMPORAL:
                found.append(self._dialect.as_text(exp.Max(this=cell)))
            elif is_whole and info.kind is Kind.TEXT:
                found.append(exp.Sum(this=exp.Length(this=cell)))
        return found[: budget.MOST_COLUMNS if is_whole else budget.SUMS_OF_A_DAY]

    def _minute(self, cell: Any) -> int:
        times = self._source.days.times
        moment = times.read(cell).astimezone(times.column.zone) if times else None
        return moment.hour * 60 + moment.minute if moment else 0

    def _keys(self, key: Sequence[str], days: Sequence[date]) -> Sql:
        """Rows with a key, and distinct keys. A row whose only key column is NULL has none."""
        items = {f"k{place}": self._source.rows[name].key for place, name in enumerate(key)}
        cells = [picked(name) for name in items]
        has_key = build.negate(build.is_null(cells[0])) if len(cells) == 1 else None
        counted = [_DAY, build.alias(build.count(), "n")]
        groups = build.select(counted, self._source.select(items, days), has_key, [_DAY, *cells])
        day, rows = build.column("groups", "day"), build.column("groups", "n")
        totals = [day, build.alias(exp.Sum(this=rows), "n"), build.alias(build.count(), "keys")]
        query = build.select(totals, build.subquery(groups, "groups"), None, [day])
        return build.subquery(query, "keyed")

    def _values(self, listed: Sequence[str]) -> tuple[Sql, Callable[[list[Row]], Grids]]:
        """The sample is read once for all columns, and grouped by value and then by class."""
        cells = build.select([_DAY], self._sample(self._valued))
        copy = self._dialect.repeat_rows(cells, len(self._valued))
        texts, numbers = ([c for c in self._valued if c.is_text is kind] for kind in (True, False))
        nothing = exp.Null()
        cells.select(
            build.alias(copy, "place"),
            build.alias(self._one_of(copy, texts) or self._dialect.as_text(nothing), "text"),
            build.alias(self._one_of(copy, numbers) or self._dialect.as_double(nothing), "number"),
            copy=False,
        )
        keys = [build.column("cells", name) for name in ("day", "place", "text", "number")]
        counted = [*keys, build.alias(build.count(), "n")]
        by_value = build.select(counted, build.subquery(cells, "cells"), None, keys)
        day, place, text, number, rows = (
            build.column("found", name) for name in ("day", "place", "text", "number", "n")
        )
        as_column = self._valued[0].column.derived(text, Kind.TEXT, "text")
        # Beyond the listed columns, only a value that fills much of a day is named.
        common = max(5, round(self._sampled(self._counts[self._days[-1]]) / 20))
        named = [build.number(n) for n, each in enumerate(self._valued) if each.name in listed]
        is_named = build.any_of(
            build.is_in(place, named), build.compare(rows, ">=", build.number(common))
        )
        has_text = build.negate(build.is_null(text))
        has_number = build.negate(build.is_null(number))
        of_number = build.when(has_number, values.number_class(number))
        items = {
            "day": day,
            "place": place,
            "class": build.when(has_text, values.text_class(as_column), of_number),
            "text": build.when(is_named, text),
            "number": build.when(is_named, number),
            "n": rows,
            "log": values.logarithm(number),
        }
        aliased = [build.alias(sql, name) for name, sql in items.items()]
        classed = build.select(aliased, build.subquery(by_value, "found"))
        *keys, rows, log = (build.column("classed", name) for name in items)
        totals = [exp.Sum(this=rows), build.count(), exp.Max(this=rows)]
        totals += [exp.Sum(this=rows * log), exp.Sum(this=rows * log * log)]
        query = build.select([*keys, *totals], build.subquery(classed, "classed"), None, keys)
        return query, lambda rows: self._read_values(rows, listed)

    def _one_of(self, copy: Sql, columns: Sequence[Watched]) -> Sql | None:
        branches = [
            exp.If(this=build.number(self._valued.index(each)), true=self._cell(each))
            for each in columns
        ]
        return exp.Case(this=copy, ifs=branches) if branches else None

    def _read_values(self, rows: list[Row], listed: Sequence[str]) -> Grids:
        grids: Grids = {}
        length = len(self._days)
        for place, found in grouped(rows, lambda row: row[1]).items():
            column = self._valued[int(place)]
            days, _places, classes, texts, numbers, *amounts = zip(*found, strict=True)
            count, distinct, top, *logs = _floats(amounts)
            codes, at = np.array(classes, dtype=float), np.array(days)
            is_filled = ~np.isnan(codes)
            sums = [count, count * is_filled, distinct * is_filled, *logs]
            cells = np.array([*(np.bincount(at, each, length) for each in sums), np.zeros(length)])
            np.maximum.at(cells[-1], at, top * is_filled)
            labels = ["rows", "filled", "distinct", "logs", "squared logs", "top"]
            grids[Figure("sample", column.name)] = Grid(labels, cells)
            by_class = np.array([count, distinct]).T[is_filled]
            labels = codes[is_filled].astype(int).astype(str).tolist()
            found_grids = tabulate(labels, at[is_filled].tolist(), by_class, length)
            for name, grid in zip(("classes", "distinct"), found_grids, strict=True):
                grids[Figure(name, column.name)] = grid
            names = texts if column.is_text else numbers
            kept = [n for n, name in enumerate(names) if name is not None]
            if column.name not in listed:
                kept = [n for n in kept if days[n] == length - 1]
            labels = [label(names[n], column) for n in kept]
            (grid,) = tabulate(labels, at[kept].tolist(), count[kept, None], length)
            if column.family is Family.JSON:
                grid, grids[Figure("types", column.name)] = json_keys.keys_of(grid)
            grids[Figure("values", column.name)] = grid.commonest(_MOST_NAMES)
        return grids

    def _segments(self, by: Sequence[Watched]) -> tuple[Sql, Callable[[list[Row]], Grids]]:
        judged = [each for each in self._valued if each.family not in (Family.HOUR, Family.JSON)]
        judged = judged[: budget.MOST_COLUMNS_BY_SEGMENT]
        aggregates = {Figure("segment"): build.count()} | {
            Figure(name, each.name): sql
            for each in judged
            for name, sql in _segment_figures(each, self._cell(each)).items()
        }
        columns = [each for each in self._valued if each in by or each in judged]
        cells = build.select([_DAY, *map(self._cell, columns)], self._sample(columns))
        copy = self._dialect.repeat_rows(cells, len(by))
        names = [
            exp.If(this=build.number(place), true=segment_name(each, self._cell(each)))
            for place, each in enumerate(by)
        ]
        name = exp.Case(this=copy, ifs=names)
        cells.select(build.alias(copy, "place"), build.alias(name, "segment"), copy=False)
        keys = [_DAY, picked("place"), picked("segment")]
        query = build.select(
            [*keys, *aggregates.values()],
            build.subquery(cells, "picked"),
            build.negate(build.is_null(keys[-1])),
            keys,
        )
        thinnest = min(count for count in self._counts.values() if count)
        least = build.number(max(5, round(self._sampled(thinnest) / 50)))
        query.set("having", exp.Having(this=build.compare(build.count(), ">=", least)))

        def read(rows: list[Row]) -> Grids:
            grids: Grids = {}
            for place, found in grouped(rows, lambda row: row[1]).items():
                column = by[int(place)]
                labels = [label(row[2], column) for row in found]
                amounts = _floats([row[3:] for row in found])
                tables = tabulate(labels, [row[0] for row in found], amounts, len(self._days))
                for figure, grid in zip(aggregates, tables, strict=True):
                    grids[figure._replace(by=column.name)] = grid
            return grids

        return query, read


def segment_name(column: Watched, value: Sql) -> Sql:
    if column.is_text:
        return value
    return column.column.dialect.exact_text(value, ColumnInfo(column.name, Kind.FLOAT, ""))


def label(cell: Any, column: Watched) -> str:
    """A value as the totals name it."""
    if not column.is_text:
        return f"{float(cell) + 0.0:.15g}"
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return text if column.family is Family.JSON else text[: values.LONGEST_LABEL]


def _segment_figures(column: Watched, cell: Sql) -> dict[str, Sql]:
    varies = build.compare(exp.Min(this=cell), "<", exp.Max(this=cell))
    found = {
        "filled": exp.Count(this=cell),
        "varies": build.when(varies, build.number(1), build.number(0)),
    }
    if column.is_text:
        return found
    found |= {
        "logs": exp.Sum(this=values.logarithm(cell)),
        "zero": build.count(build.compare(cell, "=", build.number(0))),
        "negative": build.count(build.compare(cell, "<", build.number(0))),
    }
    if column.family is Family.NUMBER:
        found["tens"] = build.count(values.is_as_coarse_as(cell, Precision.TENS))
    if column.family is Family.NUMBER and column.column.info.kind is not Kind.INTEGER:
        found["whole"] = build.count(values.is_as_coarse_as(cell, Precision.WHOLE))
    return found


def _floats(rows: Sequence[Sequence[Any]]) -> Floats:
    """NULL, which is the sum of no values, is 0."""
    return np.asarray(np.nan_to_num(np.array(rows, dtype=float)))


def _digest(cells: Sequence[Any]) -> int:
    """A sum of floats may differ in its last digits. It has 24 bits, as totals are kept so."""
    texts = [f"{cell:.9g}" if isinstance(cell, float) else str(cell) for cell in cells]
    return zlib.crc32("|".join(texts).encode()) >> 8
