"""Which of the other table's rows a comparison reads."""

from collections.abc import Collection
from typing import Any

from checks.base.errors import CheckError
from checks.tables.against import Against
from checks.tables.rows import Rows
from checks.time.partitions import parse_partition
from checks.time.patterns import has_time
from checks.time.periods import DAY, Period, Unit


def open_other(against: Against, own: Rows, ignored: Collection[str]) -> Rows:
    """Unless `against` picks its rows, the object's partition, window or span picks them too.

    That takes a column of the same name, and one whose values are meant to be the same.
    """
    whole = against.open(own)
    picks = against.query, against.partition, against.window, against.filter
    if any(picks) or has_time(against.table):
        return whole
    left_out = {name.casefold() for name in ignored}

    def is_shared(column: str) -> bool:
        return column.casefold() not in left_out and _has(whole, column)

    scope: dict[str, Any] = {}
    if own.selection.partition:
        partition = parse_partition(own.selection.partition)
        path = "/".join(f"{p.column}={p.value}" for p in partition.parts if is_shared(p.column))
        # An offset in a step that is left out would have moved the others.
        if path and parse_partition(path).offsets == partition.offsets:
            scope["partition"] = path
    if (window := own.selection.window) and is_shared(window.column):
        scope["window"] = window
    other = against.model_copy(update=scope).open(own)
    return other.spanning(*own.span) if own.span and is_shared(own.span[0]) else other


def describe_scope(rows: Rows) -> str:
    """Which part of the table these are; empty for all of it. No filter's SQL is quoted."""
    parts = [rows.selection.describe(rows.at)]
    if rows.span:
        column, span = rows.span
        is_by_hour = span.end.hour or (span.start and span.start.hour)
        parts.append(span.describe(column, Period(Unit.HOUR) if is_by_hour else DAY))
    return ", ".join(filter(None, parts))


def _has(rows: Rows, column: str) -> bool:
    try:
        rows[column]
    except CheckError:
        return False
    return True
