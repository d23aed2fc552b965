"""Columns that rows get later, as an order gets its time of delivery and its last status.

Earlier days have had the time that the newest has not, so there they only seem broken.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from checks.watch.judging.alarms import Alarm
from checks.watch.reading.days import DAY, start_of
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family, highest_of, lowest_of
from checks.watch.series.column_totals import ColumnTotals

_DAY_MINUTES = 1440
# What else differs in a row that is not finished.
_SIGNS = ("nulls", "share", "new values", "zero", "default")


def columns(
    alarms: Sequence[Alarm], totals: Totals, families: Mapping[str, Family], now: datetime
) -> list[str]:
    """Those whose alarms on the last day are no more than its unfinished rows account for."""
    since = (now - start_of(totals.days[-1] + DAY)) / timedelta(minutes=1)
    waiting = {
        name: _change(alarm)
        for alarm in alarms
        if (name := alarm.subject.column) and families[name] is Family.LAG
        if alarm.subject.measure == "nulls" and alarm.holds
        if _is_due_later(ColumnTotals(totals, name, Family.LAG), _change(alarm), since)
    }
    alike = [
        name
        for alarm in alarms
        if (name := alarm.subject.column) and alarm.subject.measure in _SIGNS and alarm.holds
        if any(0.7 < _change(alarm) / share < 1.3 for share in waiting.values())
    ]
    return list(dict.fromkeys([*waiting, *alike]))


def _change(alarm: Alarm) -> float:
    return abs(alarm.shown - float(alarm.band()[1][-1]))


def _is_due_later(column: ColumnTotals, share: float, since: float) -> bool:
    """Whether about this share would be empty so many minutes after the day, going by its lags."""
    earlier = column.rows[:, :-1].sum(axis=1)

    def not_yet(lags: Sequence[float], minutes: float) -> float:
        return float(
            np.clip((np.array(lags) - minutes) / _DAY_MINUTES, 0, 1) @ earlier / earlier.sum()
        )

    fewest = not_yet([lowest_of(size) for size in column.sizes], since)
    # The table may have been loaded up to a day ago.
    most = not_yet([highest_of(size) for size in column.sizes], max(since - _DAY_MINUTES, 0))
    return 0.7 * fewest < share < 1.3 * most
