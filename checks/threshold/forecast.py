"""Ranges for a value that starts afresh in each period, such as the rows of a partition.

The range lies around the blend's forecast. It is as wide as the blend's own misses call for, on a
scale where halving and doubling are equally far.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from checks.base.language import _
from checks.threshold import special_days
from checks.threshold.arrays import Flags, Floats, fading_mean, fading_sum, latest, windows
from checks.threshold.blend import blend
from checks.threshold.incidents import Model, Ranges, Trust
from checks.threshold.series import Series
from checks.time.lookback import periods_needed


@dataclass(frozen=True)
class Tuning:
    """Chosen by cross-validation. Distances are natural logarithms, so 0.1 is about 10%."""

    # The room on each side is a constant and a multiple of the spread.
    below: float = 0.076
    above: float = 0.15
    spreads_above: float = 1.06
    # The spread is the usual miss, weighted by how the misses in this weekday or hour and the last
    # few compare with it; the forecasters' disagreement; and the chance in a small count.
    always: float = 0.37
    in_slot: float = 0.58
    just_now: float = 0.62
    doubt: float = 1.12
    chance: float = 0.5
    # How much it grows with each of the first two periods that gave no trusted value.
    per_gap: float = 0.1
    # Leaving incidents out would make the misses look smaller than they are. So each counts as
    # this many usual misses, whatever its value was.
    per_incident: float = 4.5
    # A value may take a period to come back from an incident. That period's range reaches this
    # share of the way to the incident, but never so far that halving or doubling would pass.
    recovery: float = 0.75
    most_recovery: float = 0.5
    # A value within this many spreads of its range is learnt from.
    # Above the range that is fewer, the further the spread is below that of a noisy series.
    margin: float = 1.2
    noisy: float = 0.27
    # After three bursts in so many periods, the room above is `burst` times the smallest of them.
    # It grows by no more than `most_burst` times, so that a quiet series may still not double.
    burst_periods: int = 112
    burst: float = 1.4
    most_burst: float = 2.2


TUNING = Tuning()


class Forecast(Model):
    def __init__(self, whole: Series, width: float, *, adopts: bool, is_count: bool) -> None:
        self.series = series = whole.last(periods_needed(whole.step))
        self._width, self.adopts = width, adopts
        size = float(np.abs(series.known).max())
        self._is_signed = bool(series.known.min() < 0)
        self._is_count = is_count and series.is_whole and not self._is_signed
        usual = float(np.median(np.abs(series.known[series.known != 0]))) if size else 1.0
        self._unit = 1.0 if self._is_count else usual if self._is_signed else usual / 100
        units = whole.values / self._unit
        scaled = np.arcsinh(units) if self._is_signed else np.log1p(np.maximum(units, 0))
        self.scaled = scaled[-len(series.values) :]
        self._last_year = special_days.last_years_effects(whole, scaled)
        self._season = series.seasons[0] if series.seasons else 1

    def unscaled(self, value: float) -> float:
        return self._unit * (math.sinh if self._is_signed else math.expm1)(min(value, 700))

    def ranges(self, trust: Trust) -> Ranges:
        series, scaled = self.series, self.scaled
        is_incident = trust.held_out & ~trust.set_aside
        usual = self._on_usual_days(trust, is_incident)
        # A rule that adopts nothing is not to be let out of an incident by a holiday.
        is_allowed = self.adopts | ~is_incident[latest(~np.isnan(scaled) & ~trust.set_aside)]
        found = special_days.around_holidays(series, scaled, usual, is_allowed)
        found = special_days.at_turn_of_month(series, scaled, usual, found)
        found = special_days.like_last_year(self._last_year, usual, found)
        is_unusual = series.holidays | (usual.sides(scaled) != 0)
        excused = is_unusual & (found.sides(scaled) == 0)
        is_special = (found.low[-1], found.high[-1]) != (usual.low[-1], usual.high[-1])
        return replace(found, excused=excused, is_special=is_special)

    def may_be_special(self) -> bool:
        """A quick look at whether the calendar can bear on the last range."""
        series = self.series
        days = [series.holidays, series.bridges, series.days_from_holiday <= 2]
        days += [kind for turn in series.turns_of_month for kind in turn]
        stood_out = any(abs(effect) > TUNING.below for effect in self._last_year)
        return stood_out or any(flags[-1] for flags in days)

    def shape(self, trust: Trust) -> str:
        values = self._on_one_level(trust)[0]

        def unlikeness(lag: int) -> float:
            apart = np.abs(values[lag:] - values[:-lag])
            apart = apart[~np.isnan(apart)]
            return float(apart.mean()) if len(apart) else math.inf

        season = self._season
        if season < 2 or unlikeness(season) >= 0.75 * unlikeness(season // 2):
            return _("has no cycle")
        if len(self.series.seasons) > 1:
            return _("follows a daily cycle")
        return _("follows a weekly cycle") if season == 7 else _("follows a yearly cycle")

    def is_too_noisy(self, ranges: Ranges) -> bool:
        is_usual = ~self.series.bridges & (self.series.days_from_holiday > 2)
        room = (ranges.expected - ranges.low)[is_usual][-max(self._season, 7) :]
        return bool(len(room) and np.median(room) > math.log(2))

    def _on_usual_days(self, trust: Trust, is_incident: Flags) -> Ranges:
        values, level = self._on_one_level(trust)
        expected, doubt = blend(values, self.series.seasons)
        first = np.nan_to_num(values[np.isnan(values).argmin()])
        expected, doubt = np.where(np.isnan(expected), first, expected), np.nan_to_num(doubt)
        is_fault = is_incident & (self.series.values != 0)
        begins = is_fault & ~np.roll(is_incident, 1)
        spread = self._spread(values, expected, doubt, level, begins)
        expected += level
        gap = np.arange(len(values)) - latest(~np.isnan(values)) - 1
        growth = 1 + TUNING.per_gap * np.minimum(gap, 2)
        before = latest(~np.isnan(self.scaled) & ~trust.set_aside)
        to_incident = np.where(is_incident, self.scaled - expected, 0)[before]

        def room(constant: float, spread: Floats, side: int) -> Floats:
            """It grows over a gap, but not towards an incident so far that a repeat would pass."""
            least = self._width * (constant + spread)
            recovery = np.minimum(TUNING.recovery * side * to_incident, TUNING.most_recovery)
            towards = np.maximum(least, recovery * (self.adopts & is_fault[before]))
            away = self._width * (constant + growth * spread)
            return np.where(side * to_incident > 0, towards, away)

        below = room(TUNING.below, spread, -1)
        above = room(TUNING.above, TUNING.spreads_above * spread, 1)
        if self.adopts:
            bursts = _third_largest(np.where(begins, self.scaled - expected, 0))
            above = np.clip(TUNING.burst * bursts, above, TUNING.most_burst * above)
        share = np.where(self.scaled < expected, 1, np.minimum(spread / TUNING.noisy, 1))
        return Ranges(expected - below, expected, expected + above, TUNING.margin * share * spread)

    def _on_one_level(self, trust: Trust) -> tuple[Floats, Floats]:
        """The trusted values less the shifts so far, and the shifts known before each period."""
        shifts = np.zeros(len(self.scaled))
        shifts[list(trust.shifts)] = list(trust.shifts.values())
        level = shifts.cumsum()
        return np.where(trust.held_out, np.nan, self.scaled - level), level - shifts

    def _spread(
        self, values: Floats, expected: Floats, doubt: Floats, level: Floats, begins: Flags
    ) -> Floats:
        """How far off each forecast is likely to be. An incident starts wherever `begins` says."""
        misses = np.abs(values - expected)
        typical = _typical(misses)
        misses = np.minimum(misses, 6 * typical + 2 * doubt)
        usual = _at_like_levels(
            misses, expected, fading_mean(misses, 0.95, prior=typical, weight=1)
        )
        ratios = misses / usual
        just_now = fading_mean(ratios, 0.6, prior=1, weight=0.3)
        ratios[begins] = TUNING.per_incident
        lately = fading_mean(ratios, 0.95, prior=1, weight=1)
        in_slot = fading_mean(ratios, 0.85, every=self._season, prior=lately, weight=2)
        ratio = TUNING.always + TUNING.in_slot * in_slot + TUNING.just_now * just_now
        spread = usual * ratio + TUNING.doubt * doubt
        if self._is_count:
            # Counts that have kept far steadier than chance would have them are held to that.
            one_row = np.exp(-np.maximum(expected + level, 0))
            spread += np.maximum(
                np.minimum(TUNING.chance * np.sqrt(one_row), 2 * usual), 0.7 * one_row
            )
        return np.asarray(spread)


def _at_like_levels(misses: Floats, expected: Floats, prior: Floats) -> Floats:
    """The mean earlier miss where about as much was expected: quiet hours are noisier than busy."""
    levels = np.linspace(expected.min(), expected.max(), 8)[:, None]
    nearness = np.exp(-(((expected - levels) / max(levels[1, 0] - levels[0, 0], 0.2)) ** 2))
    weighted = nearness * np.array([np.nan_to_num(misses), ~np.isnan(misses)])[:, None]
    total, count = (nearness * fading_sum(weighted, 0.99)).sum(axis=1)
    return np.asarray((total + 4 * prior) / (count + 4))


def _third_largest(rises: Floats) -> Floats:
    """Of those in the periods before each. It is 0 unless there were three."""
    if (rises > 0).sum() < 3:
        return np.zeros(len(rises))
    return np.asarray(np.partition(windows(rises, TUNING.burst_periods, 0), -3)[:, -3])


def _typical(misses: Floats) -> float:
    known = misses[~np.isnan(misses)]
    return (float(np.median(known)) if len(known) else 0) + 1e-3
