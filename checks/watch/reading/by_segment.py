"""The statement that totals a sample's columns in each segment."""

from collections.abc import Sequence

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.grouping import grouped
from checks.engines.connection import Row
from checks.sql import build
from checks.sql.build import Sql
from checks.watch.reading import budget, values
from checks.watch.reading.source import Grids, Sample, Statement, as_floats, choose, picked
from checks.watch.reading.totals import Figure, tabulate
from checks.watch.reading.values import Family, Precision, Watched


def statement(sample: Sample, by: Sequence[Watched], fewest_rows: int) -> Statement:
    """A segment that is small even on the day of `fewest_rows` is left out."""
    judged = [each for each in sample.columns if each.family not in (Family.HOUR, Family.JSON)]
    judged = judged[: budget.MOST_COLUMNS_BY_SEGMENT]
    aggregates = {Figure("segment"): build.count()} | {
        Figure(name, each.name): sql
        for each in judged
        for name, sql in _figures(each, sample.cell(each)).items()
    }
    columns = list({each.name: each for each in (*judged, *by)}.values())
    cells = build.select([picked("day"), *map(sample.cell, columns)], sample.select(columns))
    place = sample.source.dialect.repeat_rows(cells, len(by))
    name = choose(place, [(n, each.as_segment(sample.cell(each))) for n, each in enumerate(by)])
    cells.select(build.alias(place, "place"), build.alias(name, "segment"), copy=False)
    keys = [picked("day"), picked("place"), picked("segment")]
    is_named = build.negate(build.is_null(keys[-1]))
    items = [*keys, *aggregates.values()]
    query = build.select(items, build.subquery(cells, "picked"), is_named, keys)
    least = build.number(max(5, round(sample.share_of(fewest_rows) / 50)))
    query.set("having", exp.Having(this=build.compare(build.count(), ">=", least)))

    def read(rows: list[Row]) -> Grids:
        grids: Grids = {}
        for place, found in grouped(rows, lambda row: row[1]).items():
            column = by[int(place)]
            labels = [column.label(row[2]) for row in found]
            amounts = as_floats([row[3:] for row in found])
            tables = tabulate(labels, [row[0] for row in found], amounts, len(sample.days))
            for figure, grid in zip(aggregates, tables, strict=True):
                grids[figure._replace(by=column.name)] = grid
        return grids

    return Statement(query, read)


def _figures(column: Watched, cell: Sql) -> dict[str, Sql]:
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
