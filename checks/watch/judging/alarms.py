"""The series that alarm on a day."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

import numpy as np

from checks.threshold.arrays import Flags
from checks.time.calendars import Calendar
from checks.watch.judging import invariants
from checks.watch.judging.distances import distances
from checks.watch.reading import arrival
from checks.watch.reading.days import DAY
from checks.watch.reading.totals import Floats
from checks.watch.reading.values import AN_IDENTIFIER
from checks.watch.series.measures import MEASURES, Measure
from checks.watch.series.series import Series, Subject, median

# On an unusual day, what moves by itself must move by so many times its least change.
_ON_A_HOLIDAY = 5
# A segment that scores this much is a likely cause of an alarm in its column.
NEARLY = 0.5
# When most columns score this much, something has happened in the world and not in a pipeline.
_RESTLESS_DAY = 0.45


@dataclass(frozen=True, eq=False)
class Alarm:
    series: Series
    # Above 1 is an alarm, if no invariant is broken.
    score: float
    is_invariant: bool
    # By day, up to the judged one: on the series' scale.
    misses: Floats
    room: Floats

    @property
    def subject(self) -> Subject:
        return self.series.subject

    @property
    def measure(self) -> Measure:
        return MEASURES[self.subject.measure]

    @property
    def holds(self) -> bool:
        return self.is_invariant or self.score > 1

    @property
    def miss(self) -> float:
        return float(self.misses[-1])

    @property
    def shown(self) -> float:
        return float(self.series.shown[len(self.misses) - 1])

    def was_mostly(self, share: float) -> bool:
        """Whether nearly all earlier days had just this share."""
        earlier = self.series.shown[: len(self.misses) - 1]
        return bool(np.sum(earlier == share) > 0.8 * np.sum(~np.isnan(earlier)))

    def band(self) -> tuple[Floats, Floats, Floats]:
        """By day and in the user's terms: the lowest that would pass, the forecast, the highest."""
        scale = self.series.scale
        expected = scale.to(self.series.shown[: len(self.misses)]) - self.misses
        return (
            scale.back(expected - self.room),
            scale.back(expected),
            scale.back(expected + self.room),
        )


@dataclass
class History:
    """A table's series, of which any day can be judged by those before it."""

    days: Sequence[date]
    series: Sequence[Series]
    calendar: Calendar
    # Whether each day holds the rows of the one before.
    persists: bool
    _arrays: Floats = field(init=False)

    def __post_init__(self) -> None:
        self._arrays = np.array(
            [[getattr(s, name) for s in self.series] for name in ("shown", "scaled", "noise")]
        )
        self._arrays[~np.isfinite(self._arrays)] = np.nan

    def alarms(self, place: int, distrusted: Callable[[str | None], Flags]) -> list[Alarm]:
        """Those that hold, and those that nearly do. `distrusted` gives a column's broken days."""
        shown, scaled, noise = self._arrays[:, :, : place + 1]
        # What has never changed, or has no figure today, cannot alarm.
        is_judged = np.isfinite(scaled[:, -1]) & np.isfinite(scaled[:, :-1]).any(axis=1)
        is_judged &= np.fmax.reduce(shown, axis=1) > np.fmin.reduce(shown, axis=1)
        series = [self.series[n] for n in np.flatnonzero(is_judged).tolist()]
        if not series:
            return []
        shown, scaled, noise = shown[is_judged], scaled[is_judged], noise[is_judged]
        distrusted = cache(distrusted)
        is_broken = np.array([distrusted(each.subject.column)[:place] for each in series])
        shown[:, :-1][is_broken] = scaled[:, :-1][is_broken] = np.nan
        moves = np.array([MEASURES[each.subject.measure].moves_by_itself for each in series])
        if self.calendar:
            holidays = np.array([self.calendar.is_holiday(day) for day in self.days[:place]])
            scaled[:, :-1][moves[:, None] & holidays] = np.nan
        is_daily = (self.days[place] - self.days[0]).days == place
        found = distances(series, scaled, noise, is_daily=is_daily, persists=self.persists)
        allowance = _restlessness(series, found.scores) + _bulk(series, shown, found.scores)
        scores = found.scores / np.where(moves, allowance, 1)
        may_be_broken = invariants.may_be_broken(shown)
        alarms = []
        for n in np.flatnonzero(may_be_broken | (scores > NEARLY)):
            miss, score = found.misses[n, -1], float(scores[n])
            is_invariant = may_be_broken[n] and invariants.is_broken(series[n], shown[n], miss)
            is_small = moves[n] and score > 1 and abs(miss) < _ON_A_HOLIDAY * series[n].least
            if is_small and is_unusual(self.days[place], self.calendar):
                score = 0
            if is_invariant or score > NEARLY:
                alarms.append(
                    Alarm(series[n], score, bool(is_invariant), found.misses[n], found.room[n])
                )
        return alarms


def is_unusual(day: date, calendar: Calendar) -> bool:
    """A holiday, the day next to one, or a long weekend."""
    calendar = arrival.or_default(calendar)
    before = 1 + (day.weekday() >= 5) * (day.weekday() - 4)
    return any(calendar.is_holiday(day + n * DAY) for n in range(-before, 2))


def _restlessness(series: Sequence[Series], scores: Floats) -> Floats:
    """By series, 1 or more. The number of rows and their hours are the cause if anything is."""
    worst: dict[str | None, float] = {}
    for each, score in zip(series, np.minimum(scores, 1.5).tolist(), strict=True):
        worst[each.subject.column] = max(worst.get(each.subject.column, 0), score)
    factor = max(1, np.quantile(list(worst.values()), 0.6) / _RESTLESS_DAY) if len(worst) > 4 else 1
    is_a_cause = [MEASURES[each.subject.measure].signal in ("rows", "hours") for each in series]
    return np.where(is_a_cause, 1, factor)


def _bulk(series: Sequence[Series], shown: Floats, scores: Floats) -> Floats:
    """By series: how much more of the day than usual is one customer's, who can tilt the rest."""
    tops = [
        shown[n, -1] - median(shown[n, :-1])
        for n, each in enumerate(series)
        if each.subject.measure == "top" and AN_IDENTIFIER.search(str(each.subject.column))
        if scores[n] <= 1
    ]
    is_tilted = [
        each.subject.measure != "top" and each.subject.column is not None for each in series
    ]
    return np.where(is_tilted, np.nanmax([0, *tops]), 0)
