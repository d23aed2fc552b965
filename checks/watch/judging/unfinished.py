"""Columns that rows get later, as an order gets its time of delivery and its last status.

Earlier days have had the time that the newest has not, so there they only seem broken.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from checks.watch.judging.alarms import Alarm
from checks.watch.reading.days import DAY, start_of
from checks.watch.reading.totals import Floats, Totals
from checks.watch.reading.values import Family, highest_of, lowest_of
from checks.watch.series.column_totals import ColumnTotals
from checks.watch.series.series import median, quantile

_DAY_MINUTES = 1440
# What else differs in a row that is not finished.
_SIGNS = ("nulls", "share", "new values", "zero", "default")


def columns(
    alarms: Sequence[Alarm], totals: Totals, families: Mapping[str, Family], now: datetime
) -> list[str]:
    """Those that alarm on the last day as its rows are not finished. All days were read `now`."""
    since = (now - start_of(totals.days[-1] + DAY)) / timedelta(minutes=1)
    signs = {
        each: _changes(each)
        for each in alarms
        if each.subject.measure in _SIGNS and not each.subject.segment
    }
    times = [
        changes
        for alarm, changes in signs.items()
        if alarm.subject.measure == "nulls"
        and families[name := str(alarm.subject.column)] is Family.LAG
        if _is_due_later(ColumnTotals(totals, name, Family.LAG), changes[-1], since)
    ]
    found = (
        str(alarm.subject.column)
        for alarm, changes in signs.items()
        if _fades_with_age(alarm, changes)
        or any(np.allclose(np.abs(changes[-2:]), each[-2:], atol=0.03) for each in times)
    )
    return list(dict.fromkeys(found))


def _changes(alarm: Alarm) -> Floats:
    """By day, the share less the usual one."""
    shown = alarm.series.shown[: len(alarm.misses)]
    shown = shown[~np.isnan(shown)]
    return np.asarray(shown - median(shown[:-1]))


def _fades_with_age(alarm: Alarm, changes: Floats) -> bool:
    """Whether the change shrinks step by step over the days before. A break comes at once."""
    by_age = changes[::-1] / changes[-1]
    run = by_age[: np.argmax(by_age < 0.1)]
    slack = max(0.1, 2 * float(alarm.series.noise[len(alarm.misses) - 1] / abs(changes[-1])))
    is_calm_before = quantile(np.abs(by_age[len(run) :]), 0.95) < 0.1
    between = run[run < 0.9]
    has_steps = len(between) > 1 and np.ptp(between) > 0.1
    return bool(is_calm_before and has_steps and (np.diff(run) < slack).all())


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
