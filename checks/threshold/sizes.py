"""Ranges for a value that moves little from one period to the next, such as a table's size."""

import numpy as np
from numpy.typing import NDArray

from checks.base.language import _
from checks.threshold.arrays import Flags, Floats, latest, windows
from checks.threshold.incidents import Model, Ranges, Trust
from checks.threshold.series import Series

# Whatever has changed before may always fall, or rise, by this share of itself in one period.
_DIP, _RISE = 0.018, 0.03
# What changes often may rise by more, unless it grows evenly.
_BURST = 0.15
# It may also move by this many times the third largest such move of the last `_MEMORY` periods.
_REACH = 3.0
_MEMORY = 56
# The share of periods in which a value that rarely changes does so, at most.
_RARELY = 0.1
# After this many rises and never a fall, any fall alarms.
_RISES_TO_RULE_OUT_A_FALL = 100
# A value that grew by this much in each of so many periods must grow again.
_STEADY_GROWTH, _STEADY_PERIODS = 10, 28


def fits(series: Series) -> bool:
    values = series.values[series.filled][-112:]
    moves, sizes = np.diff(values), np.abs(values[:-1])
    if (moves < -0.25 * sizes).sum() >= max(3, 0.04 * len(moves)):
        return False
    return bool((moves < 0).mean() <= 0.12 or (np.abs(moves) <= 0.01 * sizes).mean() >= 0.75)


def ignores_calendar(series: Series) -> bool:
    """Whether it is a running total, or has stood still through every holiday so far."""
    moves = np.diff(series.known)
    if (moves > 0).sum() > max(3 * (moves < 0).sum(), _RARELY * len(moves)):
        return True
    on_holidays = moves[series.holidays[series.cells[1:]]]
    is_still = (moves != 0).mean() <= _RARELY and len(on_holidays) and not on_holidays.any()
    return bool(is_still and series.days_from_holiday[-1] <= 2 and not series.own_dates[-1])


class Sizes(Model):
    """Bounds the step from the last trusted value."""

    def __init__(self, series: Series, width: float, *, adopts: bool) -> None:
        self.adopts = adopts
        self.series, self.scaled, self._width = series, series.values, width

    def ranges(self, trust: Trust) -> Ranges:
        is_trusted = ~np.isnan(self.scaled) & ~trust.held_out
        before = latest(is_trusted)
        last, age = self.scaled[before], np.arange(len(before)) - before
        changes = np.where(is_trusted, self.scaled - last, np.nan)
        steps, jumps = self._steps(changes, age, trust)
        steps[self.series.holidays] = np.nan
        recent, pace = windows(steps, _STEADY_PERIODS), np.nan_to_num(steps[before])
        usual = np.sort(windows(np.nan_to_num(jumps), _MEMORY, before_start=0), axis=1)
        # As they were after the last trusted value, however long ago that was.
        recent, usual = recent[before + 1], usual[before + 1]
        rises, falls = _count_before(changes > 0), _count_before(changes < 0)
        growth = np.maximum(np.nan_to_num(np.fmin.reduce(recent, axis=1)), 0)

        is_even = 0.2 * np.fmax.reduce(recent, axis=1) < growth
        is_rare = rises + falls <= _RARELY * _count_before(is_trusted)
        rise = np.where(is_even | is_rare, _RISE, _BURST) * np.abs(last)
        pace = np.where(is_rare, 0, pace / 2)
        rise = np.maximum(rise, _REACH * np.maximum(usual[:, -3], pace)) * (rises + falls > 0)
        fall = np.maximum(_DIP * np.abs(last), -_REACH * np.minimum(usual[:, 2], pace))
        fall *= (falls > 0) | ((rises > 0) & (rises < _RISES_TO_RULE_OUT_A_FALL))
        must_grow = (growth > 0) & (2 * (recent >= _STEADY_GROWTH).sum(axis=1) >= _STEADY_PERIODS)
        must_grow &= ~self.series.holidays
        # A lone step may be undone.
        undone = np.where(steps[before[before]] == 0, np.nan_to_num(changes[before]), 0)
        undone *= ~np.isin(before, list(trust.shifts)) & (fall > 0)
        low = np.where(must_grow, last + 1, last - np.maximum(self._width * fall, undone))
        # Only growth adds up over missed periods, or a long outage would come to be in range.
        high = last + self._width * rise + (age - 1) * np.maximum(usual[:, -3], 0)
        # A rise that is not far too large alarms once. A loss stays an incident, however small.
        margin = np.where(self.scaled > high, np.minimum(2 * rise, 2 * _RISE * np.abs(last)), 0)
        return Ranges(low, last + age * growth, high, margin)

    def _steps(self, changes: Floats, age: NDArray[np.intp], trust: Trust) -> tuple[Floats, Floats]:
        """Each change per period: as the pace to expect next, and as a move that may come again.

        The two differ where the level shifted. There the pace is that on the new level, and only a
        jump upwards may come again, as a weekly load does.
        """
        steps, jumps = changes / age, changes / age
        for cell in trust.shifts:
            earlier, value = self.scaled[cell - 1 : cell + 1]
            is_return = cell in trust.returns
            is_in_a_run = trust.held_out[cell - 1] and earlier != 0 and not is_return
            steps[cell] = value - earlier if is_in_a_run else 0
            jumps[cell] = 0 if is_return else max(changes[cell], 0)
        return steps, jumps

    def shape(self, trust: Trust) -> str:
        steps = np.diff(self.scaled[~np.isnan(self.scaled) & ~trust.held_out])
        if not steps.any():
            return _("never changes")
        if (steps != 0).mean() <= _RARELY:
            return _("rarely changes")
        if steps.min() >= 0:
            return _("never falls")
        return (
            _("rises with dips") if steps.sum() > 0.2 * np.abs(steps).sum() else _("changes slowly")
        )


def _count_before(flags: Flags) -> Floats:
    return np.asarray(np.cumsum(flags) - flags, dtype=float)
