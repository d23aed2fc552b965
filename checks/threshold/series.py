"""A history laid on a regular grid, and the arithmetic that looks only backwards along it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from checks.threshold.arrays import Flags, Floats
from checks.time.lookback import MIN_POINTS, periods_kept

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Series:
    """One cell for each period, NaN where there is no value. The last is the one to predict."""

    values: Floats
    normal: Flags
    step: timedelta

    @classmethod
    def of(
        cls, history: Sequence[tuple[datetime, float]], at: datetime, normal: Collection[datetime]
    ) -> Self | None:
        points = sorted({time: value for time, value in history if time < at}.items())
        if len(points) < MIN_POINTS:
            return None
        gaps = np.diff([*((time - at).total_seconds() for time, _ in points), 0])
        step = timedelta(seconds=float(np.sort(gaps)[len(gaps) // 4]))
        # Each gap is rounded by itself, so that months of unequal length stay one cell apart.
        lengths = np.maximum(np.rint(gaps / step.total_seconds()), 1).astype(int)
        ages = lengths[::-1].cumsum()[::-1]
        values = np.array([value for _, value in points], dtype=float)
        kept = (ages <= periods_kept(step)) & np.isfinite(values)
        if kept.sum() < MIN_POINTS:
            return None
        cells = -1 - ages[kept]
        grid, is_normal = np.full(-cells[0], np.nan), np.zeros(-cells[0], dtype=bool)
        grid[cells] = values[kept]
        if normal:
            is_normal[cells] = np.array([time in normal for time, _ in points])[kept]
        return cls(grid, is_normal, step)

    def last(self, periods: int) -> Self:
        """Its latest periods, or as many more as hold enough values."""
        start = min(max(len(self.values) - periods - 1, 0), self.filled[-MIN_POINTS])
        return replace(self, values=self.values[start:], normal=self.normal[start:])

    @cached_property
    def cells(self) -> NDArray[np.intp]:
        """The positions that hold a value."""
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def filled(self) -> NDArray[np.intp]:
        """The positions that hold a value which is no outage."""
        return self.cells[~self.outages[self.cells]]

    @cached_property
    def known(self) -> Floats:
        return self.values[self.cells]

    @cached_property
    def seasons(self) -> tuple[int, ...]:
        """The lengths, in periods, of the cycles that it may follow."""
        if self.step < _DAY * 0.9:
            day = round(_DAY / self.step)
            return (day, 7 * day)
        if self.step < _DAY * 1.1:
            return (7,)
        return (12,) if 28 <= self.step.days <= 31 else ()

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.known == np.rint(self.known)).all())

    @cached_property
    def outages(self) -> Flags:
        return np.asarray((self.values == 0) & self.is_never_empty)

    @cached_property
    def is_never_empty(self) -> bool:
        """Whether it is above zero but for outages, which are few and keep to no calendar."""
        is_zero = self.known == 0
        if self.known.min() < 0 or self.normal[self.values == 0].any():
            return False
        filled = np.flatnonzero(~is_zero)
        if not len(filled) or is_zero[: filled[-1] + 1].mean() > 0.5:
            return False
        is_zero = is_zero[filled[0] : filled[-1] + 1]
        if (is_zero[1:] & ~is_zero[:-1]).sum() >= 3 and is_zero.mean() >= 0.04:
            return False
        zeros = self.values[: self.cells[filled[-1]]] == 0
        # A long outage also has zeros a season apart, but no value between them.
        between = np.cumsum(self.values[: len(zeros)] > 0)
        return not any(
            (zeros[n:] & zeros[:-n] & (between[n:] > between[:-n])).sum() * 3 >= zeros.sum() > 0
            for n in self.seasons
        )
