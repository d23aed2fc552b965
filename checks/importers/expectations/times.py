"""Bounds that have a time of day, which SQL would cut off beside a date."""

import re
from collections.abc import Sequence
from datetime import datetime

from checks.importers.conditions import comparisons, literal

_WITH_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_DATE_LENGTH = len("2026-01-31")


def time_in(bound: object) -> datetime | None:
    """Raises ValueError for a time that does not exist."""
    is_time = isinstance(bound, str) and _WITH_TIME.fullmatch(bound)
    return datetime.fromisoformat(str(bound)) if is_time else None


def extreme_within(
    sql: str, bounds: Sequence[object], strict: Sequence[object], *, is_old: bool
) -> str:
    """Beside a time, 1.x takes a date for its midnight, and 0.18 compares the two as text."""
    low, high = bounds
    if not any(map(time_in, bounds)):
        return comparisons(sql, low, high, strict)
    signs = (">" if strict[0] else ">=", "<" if strict[1] else "<=")
    as_times = " AND ".join(
        f"CAST({sql} AS TIMESTAMP) {sign} CAST({literal(bound)} AS TIMESTAMP)"
        for sign, bound in zip(signs, bounds, strict=True)
        if bound is not None
    )
    if not is_old:
        return as_times
    text = f"CAST({sql} AS STRING)"
    return (
        f"IF(LENGTH({text}) = {_DATE_LENGTH}, {comparisons(text, low, high, strict)}, {as_times})"
    )
