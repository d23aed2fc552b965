"""Telling incidents from the values that a threshold may learn from.

A model gives every period the range that it would have had at the time. A value outside its range
is an incident and is held out, which changes the ranges after it, so the two are settled in turns.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from checks.threshold.arrays import Flags, Floats
from checks.threshold.series import Series
from checks.time.lookback import MIN_POINTS

# This many incidents in a row on one side are a new level, or in one weekday or hour a new habit.
ADOPT_AFTER = 3
# Until a new level has lasted this long it may still be an outage, so the old one is in range too.
SETTLED_AFTER = 7

# A series that leaves its range this often has become noisier, and has to be learnt again.
_RESTLESS_INCIDENTS, _RESTLESS_PERIODS = 5, 28
_MAX_TURNS = 10


@dataclass(frozen=True)
class Ranges:
    """One for each period, on the model's own scale."""

    low: Floats
    expected: Floats
    high: Floats


@dataclass(frozen=True)
class Trust:
    held_out: Flags
    # How far the level moved, by the period whose value settled that it had.
    shifts: dict[int, float] = field(default_factory=dict)
    # The shifts that only undid the one before.
    returns: set[int] = field(default_factory=set)

    def is_like(self, other: "Trust") -> bool:
        return np.array_equal(self.held_out, other.held_out) and all(
            math.isclose(self.shifts.get(cell, 0), other.shifts.get(cell, 0), rel_tol=0.01)
            for cell in self.shifts | other.shifts
        )


class Model(ABC):
    series: Series
    # The series' values on the scale of the model's ranges.
    scaled: Floats

    @abstractmethod
    def ranges(self, trust: Trust) -> Ranges:
        """Each from the trusted values before it."""

    @abstractmethod
    def shape(self, trust: Trust) -> str: ...

    def unscaled(self, value: float) -> float:
        return value

    def is_too_noisy(self, ranges: Ranges) -> bool:
        return False


def without_incidents(model: Model) -> tuple[Ranges, Trust]:
    """The ranges that follow from the trusted values alone, and which those are."""
    trust = Trust(model.series.outages.copy())
    for _ in range(_MAX_TURNS):
        review = _Review(model, model.ranges(trust), trust)
        if review.found.is_like(trust):
            break
        trust = review.found
    return review.ranges, trust


class _Review:
    """One walk through the values that left their ranges, oldest first."""

    def __init__(self, model: Model, ranges: Ranges, earlier: Trust) -> None:
        self.ranges, self.found = ranges, Trust(model.series.outages.copy())
        self._series, self._scaled = model.series, model.scaled
        self._sides: dict[int, int] = {}
        self._run: list[int] = []
        self._run_starts: list[int] = []
        # The latest shift, and the last period in which it may be undone.
        self._unsettled = (0.0, -1)
        sides = (self._scaled > ranges.high).astype(int) - (self._scaled < ranges.low)
        stale_until = self._series.filled[:MIN_POINTS][-1]
        for cell in np.flatnonzero(sides).tolist():
            if cell > stale_until and not self.found.held_out[cell]:
                self._consider(cell, int(sides[cell]))
                if cell in self.found.shifts and cell not in earlier.shifts:
                    stale_until = cell + SETTLED_AFTER
        shift, until = self._unsettled
        if until >= len(sides) - 1:
            ranges.low[-1] -= max(shift, 0)
            ranges.high[-1] -= min(shift, 0)

    def _consider(self, cell: int, side: int) -> None:
        series, value, (shift, until) = self._series, self._scaled[cell], self._unsettled
        if cell <= until and self.ranges.low[cell] <= value + shift <= self.ranges.high[cell]:
            self._shift(cell, -shift, undoable_for=0)
            self.found.returns.add(cell)
        elif series.normal[cell]:
            self._shift(cell, value - self.ranges.expected[cell], undoable_for=1)
        elif any(series.normal[before] for before in self._same_slot(cell, ADOPT_AFTER)):
            return
        elif series.values[cell] == 0:
            zeros = np.logical_and.accumulate(~(np.abs(series.values[cell:]) > 0))
            self.found.held_out[cell:] |= zeros & ~np.logical_or.accumulate(series.normal[cell:])
        else:
            self._consider_incident(cell, side)

    def _consider_incident(self, cell: int, side: int) -> None:
        last = self._run[-1] if self._run else cell
        is_next = np.isnan(self._series.values[last + 1 : cell]).all()
        if not (is_next and self._sides.get(last) == side):
            self._run = []
            self._run_starts.append(cell)
        self._run.append(cell)
        self._sides[cell] = side
        if len(self._run) == ADOPT_AFTER:
            misses = self._scaled[self._run] - self.ranges.expected[self._run]
            self._shift(cell, misses[-1], undoable_for=SETTLED_AFTER - ADOPT_AFTER)
            return
        same_slot = [self._sides.get(before) for before in self._same_slot(cell, ADOPT_AFTER - 1)]
        is_habit = same_slot.count(side) == ADOPT_AFTER - 1
        starts = self._run_starts[-_RESTLESS_INCIDENTS:]
        is_restless = len(starts) == _RESTLESS_INCIDENTS and cell - starts[0] < _RESTLESS_PERIODS
        self.found.held_out[cell] = not (is_habit or is_restless)

    def _shift(self, cell: int, by: float, *, undoable_for: int) -> None:
        self.found.shifts[cell], self._run = float(by), []
        self._unsettled = (float(by), cell + undoable_for)

    def _same_slot(self, cell: int, cycles: int) -> range:
        """The same weekday, or hour of the day, in the last cycles."""
        if not self._series.seasons:
            return range(0)
        season = self._series.seasons[0]
        return range(cell - season, -1, -season)[:cycles]
