"""Choosing a table's key and segments, and the columns whose values are counted by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import median

from pydantic import BaseModel
from sqlglot import exp

from checks.base.columns import Kind
from checks.base.grouping import grouped
from checks.sql import build
from checks.sql.build import Sql
from checks.watch.reading import budget
from checks.watch.reading.source import Sample, Source
from checks.watch.reading.values import AN_IDENTIFIER, Family, Watched
from checks.watch.settings import MOST_SEGMENTS

_SURVEYED_ROWS, _SURVEYED_DAYS = 10_000, 14
_MOST_LISTED, _MOST_TEXTS_OF_A_SEGMENT, _MOST_NUMBERS_OF_A_SEGMENT = 250, 60, 20
_MOST_KEY_COLUMNS = 4


class Shape(BaseModel):
    # The columns of few values, each of which is counted by name.
    listed: list[str] = []
    # Those that hold JSON objects.
    documents: list[str] = []
    key: list[str] = []
    segments: list[str] = []


@dataclass(frozen=True)
class _Survey:
    column: Watched
    distinct: int
    filled: int
    objects: int
    # On a usual day: its distinct values, and their share of the rows.
    daily: float
    apart: float

    @property
    def is_document(self) -> bool:
        return self.objects > 0.9 * self.filled

    @property
    def is_listed(self) -> bool:
        if self.column.family in (Family.HOUR, Family.LAG):
            return self.column.family is Family.HOUR
        return self.is_document or self.distinct <= min(_MOST_LISTED, max(self.filled / 4, 2))

    @property
    def is_segment(self) -> bool:
        if self.is_document or not self.is_listed or self.daily <= 1:
            return False
        if self.column.family is Family.TEXT:
            return self.distinct <= _MOST_TEXTS_OF_A_SEGMENT
        return self.kind is Kind.INTEGER and self.distinct <= _MOST_NUMBERS_OF_A_SEGMENT

    @property
    def is_key(self) -> bool:
        """Other numbers than identifiers differ from row to row only by chance."""
        is_named = bool(AN_IDENTIFIER.search(self.column.name))
        return self.apart == 1 and (self.column.is_text or is_named)

    @property
    def kind(self) -> Kind:
        return self.column.column.info.kind


def choose_shape(source: Source, columns: Sequence[Watched], counts: Mapping[date, int]) -> Shape:
    """From a sample of the last days. The newest may be broken, and is left out if it can be."""
    columns = [each for each in columns if each.family is not Family.OTHER]
    filled = [day for day in sorted(counts) if counts[day]]
    earlier = {day: counts[day] for day in filled[:-1] or filled}
    days = budget.newest_within(earlier, _SURVEYED_ROWS, _SURVEYED_DAYS)
    if not (columns and days):
        return Shape()
    total = sum(counts[day] for day in days)
    wanted = min(_SURVEYED_ROWS, 2 * budget.SAMPLE_CELLS // len(columns))
    percent = round(Decimal(100 * wanted) / total, 12) if total > 2 * wanted else None
    found = _surveys(Sample(source, columns, days, percent))
    segments = [each for each in found if each.is_segment]
    segments.sort(key=lambda each: (each.kind not in (Kind.TEXT, Kind.ENUM), -each.daily))
    return Shape(
        listed=[each.column.name for each in found if each.is_listed],
        documents=[each.column.name for each in found if each.is_document],
        key=_key([each for each in found if not each.is_document]),
        segments=[each.column.name for each in segments[:MOST_SEGMENTS]],
    )


def _surveys(sample: Sample) -> list[_Survey]:
    """One statement. A value is counted as new on the first day that has it."""
    keys = [build.column("cells", name) for name in ("day", "place", "text", "number")]
    value = [*keys[1:-1], sample.source.rows.table.engine.dialect.float_key(keys[-1])]
    first = exp.Window(this=exp.Min(this=keys[0]), partition_by=value)
    counted = [*keys, build.alias(build.count(), "n"), build.alias(first, "since")]
    by_value = build.subquery(build.select(counted, sample.cells(), None, keys), "found")
    day, place, text, number, rows, since = (
        build.column("found", name) for name in ("day", "place", "text", "number", "n", "since")
    )
    is_filled = build.negate(build.both(build.is_null(text), build.is_null(number)))
    totals = [
        build.count(build.both(is_filled, build.compare(day, "=", since))),
        *(exp.Sum(this=build.when(so, rows, build.number(0))) for so in (is_filled, _opens(text))),
        build.count(is_filled),
        exp.Sum(this=rows),
    ]
    found = sample.source.fetch(build.select([place, *totals], by_value, None, [place, day]))
    surveys = []
    for number_of_column, days in sorted(grouped(found, lambda row: int(row[0])).items()):
        new, filled, objects, distinct, counts = (
            [int(row[n]) for row in days] for n in range(1, 6)
        )
        apart = median(each / count for each, count in zip(distinct, counts, strict=True))
        column = sample.columns[number_of_column]
        surveys.append(
            _Survey(column, sum(new), sum(filled), sum(objects), median(distinct), apart)
        )
    return surveys


def _opens(text: Sql) -> Sql:
    """Whether it begins as a JSON object does."""
    starts = ['{"', "{}", "{ ", "{\n", "{\r"]
    return build.is_in(build.substring(text, 1, 2), [build.text(each) for each in starts])


def _key(surveys: Sequence[_Survey]) -> list[str]:
    """A column that never repeats in a day, else those that together come nearest to that."""
    usable = [each for each in surveys if each.column.family in (Family.TEXT, Family.NUMBER)]
    usable.sort(key=lambda each: (-each.apart, not AN_IDENTIFIER.search(each.column.name)))
    times = [each for each in surveys if each.column.family is Family.HOUR]
    chosen = [each for each in usable if each.is_key][:1] or times + usable[:_MOST_KEY_COLUMNS]
    return [each.column.name for each in chosen]
