"""The newest period that a table has rows for, which for an old table is long before today."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from sqlglot import exp

from checks.base.columns import TEMPORAL
from checks.base.errors import unless_refused
from checks.rules.scope import Scope
from checks.sql import build
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.tables.time_survey import times_of
from checks.time.partitions import Part, parse_partition

_FIELDS = {"yyyy": "year", "MM": "month", "dd": "day", "HH": "hour", "mm": "minute"}


def time_columns(scope: Scope) -> list[str]:
    """The columns that tell the scope's periods apart, coarsest first."""
    window = scope.incremental or scope.selection.window
    return [part.column for part in _parts(scope)] + ([window.column] if window else [])


def newest_period(rows: Rows, scope: Scope) -> datetime | None:
    """Among rows of every period. None if there are none, or their times cannot be read."""
    parts = _parts(scope)
    columns = [rows[name] for name in time_columns(scope)]
    if not columns:
        return None
    with unless_refused(), suppress(ValueError, TypeError, OverflowError):
        is_a_time = len(columns) > len(parts) or columns[-1].info.kind in TEMPORAL
        moment = _latest(columns[-1]) if is_a_time else _last_part(rows, parts)
        return moment and scope.period.holding(moment, scope.zone)
    return None


def _latest(column: Column) -> datetime | None:
    times = times_of(column)
    ((cell,),) = column.engine.fetch(column.select([exp.Max(this=times.value)], times.is_real()))
    return None if cell is None else times.read(cell)


def _last_part(rows: Rows, parts: Sequence[Part]) -> datetime | None:
    columns = [rows[part.column] for part in parts]
    items = [build.alias(column.sql, f"t{n}") for n, column in enumerate(columns)]
    filled = build.all_of(*(build.negate(column.is_null()) for column in columns))
    query = rows.select(*items, where=filled)
    query.order_by(*(build.order(f"t{n}", descending=True) for n in range(len(items))), copy=False)
    found = rows.table.engine.fetch(query.limit(1, copy=False))
    return _from_parts(parts, found[0]) if found else None


def _parts(scope: Scope) -> list[Part]:
    path = scope.selection.partition
    timed = [part for part in parse_partition(path).parts if part.patterns] if path else []
    return sorted(timed, key=lambda part: -max(part.units))


def _from_parts(parts: Sequence[Part], cells: Sequence[Any]) -> datetime:
    fields: dict[str, Any] = {"month": 1, "day": 1}
    for part, cell in zip(parts, cells, strict=True):
        letters = re.findall("|".join(_FIELDS), part.value[part.value.index("${") :])
        digits = re.sub(r"\D", "", str(cell)).zfill(len("".join(letters)))
        for each in letters:
            fields[_FIELDS[each]], digits = int(digits[: len(each)]), digits[len(each) :]
    return datetime(**fields)
