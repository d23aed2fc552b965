"""Which of a table's rows come before a period's, going by its partition or window."""

from dataclasses import dataclass, replace

from checks.base.columns import TEMPORAL
from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.tables.time_survey import times_of
from checks.time.partitions import Part, parse_partition
from checks.time.patterns import names_one_period
from checks.time.periods import Unit


@dataclass(frozen=True)
class Chronology:
    # Values that sort the rows of all periods by time, the coarsest first.
    order: tuple[Sql, ...]
    # True for a row of an earlier period.
    is_earlier: Sql


def chronology(rows: Rows) -> Chronology:
    """Raises CheckError unless a partition, window or span alone says when a row belongs."""
    every, window = replace(rows, timed=None, own=None), rows.selection.window
    partition = parse_partition(rows.selection.partition) if rows.selection.partition else None
    order: list[Sql] = []
    earlier: list[Sql] = []
    same: list[Sql] = []
    if partition and names_one_period(partition.units):
        moment = partition.moved(rows.at)
        for part in _coarsest_first([part for part in partition.parts if part.patterns], rows):
            column = every[part.column]
            if column.info.kind in TEMPORAL and (start := part.start(moment)):
                value, before = times_of(column).value, times_of(column).compare("<", start)
            else:
                value = column.dialect.ordered(column.sql, column.info)
                before = column.compare("<", column.convert(part.text(moment)))
            order.append(value)
            earlier.append(build.both(before, *same))
            same.append(every.in_part(part, moment))
    starts = [(window.column, window.bounds(rows.at)[0])] if window else []
    for name, start in [*starts, *([(rows.span[0], rows.span[1].start)] if rows.span else [])]:
        times = times_of(every[name])
        order.append(times.value)
        earlier += [build.both(times.compare("<", start), *same)] if start else []
    if rows.has_timed_filter or not order:
        raise CheckError(
            _(
                "To tell earlier rows from this period's, a rule needs a partition or window that "
                "names the whole date, and no time pattern in a filter."
            )
        )
    return Chronology(tuple(order), build.any_of(*earlier))


def _coarsest_first(parts: list[Part], rows: Rows) -> list[Part]:
    parts = sorted(parts, key=lambda part: -max(part.units))
    units: list[Unit] = []
    for part in parts:
        written = [unit for pattern in part.patterns for unit in pattern.written_units]
        is_typed = rows[part.column].info.kind in TEMPORAL
        units += [u for u in (sorted(written)[::-1] if is_typed else written) if u not in units]
    if units != sorted(units, reverse=True):
        raise CheckError(
            _(
                "The values of {partition} do not sort by time, so earlier rows cannot be told "
                "from later ones. Use a window on a date column."
            ).format(partition=rows.selection.partition)
        )
    return parts
