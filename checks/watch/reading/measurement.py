"""Measuring days of a table in three statements. Only totals and common values leave the source."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import Any

from checks.base.language import _
from checks.measure.concurrency import ROWS_WORTH_TWO_CONNECTIONS, start_all
from checks.watch.reading import budget, by_segment, by_value, exact
from checks.watch.reading.shape import Shape
from checks.watch.reading.source import Grids, Sample, Source
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family, Watched


class Measurement:
    def __init__(
        self, source: Source, columns: Sequence[Watched], shape: Shape, counts: Mapping[date, int]
    ) -> None:
        """`counts` has the rows of each day to be read."""
        self._source, self._columns, self._shape, self._counts = source, columns, shape, counts
        valued = [each for each in columns if each.family is not Family.OTHER]
        percent = budget.sample_percent(list(counts.values()), len(valued))
        self._sample = Sample(source, valued, sorted(counts), percent)

    def totals(self) -> Totals:
        source, sample, shape, counts = self._source, self._sample, self._shape, self._counts
        days = list(sample.days)
        if not any(counts.values()):
            return Totals(days)
        statements = [exact.statement(source, self._columns, counts, shape.key)]
        if sample.columns:
            statements.insert(0, by_value.statement(sample, shape.listed, counts[days[-1]]))
        if by := [each for each in sample.columns if each.name in shape.segments]:
            statements.append(by_segment.statement(sample, by, min(filter(None, counts.values()))))

        @cache
        def place(cell: Any) -> int:
            day = source.days.read(cell)
            return days.index(day) if day and day in counts else -1

        engine = source.rows.table.engine
        texts = [source.trace.note(engine, each.query) for each in statements]
        is_small = sum(counts.values()) < ROWS_WORTH_TWO_CONNECTIONS
        fetches = start_all(engine.connection, texts, in_turn=is_small)
        grids: Grids = {}
        for each, fetch in zip(statements, fetches, strict=True):
            grids |= each.read([(at, *row[1:]) for row in fetch() if (at := place(row[0])) >= 0])
        return Totals(days, grids)

    def left_out(self) -> Iterator[str]:
        sample = self._sample
        if sample.percent:
            yield _(
                "Values are judged by a random {percent:.2g}% of the rows. "
                "Counts, nulls and keys are exact."
            ).format(percent=float(sample.percent))
        if self._shape.key and sample.days[-1] not in budget.days_with_keys(self._counts):
            yield _("The day has too many rows for its keys to be counted.")
        if len(sample.columns) > (most := budget.MOST_COLUMNS_BY_SEGMENT):
            yield _("Only the first {count} columns are judged by segment.").format(count=most)
