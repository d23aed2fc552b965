"""Ranges for a value that starts afresh in each period, such as the rows of a partition.

Simple forecasters are blended, each weighted by how well it has done lately. The range is as wide
as the blend's own misses call for, on a scale where halving and doubling are equally far.
"""

import math
from dataclasses import dataclass

import numpy as np

from checks.base.language import _
from checks.threshold.arrays import Floats, fading_mean, fading_sum, latest
from checks.threshold.blend import blend
from checks.threshold.incidents import Model, Ranges, Trust
from checks.threshold.series import Series
from checks.time.lookback import periods_needed


@dataclass(frozen=True)
class Tuning:
    """Chosen by cross-validation. Distances are natural logarithms, so 0.1 is about 10%."""

    # The room on each side is a constant and a multiple of the spread.
    below: float = 0.1
    above: float = 0.11
    spreads_above: float = 1.25
    # The spread is the usual miss, weighted by how the misses in this weekday or hour and the last
    # few compare with it; the forecasters' disagreement; and the chance in a small count.
    always: float = 0.35
    in_slot: float = 0.9
    just_now: float = 0.75
    doubt: float = 0.95
    chance: float = 1.15
    # How much it grows with each of the first two periods that gave no trusted value.
    per_gap: float = 0.5
    # Leaving incidents out would make the misses look smaller than they are. So each counts as
    # this many usual misses, whatever its value was.
    per_incident: float = 4.0


TUNING = Tuning()


class Forecast(Model):
    def __init__(self, series: Series, width: float) -> None:
        self.series = series = series.last(periods_needed(series.step))
        self._width = width
        size = float(np.abs(series.known).max())
        self._is_signed = bool(series.known.min() < 0)
        self._is_count = series.is_whole and not self._is_signed
        usual = float(np.median(np.abs(series.known[series.known != 0]))) if size else 1.0
        self._unit = 1.0 if self._is_count else usual if self._is_signed else usual / 100
        self.scaled = (np.arcsinh if self._is_signed else np.log1p)(series.values / self._unit)
        self._season = series.seasons[0] if series.seasons else 1

    def unscaled(self, value: float) -> float:
        return self._unit * (math.sinh if self._is_signed else math.expm1)(min(value, 700))

    def ranges(self, trust: Trust) -> Ranges:
        values, level = self._on_one_level(trust)
        expected, doubt = blend(values, self.series.seasons)
        first = values[np.isnan(values).argmin()]
        expected, doubt = np.nan_to_num(expected, nan=first), np.nan_to_num(doubt)
        spread = self._spread(values, expected, doubt, trust)
        expected += level
        if self._is_count:
            spread = np.hypot(spread, TUNING.chance * np.exp(-np.maximum(expected, 0) / 2))
        gap = np.arange(len(values)) - latest(~np.isnan(values)) - 1
        growth = 1 + TUNING.per_gap * np.minimum(gap, 2)
        incident = np.where(trust.held_out, self.scaled - expected, 0)
        incident = incident[latest(~np.isnan(self.scaled))]

        def room(constant: float, spread: Floats, to_incident: Floats) -> Floats:
            """It grows over a gap, but not towards an incident so far that a repeat would pass."""
            limit = np.where(to_incident > 0, 0.75 * to_incident, np.inf)
            grown = np.minimum(self._width * (constant + growth * spread), limit)
            return np.maximum(self._width * (constant + spread), grown)

        below = room(TUNING.below, spread, -incident)
        above = room(TUNING.above, TUNING.spreads_above * spread, incident)
        return Ranges(expected - below, expected, expected + above)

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
        room = (ranges.expected - ranges.low)[-max(self._season, 7) :]
        return bool(np.median(room) > math.log(2))

    def _on_one_level(self, trust: Trust) -> tuple[Floats, Floats]:
        """The trusted values less the shifts so far, and the shifts known before each period."""
        shifts = np.zeros(len(self.scaled))
        shifts[list(trust.shifts)] = list(trust.shifts.values())
        level = shifts.cumsum()
        return np.where(trust.held_out, np.nan, self.scaled - level), level - shifts

    def _spread(self, values: Floats, expected: Floats, doubt: Floats, trust: Trust) -> Floats:
        """How far off each forecast is likely to be. `doubt` is the forecasters' disagreement."""
        misses = np.abs(values - expected)
        typical = _typical(misses)
        misses = np.minimum(misses, 6 * typical + 2 * doubt)
        usual = _at_like_levels(
            misses, expected, fading_mean(misses, 0.95, prior=typical, weight=1)
        )
        ratios = misses / usual
        just_now = fading_mean(ratios, 0.6, prior=1, weight=0.3)
        begins = trust.held_out & ~np.roll(trust.held_out, 1) & (self.series.values != 0)
        ratios[begins] = TUNING.per_incident
        lately = fading_mean(ratios, 0.95, prior=1, weight=1)
        in_slot = fading_mean(ratios, 0.85, every=self._season, prior=lately, weight=1)
        ratio = TUNING.always + TUNING.in_slot * in_slot + TUNING.just_now * just_now
        return usual * ratio + TUNING.doubt * doubt


def _at_like_levels(misses: Floats, expected: Floats, prior: Floats) -> Floats:
    """The mean earlier miss where about as much was expected: quiet hours are noisier than busy."""
    levels = np.linspace(expected.min(), expected.max(), 8)[:, None]
    nearness = np.exp(-(((expected - levels) / max(levels[1, 0] - levels[0, 0], 0.2)) ** 2))
    weighted = nearness * np.array([np.nan_to_num(misses), ~np.isnan(misses)])[:, None]
    total, count = (nearness * fading_sum(weighted, 0.99)).sum(axis=1)
    return np.asarray((total + 4 * prior) / (count + 4))


def _typical(misses: Floats) -> float:
    return float(np.median(misses[~np.isnan(misses)])) + 1e-3
