"""Telling incidents from the values that a threshold may learn from.

A model gives every period the range that it would have had at the time. A value outside its range
is an incident and is held out, which changes the ranges after it, so the two are settled in turns.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from checks.threshold.arrays import Flags, Floats
from checks.threshold.series import Series
from checks.time.lookback import MIN_POINTS

# This many incidents in a row on one side are a new level.
ADOPT_AFTER = 2
# This many in a row in one weekday or hour are a new pattern.
_PATTERN_AFTER = 3
# Until a new level has lasted this long it may still be an outage, so the old one is in range too.
SETTLED_AFTER = 7

# A series that leaves its range this often has become noisier, and has to be learnt again.
_RESTLESS_INCIDENTS, _RESTLESS_PERIODS = 5, 28
_MAX_TURNS = 16


@dataclass(frozen=True)
class Ranges:
    """One for each period, on the model's own scale."""

    low: Floats
    expected: Floats
    high: Floats
    # A value less than this far outside alarms, but is noise to learn from and not an incident.
    margin: Floats | float = 0
    # The values that only the calendar explains, which say nothing about other days.
    excused: Flags | bool = False
    # Whether the calendar bears on the last range.
    is_special: bool = False

    def sides(self, values: Floats) -> NDArray[np.int_]:
        """1 above the range, -1 below it, and 0 within it or where there is no value."""
        return np.asarray((values > self.high).astype(int) - (values < self.low))


@dataclass(frozen=True)
class Trust:
    held_out: Flags
    # Those of them that were excused, and so are no incidents.
    set_aside: Flags
    # How far the level moved, by the period whose value settled that it had.
    shifts: dict[int, float] = field(default_factory=dict)
    # The shifts that only undid the one before.
    returns: set[int] = field(default_factory=set)
    # The shifts that nobody marked as normal, and that were not undone.
    adoptions: list[int] = field(default_factory=list)

    @classmethod
    def first(cls, series: Series, excused: Flags | bool) -> Self:
        """Before any value has been compared with its range."""
        set_aside = excused & ~np.isnan(series.values)
        return cls(series.outages | set_aside, set_aside)

    def is_like(self, other: "Trust") -> bool:
        flags, others = [self.held_out, self.set_aside], [other.held_out, other.set_aside]
        return np.array_equal(flags, others) and all(
            math.isclose(self.shifts.get(cell, 0), other.shifts.get(cell, 0), rel_tol=0.01)
            for cell in self.shifts | other.shifts
        )


class Model(ABC):
    series: Series
    # The series' values on the scale of the model's ranges.
    scaled: Floats
    # Whether a change that lasts becomes normal without anyone saying so.
    adopts: bool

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
    trust = Trust.first(model.series, model.series.holidays)
    for _ in range(_MAX_TURNS):
        review = _Review(model, model.ranges(trust), trust)
        if review.found.is_like(trust):
            break
        trust = review.found
    return review.ranges, review.found


class _Review:
    """One walk through the values that left their ranges, oldest first."""

    def __init__(self, model: Model, ranges: Ranges, earlier: Trust) -> None:
        self.ranges, self.found = ranges, Trust.first(model.series, ranges.excused)
        self._series, self._scaled, self._adopts = model.series, model.scaled, model.adopts
        beyond = np.maximum(self._scaled - ranges.high, ranges.low - self._scaled)
        self._is_near = (beyond < ranges.margin) & ~self._series.holidays
        self._sides: dict[int, int] = {}
        self._run: list[int] = []
        self._run_starts: list[int] = []
        # The latest shift, and the periods in which it may be undone.
        self._unsettled = (0.0, range(0))
        sides = ranges.sides(self._scaled)
        stale_until = self._series.filled[:MIN_POINTS][-1]
        for cell in np.flatnonzero(sides).tolist():
            if cell > stale_until and not self.found.held_out[cell]:
                self._consider(cell, int(sides[cell]))
                if cell in self.found.shifts and cell not in earlier.shifts:
                    stale_until = cell + SETTLED_AFTER
                elif not self._adopts and self._has_begun_to_last(cell, earlier):
                    # The later ranges have learnt from it. Left out, they tell where it ends.
                    self.found.held_out[cell:] = ~np.isnan(self._scaled[cell:])
        self._keep_old_level_in_range(len(sides) - 1)

    def _consider(self, cell: int, side: int) -> None:
        series, value, (shift, undoable) = self._series, self._scaled[cell], self._unsettled
        miss = value - self.ranges.expected[cell]
        low, high = self.ranges.low[cell] - max(shift, 0), self.ranges.high[cell] - min(shift, 0)
        if cell in undoable and series.values[cell] != 0 and low <= value <= high:
            if abs(miss + shift) < abs(miss):
                self._shift(cell, -shift, undoable_for=0)
                self.found.returns.add(cell)
                if undoable.start - 1 in self.found.adoptions:
                    self.found.adoptions.pop()
        elif series.normal[cell]:
            self._shift(cell, miss, undoable_for=1)
        elif any(
            series.normal[before] and abs(value - self._scaled[before]) <= (high - low) / 2
            for before in self._same_slot(cell, _PATTERN_AFTER)
        ):
            return
        elif series.values[cell] == 0:
            zeros = np.logical_and.accumulate(~(np.abs(series.values[cell:]) > 0))
            self.found.held_out[cell:] |= zeros & ~np.logical_or.accumulate(series.normal[cell:])
        elif not self._adopts:
            self.found.held_out[cell] = True
        else:
            self._consider_incident(cell, side)

    def _has_begun_to_last(self, cell: int, earlier: Trust) -> bool:
        """Whether the value is an incident that follows another, and no turn had found that."""
        before = self._series.cells[np.searchsorted(self._series.cells, cell) - 1]
        return bool(self.found.held_out[[before, cell]].all() and not earlier.held_out[cell])

    def _consider_incident(self, cell: int, side: int) -> None:
        last = self._run[-1] if self._run else cell
        is_next = np.isnan(self._series.values[last + 1 : cell]).all()
        if not (is_next and self._sides.get(last) == side):
            if self._is_near[cell]:
                return
            self._run = []
            self._run_starts.append(cell)
        self._run.append(cell)
        self._sides[cell] = side
        if len(self._run) == ADOPT_AFTER:
            miss = self._scaled[cell] - self.ranges.expected[cell]
            self._shift(cell, miss, undoable_for=SETTLED_AFTER - ADOPT_AFTER)
            self.found.adoptions.append(cell)
            return
        same_slot = [self._sides.get(each) for each in self._same_slot(cell, _PATTERN_AFTER - 1)]
        is_pattern = same_slot.count(side) == _PATTERN_AFTER - 1
        starts = self._run_starts[-_RESTLESS_INCIDENTS:]
        is_restless = len(starts) == _RESTLESS_INCIDENTS and cell - starts[0] < _RESTLESS_PERIODS
        self.found.held_out[cell] = not (is_pattern or is_restless)

    def _shift(self, cell: int, by: float, *, undoable_for: int) -> None:
        self._keep_old_level_in_range(cell)
        self.found.shifts[cell], self._run = float(by), []
        self._unsettled = (float(by), range(cell + 1, cell + 1 + undoable_for))

    def _keep_old_level_in_range(self, until: int) -> None:
        shift, undoable = self._unsettled
        cells = slice(undoable.start, min(undoable.stop, until + 1))
        self.ranges.low[cells] -= max(shift, 0)
        self.ranges.high[cells] -= min(shift, 0)

    def _same_slot(self, cell: int, cycles: int) -> range:
        """The same weekday, or hour of the day, in the last cycles."""
        if not self._series.seasons:
            return range(0)
        season = self._series.seasons[0]
        return range(cell - season, -1, -season)[:cycles]
