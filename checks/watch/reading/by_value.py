"""The statement that groups a sample's cells by value, and then the values by class."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from checks.base.columns import Kind
from checks.base.grouping import grouped
from checks.engines.connection import Row
from checks.sql import build
from checks.watch.reading import json_keys, values
from checks.watch.reading.source import Grids, Sample, Statement, as_floats
from checks.watch.reading.totals import Figure, Grid, tabulate
from checks.watch.reading.values import Family, Watched

_MOST_NAMES = 400
_FIGURES = ["rows", "filled", "distinct", "logs", "squared logs", "top"]


def statement(sample: Sample, listed: Sequence[str], newest_rows: int) -> Statement:
    """Beyond the `listed` columns, only a value that fills much of a day is named."""
    keys = [build.column("cells", name) for name in ("day", "place", "text", "number")]
    by_value = build.select([*keys, build.alias(build.count(), "n")], sample.cells(), None, keys)
    day, place, text, number, rows = (
        build.column("found", name) for name in ("day", "place", "text", "number", "n")
    )
    common = build.number(max(5, round(sample.share_of(newest_rows) / 20)))
    named = [build.number(n) for n, each in enumerate(sample.columns) if each.name in listed]
    is_named = build.any_of(build.is_in(place, named), build.compare(rows, ">=", common))
    of_text = values.text_class(sample.columns[0].column.derived(text, Kind.TEXT, "text"))
    of_number = build.when(build.negate(build.is_null(number)), values.number_class(number))
    items = {
        "day": day,
        "place": place,
        "class": build.when(build.negate(build.is_null(text)), of_text, of_number),
        "text": build.when(is_named, text),
        "number": build.when(is_named, number),
        "n": rows,
        "log": values.logarithm(number),
    }
    aliased = [build.alias(sql, name) for name, sql in items.items()]
    classed = build.select(aliased, build.subquery(by_value, "found"))
    *keys, rows, log = (build.column("classed", name) for name in items)
    totals = [exp.Sum(this=rows), build.count(), exp.Max(this=rows)]
    totals += [exp.Sum(this=build.times(rows, log)), exp.Sum(this=build.times(rows, log, log))]

    def read(found: list[Row]) -> Grids:
        grids: Grids = {}
        for place, together in grouped(found, lambda row: row[1]).items():
            column = sample.columns[int(place)]
            grids |= _of_column(column, together, len(sample.days), column.name in listed)
        return grids

    query = build.select([*keys, *totals], build.subquery(classed, "classed"), None, keys)
    return Statement(query, read)


def _of_column(column: Watched, rows: list[Row], length: int, is_listed: bool) -> Grids:
    days, _places, classes, texts, numbers, *amounts = zip(*rows, strict=True)
    count, distinct, top, *logs = as_floats(amounts)
    codes, at = np.array(classes, dtype=float), np.array(days)
    is_filled = ~np.isnan(codes)
    sums = [count, count * is_filled, distinct * is_filled, *logs]
    cells = np.array([*(np.bincount(at, each, length) for each in sums), np.zeros(length)])
    np.maximum.at(cells[-1], at, top * is_filled)
    found = {"sample": Grid(_FIGURES, cells)}
    labels = codes[is_filled].astype(int).astype(str).tolist()
    by_class = np.array([count, distinct]).T[is_filled]
    found["classes"], found["distinct"] = tabulate(labels, at[is_filled].tolist(), by_class, length)
    names = texts if column.is_text else numbers
    kept = [n for n, name in enumerate(names) if name is not None]
    kept = kept if is_listed else [n for n in kept if days[n] == length - 1]
    labels = [column.label(names[n]) for n in kept]
    (named,) = tabulate(labels, at[kept].tolist(), count[kept, None], length)
    if column.family is Family.JSON:
        named, found["types"] = json_keys.keys_of(named)
    found["values"] = named.commonest(_MOST_NAMES)
    return {Figure(name, column.name): grid for name, grid in found.items()}
