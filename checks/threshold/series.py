"""A history laid on a regular grid, and the arithmetic that looks only backwards along it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from checks.threshold.arrays import Flags, Floats
from checks.time.calendars import Calendar
from checks.time.lookback import MIN_POINTS, periods_kept, periods_needed

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Series:
    """One cell for each period, NaN where there is no value. The last is the one to predict."""

    values: Floats
    normal: Flags
    step: timedelta
    # The start of the last period, and of each that has a value.
    at: datetime
    times: Sequence[datetime]
    calendar: Calendar

    @classmethod
    def of(
        cls,
        history: Sequence[tuple[datetime, float]],
        at: datetime,
        normal: Collection[datetime],
        calendar: Calendar,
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
        times = [time for time, _ in compress(points, kept)]
        if normal:
            is_normal[cells] = [time in normal for time in times]
        return cls(grid, is_normal, step, at, times, calendar)

    def last(self, periods: int) -> Self:
        """Its latest periods, or as many more as hold enough values."""
        start = min(max(len(self.values) - periods - 1, 0), self.filled[-MIN_POINTS])
        times = self.times[int(np.searchsorted(self.cells, start)) :]
        return replace(self, values=self.values[start:], normal=self.normal[start:], times=times)

    def since_long_gap(self) -> Self:
        """Without what lies before a gap of many weeks, as the days read from last year do."""
        after = self.cells[1:][np.diff(self.cells) > periods_needed(self.step)]
        return self.last(len(self.values) - 1 - int(after[-1])) if len(after) else self

    def time_of(self, cell: int) -> datetime:
        """Of a position that holds a value."""
        return self.times[int(np.searchsorted(self.cells, cell))]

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

    @cached_property
    def periods_a_day(self) -> int:
        """0 where a period is longer than a day, and the calendar has no bearing on it."""
        return round(_DAY / self.step) if self.step < _DAY * 1.1 else 0

    @cached_property
    def holidays(self) -> Flags:
        """With the weekends that are worked to make up for one."""
        calendar = self.calendar
        return self._on_days(lambda day: calendar.is_holiday(day) or calendar.is_made_up(day))

    @cached_property
    def days_from_holiday(self) -> NDArray[np.intp]:
        """0 on a holiday, 1 next to one, and so on up to a week."""
        return np.asarray(self._to_holidays.min(axis=0))

    @cached_property
    def bridges(self) -> Flags:
        """The days between a holiday and a weekend, or between two holidays within a week."""
        if not (self.calendar and self.periods_a_day):
            return self.holidays
        since, until = self._to_holidays
        is_monday, is_friday = (np.is_busday(self._days, weekmask=day) for day in ("Mon", "Fri"))
        to_weekend = (is_friday & (since == 1)) | (is_monday & (until == 1))
        return np.asarray(to_weekend | (since + until <= 7))

    @cached_property
    def own_dates(self) -> Flags:
        return self._on_days(self.calendar.is_own_date)

    @cached_property
    def turns_of_month(self) -> list[tuple[Flags, Flags]]:
        """The months' last days and last weekdays, then their first days and first weekdays."""
        if self.periods_a_day != 1:
            return []
        days = self._days
        months, is_weekday = days.astype("datetime64[M]"), np.is_busday(days)
        return [
            (
                (days + way).astype(months.dtype) != months,
                is_weekday
                & (np.busday_offset(days, way, "forward").astype(months.dtype) != months),
            )
            for way in (1, -1)
        ]

    @cached_property
    def _days(self) -> NDArray[np.datetime64]:
        ages = np.arange(len(self.values))[::-1] * np.timedelta64(_DAY / self.periods_a_day)
        return (np.datetime64(self.at.replace(tzinfo=None)) - ages).astype("datetime64[D]")

    @cached_property
    def _to_holidays(self) -> NDArray[np.intp]:
        """The days since the last holiday and until the next, which count up to 7."""
        if not (self.calendar and self.periods_a_day):
            return np.full((2, len(self.values)), 7)
        around = np.arange(self._days[0] - 7, self._days[-1] + 8)
        holidays = around[[self.calendar.is_holiday(day) for day in around.tolist()]]
        apart = (self._days[:, None] - holidays).astype(int)
        return np.array([way.min(axis=1, where=way >= 0, initial=7) for way in (apart, -apart)])

    def _on_days(self, holds: Callable[[date], bool]) -> Flags:
        if not (self.calendar and self.periods_a_day):
            return np.zeros(len(self.values), dtype=bool)
        days, positions = np.unique(self._days, return_inverse=True)
        return np.array([holds(day) for day in days.tolist()])[positions]
