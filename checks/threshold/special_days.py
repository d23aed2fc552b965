"""What the calendar adds to a forecast: holidays, the turn of the month, and last year's days.

Distances are natural logarithms, as in the forecast.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from checks.threshold.arrays import Flags, Floats, fading_mean, lagged
from checks.threshold.incidents import Ranges
from checks.threshold.series import Series
from checks.time.lookback import WEEKS_AROUND

# A holiday may be this much quieter than the week's quietest day, and than the day would have been.
_BELOW_QUIETEST, _BELOW_USUAL = math.log(2), math.log(4)
# A date of one's own may be a sale.
_ABOVE_ON_OWN_DATE = math.log(4)
# The room that is added on a bridge day, next to a holiday, and two days from one.
_BELOW_NEAR_HOLIDAY, _ABOVE_NEAR_HOLIDAY = (math.log(2.5), math.log(1.6), math.log(1.3)), 0.15
# A day's effect may differ from its earlier ones by this share of them.
_LEEWAY = 0.25


def around_holidays(series: Series, scaled: Floats, usual: Ranges, is_allowed: Flags) -> Ranges:
    """Wider ranges on and near holidays. One that falls where it is not allowed gets none."""
    apart = series.days_from_holiday
    if not (series.holidays.any() or (apart <= 2).any()):
        return usual
    day, (low, expected, high) = series.periods_a_day, (usual.low, usual.expected, usual.high)
    week = np.vstack([expected, lagged(expected, range(day, 7 * day, day))])
    below = np.maximum(expected - np.fmin.reduce(week) + _BELOW_QUIETEST, _BELOW_USUAL)
    above = np.fmax.reduce(week) - expected + _ABOVE_ON_OWN_DATE * series.own_dates
    earlier = fading_mean(np.where(series.holidays, scaled - expected, np.nan), 0.999, every=day)
    below, above = np.fmax(below, -(1 + _LEEWAY) * earlier), np.fmax(above, (1 + _LEEWAY) * earlier)
    days = [~is_allowed, series.holidays, series.bridges, apart == 1, apart == 2]
    low = low - np.select(days, [0, below, *_BELOW_NEAR_HOLIDAY])
    high = high + np.select(days, [0, above, *[_ABOVE_NEAR_HOLIDAY] * 3])
    return replace(usual, low=low, high=high)


def at_turn_of_month(series: Series, scaled: Floats, usual: Ranges, found: Ranges) -> Ranges:
    """Where the last two months' ends, or starts, stood out alike, the next is expected to."""
    low, expected, high = found.low.copy(), found.expected.copy(), found.high.copy()
    sides = np.where(series.values == 0, 0, usual.sides(scaled))
    # A day within a longer incident does not stand out.
    sides[3:] *= sides[3:] != sides[:-3]
    for by_date, by_weekday in series.turns_of_month:
        for cell, effects in _repeated(scaled - usual.expected, sides, by_date, by_weekday):
            least, most = _with_leeway(effects)
            if by_date[cell] and by_weekday[cell] and not series.holidays[cell]:
                expected[cell] = usual.expected[cell] + effects.mean()
                low[cell] = found.low[cell] + least
                high[cell] = found.high[cell] + most
            else:  # Around a weekend it may come on either day.
                low[cell] = min(low[cell], usual.low[cell] + least)
                high[cell] = max(high[cell], usual.high[cell] + most)
    return replace(found, low=low, expected=expected, high=high)


def like_last_year(effects: list[float], usual: Ranges, found: Ranges) -> Ranges:
    """The last period may stand out as far as its day did a year ago."""
    low, high = found.low.copy(), found.high.copy()
    for effect in effects:
        if not usual.low[-1] <= usual.expected[-1] + effect <= usual.high[-1]:
            least, most = _with_leeway(np.array([effect]))
            low[-1] = min(low[-1], usual.low[-1] + least)
            high[-1] = max(high[-1], usual.high[-1] + most)
    return replace(found, low=low, high=high)


def last_years_effects(series: Series, scaled: Floats) -> list[float]:
    """How far the days like the last one stood from the same weekday in the weeks around them."""
    if series.periods_a_day != 1:
        return []
    today, effects = series.at.date(), []
    for day in series.calendar.same_days_last_year(today):
        cell = len(scaled) - 1 - (today - day).days
        around = [cell + 7 * weeks for weeks in WEEKS_AROUND if cell + 7 * weeks >= 0]
        usual = scaled[around][~np.isnan(scaled[around])]
        if cell >= 0 and len(usual) > 1 and not np.isnan(scaled[cell]):
            was_outage = series.values[cell] == 0 and not series.holidays[cell]
            effects += [] if was_outage else [float(scaled[cell] - np.median(usual))]
    return effects


def _repeated(misses: Floats, sides: Floats, *kinds: Flags) -> Iterator[tuple[int, Floats]]:
    """The days whose last two of a kind left their ranges on one side, with those two's misses."""
    for kind in kinds:
        cells = np.flatnonzero(kind)
        for n in range(2, len(cells)):
            if abs(sides[cells[n - 2 : n]].sum()) == 2:
                yield int(cells[n]), misses[cells[n - 2 : n]]


def _with_leeway(effects: Floats) -> tuple[float, float]:
    leeway = _LEEWAY * np.abs(effects)
    return float((effects - leeway).min()), float((effects + leeway).max())
